package rewind

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// Argument is resilimpl.Argument, which this package cannot import.
type Argument interface {
	Reusable() bool
	Rewind() bool
	Finish()
}

// NewReader looks after the reader in *param, whose type is an interface with at
// most Read, ReadAt, Seek and Close. If the reader can seek, *param holds a view
// of it until the call ends, a fresh one for each attempt. Otherwise it stays as
// it is, and serves one attempt. Absent says that it is nil.
func NewReader[R io.Reader](param *R, absent bool) Argument {
	r := &reader[R]{param: param, original: *param, absent: absent}
	if absent {
		return r
	}
	switch original := any(r.original).(type) {
	case *bytes.Reader:
		return &copiedReader[R, bytes.Reader]{param: param, original: r.original, unread: *original}
	case *strings.Reader:
		return &copiedReader[R, strings.Reader]{param: param, original: r.original, unread: *original}
	}
	// A pipe or terminal has a Seek method that fails.
	if source, ok := any(r.original).(io.ReadSeeker); ok {
		if start, err := source.Seek(0, io.SeekCurrent); err == nil {
			r.source, r.start = &seekable{ReadSeeker: source}, start
			r.lend()
		}
	}
	return r
}

// copiedReader keeps the type of a reader over bytes in memory, by which
// net/http finds its length and sends it again after a redirect. Later attempts
// get a copy, with a position of its own.
type copiedReader[R io.Reader, T any] struct {
	param    *R
	original R
	unread   T
	replaced bool
}

func (*copiedReader[R, T]) Reusable() bool { return true }

func (c *copiedReader[R, T]) Rewind() bool {
	fresh := c.unread
	*c.param, c.replaced = any(&fresh).(R), true
	return true
}

func (c *copiedReader[R, T]) Finish() {
	if c.replaced {
		*c.param = c.original
	}
}

type reader[R io.Reader] struct {
	param    *R
	original R
	absent   bool
	source   *seekable // nil if the reader cannot seek
	start    int64
}

func (r *reader[R]) Reusable() bool { return r.absent || r.source != nil }

func (r *reader[R]) Rewind() bool {
	if r.source == nil {
		return r.absent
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

func (r *reader[R]) lend() {
	view := &readerView{of: r.source}
	r.source.current, r.source.midway = view, false
	if at, ok := any(r.original).(io.ReaderAt); ok {
		*r.param = any(&readerAtView{view, at}).(R)
	} else {
		*r.param = any(view).(R)
	}
}

func (r *reader[R]) Finish() {
	if r.source == nil {
		return
	}
	*r.param = r.original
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
