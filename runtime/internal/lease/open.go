package lease

import (
	"context"
	"unsafe"
	"weak"
)

// openContext is the context of a member of a [family].
type openContext struct {
	context.Context // the caller's
	// own has the cause, and tells derived contexts. The caller's does not know of it.
	own    context.Context
	done   chan struct{}
	member member
	family *family
	cut    bool // it ended before the caller's did; guarded by the family's lock
}

func (c *openContext) start(caller context.Context) {
	c.Context, c.done = caller, make(chan struct{})
	c.own, c.member.cancel = context.WithCancelCause(context.WithoutCancel(caller))
	// A channel value is a pointer, but package weak takes only those that are written as one.
	c.member.done = weak.Make(*(**byte)(unsafe.Pointer(&c.done)))
	c.family = join(caller, c.member)
}

func (c *openContext) cancel(cause error) {
	c.family.mu.Lock()
	defer c.family.mu.Unlock()
	c.cut = c.cut || c.family.standard.Err() == nil && c.member.end(cause)
}

func (c *openContext) Value(key any) any { return c.own.Value(key) }

// Done and Err do not wait for the family's goroutine, so that they agree with the caller's context at once.
func (c *openContext) Done() <-chan struct{} {
	if c.family.standard.Err() != nil {
		c.family.end()
	}
	return c.done
}

func (c *openContext) Err() error {
	if c.own.Err() == nil && c.family.standard.Err() == nil {
		return nil
	}
	c.Done()
	c.family.mu.Lock()
	defer c.family.mu.Unlock()
	if c.cut {
		return context.Canceled
	}
	return c.family.standard.Err()
}
