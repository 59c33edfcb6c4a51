package annotation

// Observes reports whether the directive itself says mode=observe.
func (d Directive) Observes() bool { return d.Keys["mode"].Text == "observe" }
