package resil

import "github.com/resilgen/resilgen/runtime/internal/state"

// An Option configures a generated constructor.
type Option state.Option

// WithName registers the wrapper under another client name. Use it for a second
// dependency behind the same interface, such as a replica: it gets its own
// unnamed breaker, pool and limit, and its own retry budget.
func WithName(name string) Option { return Option(state.Named(name)) }

// Shared lets the wrapper join the state of an earlier one with the same client
// name and interface. Use it for a wrapper per request or transaction: it is
// cheap, and the registry keeps nothing of it.
func Shared() Option { return Option(state.Shared()) }
