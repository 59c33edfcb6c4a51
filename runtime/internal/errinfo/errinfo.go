// Package errinfo reads what other people's errors say, by their methods and
// fields. It imports none of their libraries, so a program links only its own.
package errinfo

import (
	"errors"
	"net"
	"reflect"
)

// Kind is what an error says about the server that it came from.
type Kind uint8

// The kinds.
const (
	Unknown   Kind = iota
	Answer         // the server is well, and this is its reply
	Transient      // it is unwell, and another attempt may succeed
	Failure        // it is unwell, and another attempt would not help
)

// KindOf judges the errors that mean the same whichever client returns them:
// those of SQL servers, Redis's error replies, those of AWS and its like, HTTP
// statuses, the codes of RPC systems, and a name that does not resolve.
func KindOf(err error) Kind {
	for _, judge := range [...]func(error) Kind{SQLKind, redisKind, awsKind, statusKind, rpcKind, dialKind} {
		if kind := judge(err); kind != Unknown {
			return kind
		}
	}
	return Unknown
}

// dialKind counts a name that does not resolve against the server that was being
// dialled. To a program that only looks the name up, the same error is an answer.
func dialKind(err error) Kind {
	if dial := (*net.OpError)(nil); errors.As(err, &dial) && errors.As(dial.Err, new(*net.DNSError)) {
		return Failure
	}
	return Unknown
}

// ErrNoConnection stands beside the error of an attempt that ended while it was connecting.
var ErrNoConnection = errors.New("no connection was made")

// NeverSent reports whether err shows that its attempt cannot have had an effect.
func NeverSent(err error) bool {
	var network *net.OpError
	return errors.Is(err, ErrNoConnection) || errors.As(err, &network) && network.Op == "dial"
}

// WithParts returns err, joined to the errors in it if it holds a slice of them
// that [errors.Is] cannot see into, as the failure of a batch may.
func WithParts(err error) error {
	batch, ok := find(err, func(err error) (reflect.Value, bool) {
		v := reflect.ValueOf(err)
		return v, v.Kind() == reflect.Slice && v.Type().Elem().Implements(reflect.TypeFor[error]())
	})
	if !ok {
		return err
	}
	parts := []error{err}
	for _, part := range batch.Seq2() {
		if !part.IsZero() {
			parts = append(parts, part.Interface().(error))
		}
	}
	return errors.Join(parts...)
}

// find returns the first thing that read finds in an error of err's tree.
func find[T any](err error, read func(error) (T, bool)) (found T, ok bool) {
	for ; err != nil; err = errors.Unwrap(err) {
		found, ok = read(err)
		if ok {
			return found, true
		}
		if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
			for _, inner := range joined.Unwrap() {
				found, ok = find(inner, read)
				if ok {
					return found, true
				}
			}
		}
	}
	return found, false
}

// Has reports whether holds is true of an error in err's tree.
func Has(err error, holds func(error) bool) bool {
	_, ok := find(err, func(err error) (struct{}, bool) { return struct{}{}, holds(err) })
	return ok
}

// hasText looks at the errors of [errors.New] alone: another's Error method may be slow, or panic.
func hasText(err error, holds func(string) bool) bool {
	return Has(err, func(err error) bool { return reflect.TypeOf(err) == plainError && holds(err.Error()) })
}

var plainError = reflect.TypeOf(errors.New(""))

func field(err error, names ...string) reflect.Value { return Field(reflect.ValueOf(err), names...) }

// Field follows names from a value, through pointers and embedded structs. The
// result is invalid if a field is missing, or behind a nil pointer.
func Field(value reflect.Value, names ...string) reflect.Value {
	for _, name := range names {
		value = reflect.Indirect(value)
		if value.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		found, ok := value.Type().FieldByName(name)
		if !ok {
			return reflect.Value{}
		}
		value, _ = value.FieldByIndexErr(found.Index) // invalid on an error
	}
	return reflect.Indirect(value)
}

// typeName returns the package and name of err's type, or of what it points at.
func typeName(err error) (pkg, name string) {
	t := reflect.TypeOf(err)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath(), t.Name()
}
