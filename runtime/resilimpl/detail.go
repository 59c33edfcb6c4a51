package resilimpl

// WithDetail returns an attempt's error with something that came beside it, such
// as a response's status. Error lists and retries see both. The caller gets err itself.
func WithDetail(err, detail error) error { return &detailed{err, detail} }

type detailed struct{ err, detail error }

func (d *detailed) Error() string   { return d.err.Error() }
func (d *detailed) Unwrap() []error { return []error{d.err, d.detail} }

func withoutDetail(err error) error {
	if d, ok := err.(*detailed); ok { //nolint:errorlint // beneath another error it does no harm
		return d.err
	}
	return err
}
