package rewind

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// NewReader looks after the reader in *param, whose type is an interface with at
// most Read, ReadAt, Seek and Close. If the reader can seek, *param holds a view
// of it until the call ends, a fresh one for each attempt. Otherwise it stays as
// it is, and serves one attempt. Absent says that it is nil.
func NewReader[R io.Reader](param *R, absent bool) *Reader[R] {
	r := &Reader[R]{param: param, original: *param, absent: absent}
	if absent {
		return r
	}
	switch original := any(r.original).(type) {
	case *bytes.Reader:
		r.copy = copier[R](*original)
	case *strings.Reader:
		r.copy = copier[R](*original)
	case io.ReadSeeker:
		// A pipe or terminal has a Seek method that fails.
		if start, err := original.Seek(0, io.SeekCurrent); err == nil {
			r.source, r.start = &seekable{ReadSeeker: original}, start
			r.lend()
		}
	}
	return r
}

// copier keeps the type of a reader over bytes in memory, by which net/http finds its
// length and sends it again after a redirect. Each copy has a position of its own.
func copier[R io.Reader, T any](unread T) func() R {
	return func() R {
		fresh := unread
		return any(&fresh).(R)
	}
}

// Reader is an argument that attempts read.
type Reader[R io.Reader] struct {
	param    *R
	original R
	absent   bool
	replaced bool      // *param does not hold the original
	copy     func() R  // nil unless the reader is over bytes in memory
	source   *seekable // nil unless it is another that can seek
	start    int64
}

// Reusable reports whether the reader can be read from its start again.
func (r *Reader[R]) Reusable() bool { return r.absent || r.copy != nil || r.source != nil }

// Rewind cuts off the view that the last attempt had, and puts a new one, or a copy, in its place.
func (r *Reader[R]) Rewind() bool {
	if r.copy != nil {
		*r.param, r.replaced = r.copy(), true
	}
	if r.source == nil {
		return r.Reusable()
	}
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	r.source.current = nil
	if _, err := r.source.Seek(r.start, io.SeekStart); err != nil {
		return false
	}
	r.lend()
	return true
}

func (r *Reader[R]) lend() {
	view := &readerView{of: r.source}
	r.source.current, r.source.midway, r.replaced = view, false, true
	if at, ok := any(r.original).(io.ReaderAt); ok {
		*r.param = any(&readerAtView{view, at}).(R)
	} else {
		*r.param = any(view).(R)
	}
}

// Finish puts the original back.
func (r *Reader[R]) Finish() {
	if r.replaced {
		*r.param = r.original
	}
	if r.source == nil {
		return
	}
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	r.source.finished = true
	_ = r.source.closeIfDue() // the attempt that asked for it has returned
}

// seekable is a reader that views take turns with. net/http goes on reading and
// closes a body after Do has returned, so an earlier view may still be in use.
type seekable struct {
	io.ReadSeeker

	mu          sync.Mutex
	current     *readerView
	midway      bool // the current view has read some but not all
	closeWanted bool
	finished    bool
	closed      bool
}

// closeIfDue honours a Close once the call has ended, unless the last attempt is still reading.
func (s *seekable) closeIfDue() error {
	closer, ok := s.ReadSeeker.(io.Closer)
	if !ok || !s.closeWanted || !s.finished || s.midway || s.closed {
		return nil
	}
	s.closed = true
	return closer.Close()
}

type readerView struct{ of *seekable }

func (v *readerView) Read(p []byte) (int, error) {
	s := v.of
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != v {
		return 0, errCutOff
	}
	n, err := s.Read(p)
	s.midway = err == nil
	_ = s.closeIfDue() // an earlier attempt asked for it, and has returned
	return n, err
}

func (v *readerView) Seek(offset int64, whence int) (int64, error) {
	s := v.of
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != v {
		return 0, errCutOff
	}
	return s.Seek(offset, whence)
}

func (v *readerView) Close() error {
	s := v.of
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeWanted = true
	if s.current == v {
		s.midway = false
	}
	return s.closeIfDue()
}

// readerAtView passes ReadAt through: it has no position that a rewind could disturb.
type readerAtView struct {
	*readerView
	io.ReaderAt
}
