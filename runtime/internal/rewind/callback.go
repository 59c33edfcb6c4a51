// Package rewind says whether a call's arguments are fit for another attempt,
// and readies those that can be made so. Each type here is a resilimpl.Argument.
//
// Only a reader is ever wound back. Whatever else an attempt has done to an
// argument stays done, and the call is then not repeated.
package rewind

import (
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/internal/stopwatch"
)

// Callback watches a function that the caller passes. Once that has been called,
// the call is not repeated. Its time and its errors are the caller's own.
type Callback struct {
	// Replay says that it may run again, as a transaction's does.
	Replay bool

	begun atomic.Bool
	clock stopwatch.Stopwatch

	mu            sync.Mutex
	first, latest error // an implementation may return either, and keeping all would have no bound
}

// Begin notes that the callback is being called.
func (c *Callback) Begin() {
	c.begun.Store(true)
	c.clock.Enter()
}

// End notes that the callback has returned.
func (c *Callback) End() { c.clock.Leave() }

// Returned notes the callback's error, and returns it.
func (c *Callback) Returned(err error) error {
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.latest = err
		if c.first == nil {
			c.first = err
		}
	}
	return err
}

// Spent returns the time that all attempts have spent in the callback.
func (c *Callback) Spent() time.Duration { return c.clock.Elapsed() }

// Caused reports whether err is, or wraps, an error of the callback, and whether that may run again.
func (c *Callback) Caused(err error) (caused, replays bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.first != nil && (wraps(err, c.first) || wraps(err, c.latest)), c.Replay
}

// wraps is [errors.Is] for any target. That never finds an error which cannot
// be compared, and panics on one that only holds such a value.
func wraps(err, target error) bool {
	if reflect.ValueOf(target).Comparable() {
		return errors.Is(err, target)
	}
	return errinfo.Has(err, func(err error) bool { return reflect.TypeOf(err) == reflect.TypeOf(target) && Same(&err, &target) })
}

// Reusable reports whether the callback has not been called, or may be again.
func (c *Callback) Reusable() bool { return c.Replay || !c.begun.Load() }

// Rewind has nothing to do.
func (c *Callback) Rewind() bool { return c.Reusable() }

// Finish has nothing to do.
func (*Callback) Finish() {}
