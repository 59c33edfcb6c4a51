// Package shape works out what a method's types mean for guarding it: where
// its context and error are, which results outlive the call, and which
// arguments an attempt uses up. It knows nothing of annotations.
package shape

import (
	"go/types"
	"slices"
	"strings"
)

// Import paths that signatures are recognised by.
const (
	GRPC    = "google.golang.org/grpc"
	Connect = "connectrpc.com/connect"
	Redis   = "github.com/redis/go-redis/v9"
	PGX     = "github.com/jackc/pgx/"
)

// ErrorForm says how a method reports failure.
type ErrorForm uint8

// The forms.
const (
	NoError  ErrorForm = iota
	Returned           // the last result
	Carried            // a sole result with Err and SetErr
	Yielded            // a sole iter.Seq2[T, error]
)

// None is the index of a parameter that the method does not have.
const None = -1

// Shape describes one method.
type Shape struct {
	*types.Signature
	Context     int // the context.Context parameter
	Request     int // the *http.Request parameter
	CallOptions int // the ...grpc.CallOption parameter
	Error       ErrorForm
	Values      []types.Type // the results other than a returned error
	Lasting     []Lasting
	Consumed    []Consumed
}

// Of analyses a signature. Fields are visible if code in pkg can name them.
func Of(sig *types.Signature, pkg *types.Package) *Shape {
	s := &Shape{Signature: sig, Context: None, Request: None, CallOptions: None}
	for i := range sig.Params().Len() {
		switch t := sig.Params().At(i).Type(); {
		case s.Context == None && Is(t, "context", "Context"):
			s.Context = i
		case s.Request == None && IsPointerTo(t, "net/http", "Request"):
			s.Request = i
		case s.IsVariadic(i) && Is(t.(*types.Slice).Elem(), GRPC, "CallOption"):
			s.CallOptions = i
		default:
			s.findConsumed(Path{Root: i, Type: t}, pkg)
		}
	}
	for result := range sig.Results().Variables() {
		s.Values = append(s.Values, result.Type())
	}
	switch n := len(s.Values); {
	case n > 0 && IsError(s.Values[n-1]):
		s.Error, s.Values = Returned, s.Values[:n-1]
	case n == 1 && carriesError(s.Values[0]):
		s.Error = Carried
	case n == 1 && isSeq(s.Values[0]) && len(yields(s.Values[0])) == 2 && IsError(yields(s.Values[0])[1]):
		s.Error = Yielded
	}
	for i, t := range s.Values {
		s.findLasting(Path{Root: i, Type: t})
	}
	return s
}

// IsVariadic reports whether parameter i is the variadic one.
func (s *Shape) IsVariadic(i int) bool { return s.Variadic() && i == s.Params().Len()-1 }

// HasContext reports whether a deadline can reach the implementation.
func (s *Shape) HasContext() bool { return s.Context != None || s.Request != None }

// Element returns T for a method whose error is [Yielded].
func (s *Shape) Element() types.Type { return yields(s.Values[0])[0] }

var cleanUp = []string{"Close", "Shutdown", "Rollback", "Release", "Unlock"}

// WhyForwarded returns the reason that the method called name is left unguarded
// unless a directive names it, or "" if it is guarded.
func (s *Shape) WhyForwarded(name string) string {
	switch params := s.Params().Len(); {
	case slices.Contains(cleanUp, name) && (params == 0 || params == 1 && s.Context == 0):
		return "clean-up must never be refused"
	case s.Error == NoError && !s.HasContext():
		return "it has neither a context nor an error"
	case s.Error == NoError && len(s.Values) == 1 && isConnectStream(s.Values[0]):
		return "a connect stream opens later, and has no error here"
	}
	return ""
}

// HasResponse reports whether an HTTP status is among the results.
func (s *Shape) HasResponse() bool {
	return slices.ContainsFunc(s.Lasting, func(l Lasting) bool { return l.Kind == Response || l.Kind == InnerResponse })
}

// IsConnectRequest reports whether parameter i is a *connect.Request.
func (s *Shape) IsConnectRequest(i int) bool {
	return IsPointerTo(s.Params().At(i).Type(), Connect, "Request")
}

// IsRow reports whether the method is like QueryRow, whose error shows only in Scan.
func (s *Shape) IsRow() bool { return len(s.Values) == 1 && hasMethod(s.Values[0], "Scan") }

func carriesError(t types.Type) bool {
	_, isPointer := types.Unalias(t).(*types.Pointer)
	get, set := method(t, "Err"), method(t, "SetErr")
	return isPointer && get != nil && set != nil &&
		get.Params().Len() == 0 && get.Results().Len() == 1 && IsError(get.Results().At(0).Type()) &&
		set.Params().Len() == 1 && set.Results().Len() == 0 && IsError(set.Params().At(0).Type())
}

func isConnectStream(t types.Type) bool {
	path, name := nameOf(pointee(t))
	return path == Connect && strings.Contains(name, "Stream")
}
