package resil

import (
	"context"

	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// Priority decides which calls a busy pool serves. Its String method returns the word of an annotation.
type Priority = policy.Priority

// The priorities. Normal is the default.
const (
	Low      = policy.Low      // never queues, and leaves the pool's reserve alone
	Normal   = policy.Normal   // queues in order of arrival
	Critical = policy.Critical // goes ahead of Normal, and takes its place in a full queue
)

// WithPriority sets the priority of calls made under the returned context. It
// wins over a method's priority directive.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return policy.WithPriority(ctx, p)
}

// PriorityOf returns the priority that [WithPriority] set, if it did.
func PriorityOf(ctx context.Context) (p Priority, ok bool) {
	return policy.PriorityOf(ctx)
}
