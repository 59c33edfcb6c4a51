package resilimpl

import (
	"errors"
	"io"
	"iter"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// An Argument is a parameter that an attempt uses up. No retry, hedge or
// fallback runs unless it can be made whole again.
type Argument interface {
	// Reusable reports whether, after an attempt, Rewind could succeed.
	Reusable() bool
	// Rewind readies the argument for another attempt, or reports that it cannot.
	Rewind() bool
	// Finish is called once, when the call ends.
	Finish()
}

// Delivery is the [Argument] for a callback. Once that has been called, the
// call is not repeated, and the callback's own error counts as expected.
type Delivery struct {
	// Replay says that the callback may run again, as a transaction's does. Its
	// errors are then retried if they are listed.
	Replay bool

	begun atomic.Bool
	clock stopwatch

	mu     sync.Mutex
	latest error
	first  error
}

// Begin notes that the callback is being called. The time until End is the
// caller's, and never counts against the dependency.
func (d *Delivery) Begin() {
	d.begun.Store(true)
	d.clock.Enter()
}

// End notes that the callback has returned.
func (d *Delivery) End() { d.clock.Leave() }

func (d *Delivery) delivery() *Delivery { return d }

// deliveries yields those of the arguments that call into the caller's code.
func deliveries(arguments []Argument) iter.Seq[*Delivery] {
	return func(yield func(*Delivery) bool) {
		for _, arg := range arguments {
			if d, ok := arg.(interface{ delivery() *Delivery }); ok && !yield(d.delivery()) {
				return
			}
		}
	}
}

// callerTime returns how long a call's attempts have spent in the caller's code.
func callerTime(arguments []Argument) (total time.Duration) {
	for d := range deliveries(arguments) {
		spent, _ := d.clock.elapsed()
		total += spent
	}
	return total
}

// Returned notes the callback's error, and returns it.
func (d *Delivery) Returned(err error) error {
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.latest = err; d.first == nil {
			d.first = err
		}
	}
	return err
}

func (d *Delivery) returned(err error) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.first != nil && (wraps(err, d.first) || wraps(err, d.latest))
}

// wraps is [errors.Is] for any target. That never finds an error which cannot
// be compared, and panics on one that only holds such a value.
func wraps(err, target error) bool {
	if reflect.ValueOf(target).Comparable() {
		return errors.Is(err, target)
	}
	switch outer := err.(type) { //nolint:errorlint // this is the walk that errors.Is makes
	case interface{ Unwrap() error }:
		if wraps(outer.Unwrap(), target) {
			return true
		}
	case interface{ Unwrap() []error }:
		if slices.ContainsFunc(outer.Unwrap(), func(inner error) bool { return wraps(inner, target) }) {
			return true
		}
	}
	return same(reflect.ValueOf(err), reflect.ValueOf(target))
}

// Reusable implements [Argument].
func (d *Delivery) Reusable() bool { return d.Replay || !d.begun.Load() }

// Rewind implements [Argument].
func (d *Delivery) Rewind() bool { return d.Reusable() }

// Finish implements [Argument].
func (*Delivery) Finish() {}

// errCutOff is what an attempt that has been given up gets from its reader or writer.
var errCutOff = errors.New("resil: this attempt is over, and its argument has gone to the next")

// Writer is the [Argument] for the writer in *param, whose type is io.Writer
// or io.WriteCloser. Once it has been written to or closed, the call is not repeated.
func Writer[W io.Writer](param *W) Argument {
	w := &writer[W]{param: param, original: *param}
	if any(w.original) != nil {
		w.Rewind()
	}
	return w
}

type writer[W io.Writer] struct {
	Delivery
	param    *W
	original W

	gate    sync.Mutex // orders a late write and a rewind
	current *writerView[W]
}

func (w *writer[W]) Rewind() bool {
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

type writerView[W io.Writer] struct{ of *writer[W] }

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
