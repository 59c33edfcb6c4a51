package resilconnect

import (
	"context"
	"reflect"
	"sync"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Isolate returns the context for one of several concurrent attempts. connect
// writes to the CallInfo that it finds in a context, so the attempt gets a copy
// of the caller's, and the caller's is filled from the attempt whose result it gets.
func Isolate(ctx context.Context) context.Context {
	isolated := &isolatedContext{Context: ctx}
	resilimpl.KeptBy(ctx).OnAccept(isolated.copyBack)
	return isolated
}

// isolatedContext goes by reflection, because connect has no way to read or copy
// a context's CallInfo, and versions before 1.19 have none at all.
type isolatedContext struct {
	context.Context
	callers, own reflect.Value // invalid until connect has asked
}

// copying keeps one attempt from reading the caller's CallInfo while another's is copied into it.
var copying sync.Mutex

func (c *isolatedContext) Value(key any) any {
	value := c.Context.Value(key)
	if t := reflect.TypeOf(key); value == nil || t.PkgPath() != "connectrpc.com/connect" || t.Name() != "clientCallInfoContextKey" {
		return value
	}
	copying.Lock()
	defer copying.Unlock()
	if !c.own.IsValid() {
		c.callers = reflect.ValueOf(value)
		c.own = reflect.New(c.callers.Type().Elem())
		// An attempt that has lost already must not read what the caller is using again.
		if c.Err() == nil {
			c.own.Elem().Set(c.callers.Elem())
		}
	}
	return c.own.Interface()
}

func (c *isolatedContext) copyBack() {
	copying.Lock()
	defer copying.Unlock()
	if c.own.IsValid() {
		c.callers.Elem().Set(c.own.Elem())
	}
}
