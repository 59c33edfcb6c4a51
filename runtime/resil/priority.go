package resil

import "context"

// Priority decides which calls a busy pool serves.
type Priority int8

// The priorities. Normal is the default.
const (
	Low      Priority = iota - 1 // never queues, and leaves the pool's reserve alone
	Normal                       // queues in order of arrival
	Critical                     // goes ahead of Normal, and takes its place in a full queue
)

// String returns the priority as in an annotation.
func (p Priority) String() string {
	switch {
	case p < Normal:
		return "low"
	case p > Normal:
		return "critical"
	}
	return "normal"
}

type priorityKey struct{}

// WithPriority sets the priority of calls made under the returned context. It
// wins over a method's priority directive.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

// PriorityOf returns the priority that [WithPriority] set, if it did.
func PriorityOf(ctx context.Context) (p Priority, ok bool) {
	p, ok = ctx.Value(priorityKey{}).(Priority)
	return p, ok
}
