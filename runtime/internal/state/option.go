package state

// Option is what a resil.Option is defined as, so that its fields do not show.
type Option struct {
	name          string
	named, shared bool
}

// Named returns the option that gives a client another name.
func Named(name string) Option { return Option{name: name, named: true} }

// Shared returns the option that joins an earlier client.
func Shared() Option { return Option{shared: true} }

// Apply returns a client's name, and whether it is shared, after o.
func (o Option) Apply(name string, shared bool) (string, bool) {
	if o.named {
		name = o.name
	}
	return name, shared || o.shared
}
