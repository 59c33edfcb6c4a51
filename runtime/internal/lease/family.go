package lease

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"
	"weak"
)

// A context under [Open] ends only with its caller's. A standard one would be held
// by the caller's until then, so under a long-lived one the contexts of dropped results
// would pile up. Ending them when their result is collected would be wrong: a
// goroutine may wait on nothing but the Done channel, to release a lock.
//
// So the caller's context holds a family, which holds each member's Done channel only
// weakly. Whatever could notice the end refers to that channel: the context, those derived
// from it, and whoever waits. Once the channel is gone the member is dropped, and nobody can tell.

// Collects reports whether the garbage collector's cleanups may be used by code
// that read this time from the clock. They run outside the bubble of
// testing/synctest, where touching its channels would crash the test. Only that
// clock has no monotonic reading.
func Collects(now time.Time) bool {
	return now != now.Round(0) // Equal would ignore that reading
}

// A family is open contexts that end with the same caller's.
type family struct {
	callerDone <-chan struct{}
	// standard keeps the caller's error and cause. The caller's own context is not asked
	// for them later, since some servers reuse it for another request.
	standard context.Context
	cancel   context.CancelFunc
	stop     func() bool // takes end off the standard context

	mu      sync.Mutex
	members []member // nil once the family has ended or died out
}

// A member is all that a family holds of one context.
type member struct {
	done   weak.Pointer[byte]
	cancel context.CancelCauseFunc
}

// recent has the families that were joined last. A call that misses its own just founds another.
var recent sync.Pool

// join adds m to a family under the caller's context.
func join(caller context.Context, m member) *family {
	f, _ := recent.Get().(*family)
	if f == nil || f.callerDone != caller.Done() || !f.add(m) {
		f = &family{callerDone: caller.Done(), members: []member{m}}
		f.standard, f.cancel = context.WithCancel(caller)
		f.stop = context.AfterFunc(f.standard, f.end)
		f.pruneLater()
	}
	recent.Put(f)
	return f
}

func (f *family) add(m member) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.members != nil {
		f.members = append(f.members, m)
	}
	return f.members != nil
}

// end passes the end of the caller's context on.
func (f *family) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		m.end(context.Cause(f.standard))
	}
	f.members = nil
}

// end reports whether the member was still running. The caller holds the family's lock.
func (m member) end(cause error) bool {
	address := m.done.Value()
	done := *(*chan struct{})(unsafe.Pointer(&address))
	if done == nil || isClosed(done) {
		return false
	}
	m.cancel(cause)
	close(done)
	return true
}

// pruneLater has the next collection call prune. The object is garbage at once,
// and has a pointer so that the allocator does not pack it with others.
func (f *family) pruneLater() { runtime.AddCleanup(new(*byte), (*family).prune, f) }

// prune drops the members that nobody could see end. With the last of them the caller's context forgets the family.
func (f *family) prune() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members = slices.DeleteFunc(f.members, func(m member) bool { return m.done.Value() == nil })
	if len(f.members) > 0 {
		f.members = slices.Clone(f.members) // so that a burst leaves no room behind
		f.pruneLater()
		return
	}
	f.members = nil
	if f.stop() { // if that fails, the caller's context has ended and must be left alone
		f.cancel()
	}
}
