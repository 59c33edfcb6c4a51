package rewind

import (
	"errors"
	"io"
	"sync"
)

// errCutOff is what an attempt that has been given up gets from its reader or writer.
var errCutOff = errors.New("resil: this attempt is over, and its argument has gone to the next")

// NewWriter watches the writer in *param, whose type is io.Writer or io.WriteCloser.
func NewWriter[W io.Writer](param *W) *Writer[W] {
	w := &Writer[W]{param: param, original: *param}
	if any(w.original) != nil {
		w.Rewind()
	}
	return w
}

// Writer is a [Callback] whose calls are writes.
type Writer[W io.Writer] struct {
	Callback
	param    *W
	original W

	gate    sync.Mutex // orders a late write and a rewind
	current *writerView[W]
}

// Rewind cuts off the view that the last attempt had, and puts a new one in its place.
func (w *Writer[W]) Rewind() bool {
	if any(w.original) == nil {
		return true
	}
	w.gate.Lock()
	defer w.gate.Unlock()
	if !w.Reusable() {
		return false
	}
	w.current = &writerView[W]{w}
	*w.param = any(w.current).(W)
	return true
}

type writerView[W io.Writer] struct{ of *Writer[W] }

func (v *writerView[W]) begin() bool {
	v.of.gate.Lock()
	defer v.of.gate.Unlock()
	if v.of.current != v {
		return false
	}
	v.of.Begin()
	return true
}

func (v *writerView[W]) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if !v.begin() {
		return 0, errCutOff
	}
	defer v.of.End()
	n, err := v.of.original.Write(p)
	return n, v.of.Returned(err)
}

func (v *writerView[W]) Close() error {
	closer, ok := any(v.of.original).(io.Closer)
	if !ok || !v.begin() {
		return nil
	}
	defer v.of.End()
	return v.of.Returned(closer.Close())
}
