package resil

// An Option configures a generated constructor. It changes the name under which
// the client is registered, or whether it may share that name.
type Option func(name string, shared bool) (string, bool)

// WithName registers the wrapper under another client name. Use it for a second
// dependency behind the same interface, such as a replica: it gets its own
// unnamed breaker, pool and limit, and its own retry budget.
func WithName(name string) Option {
	return func(_ string, shared bool) (string, bool) { return name, shared }
}

// Shared lets the wrapper join the state of an earlier one with the same client
// name and interface. Use it for a wrapper per request or transaction: it is
// cheap, and the registry keeps nothing of it.
func Shared() Option {
	return func(name string, _ bool) (string, bool) { return name, true }
}
