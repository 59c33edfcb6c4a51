// Package errinfo reads what other people's errors say, by their methods and
// fields. It imports none of their libraries, so a program links only its own.
package errinfo

import (
	"errors"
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
// those of SQL servers, Redis's error replies, and those of AWS and its like.
func KindOf(err error) Kind {
	if kind := sqlKind(err); kind != Unknown {
		return kind
	}
	if kind := redisKind(err); kind != Unknown {
		return kind
	}
	return awsKind(err)
}

// find returns the first thing that read finds in an error of err's tree.
func find[T any](err error, read func(error) (T, bool)) (found T, ok bool) {
	for ; err != nil; err = errors.Unwrap(err) {
		if found, ok = read(err); ok {
			return found, true
		}
		if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
			for _, inner := range joined.Unwrap() {
				if found, ok = find(inner, read); ok {
					return found, true
				}
			}
		}
	}
	return found, false
}

// has reports whether holds is true of an error in err's tree.
func has(err error, holds func(error) bool) bool {
	_, ok := find(err, func(err error) (struct{}, bool) { return struct{}{}, holds(err) })
	return ok
}

// hasText looks at the errors of [errors.New] alone: another's Error method may be slow, or panic.
func hasText(err error, holds func(string) bool) bool {
	return has(err, func(err error) bool { return reflect.TypeOf(err) == plainError && holds(err.Error()) })
}

var plainError = reflect.TypeOf(errors.New(""))

// field follows names from v, through pointers and embedded structs. The
// result is invalid if a field is missing, or behind a nil pointer.
func field(v any, names ...string) reflect.Value {
	value := reflect.ValueOf(v)
	for _, name := range names {
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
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
