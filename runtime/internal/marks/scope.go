package marks

import (
	"context"
	"sync/atomic"
)

type scopeKey struct{}

// Scope is the context of an attempt that could be repeated. Wrappers beneath
// it mark it when they give up, so that retries do not multiply.
type Scope struct {
	context.Context
	stopped atomic.Bool
}

// Value lets contexts derived from s find it.
func (s *Scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s
	}
	return s.Context.Value(key)
}

// Stopped reports whether [StopRetries] was called beneath s.
func (s *Scope) Stopped() bool { return s.stopped.Load() }

// StopRetries marks every scope that ctx descends from.
func StopRetries(ctx context.Context) {
	for {
		scope, ok := ctx.Value(scopeKey{}).(*Scope)
		if !ok {
			return
		}
		scope.stopped.Store(true)
		ctx = scope.Context
	}
}
