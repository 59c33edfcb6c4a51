package policy

import "context"

// Priority decides which calls a busy pool serves.
type Priority int8

// The priorities, which package resil explains.
const (
	Low Priority = iota - 1
	Normal
	Critical
)

// String returns the priority as in an annotation.
func (p Priority) String() string {
	return [...]string{"low", "normal", "critical"}[min(max(p, Low), Critical)-Low]
}

type priorityKey struct{}

// WithPriority returns a context whose calls have that priority.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

// PriorityOf returns the priority that [WithPriority] set, if it did.
func PriorityOf(ctx context.Context) (p Priority, ok bool) {
	p, ok = ctx.Value(priorityKey{}).(Priority)
	return p, ok
}

// TimeoutMode says whether a timeout cuts calls.
type TimeoutMode uint8

// The modes of a timeout.
const (
	TimeoutEnforce TimeoutMode = iota
	TimeoutObserve             // the context is left alone, and the calls that would have been cut are counted
)

// String returns the value of mode=.
func (m TimeoutMode) String() string { return [...]string{"enforce", "observe"}[m] }

// BreakerMode overrides a breaker's own judgement.
type BreakerMode uint8

// The modes, which package resil explains.
const (
	ModeAuto BreakerMode = iota
	ModeOpen
	ModeClosed
	ModeObserve
)

// String returns the value of mode=.
func (m BreakerMode) String() string { return [...]string{"auto", "open", "closed", "observe"}[m] }

// ParsePriority is the inverse of [Priority.String]. For any other name it returns Normal and false.
func ParsePriority(name string) (p Priority, ok bool) {
	for p = Low; p <= Critical; p++ {
		if name == p.String() {
			return p, true
		}
	}
	return Normal, false
}
