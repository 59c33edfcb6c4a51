// Package shape works out what a method's types mean for guarding it: where
// its context and error are, which results outlive the call, and which
// arguments an attempt uses up. It knows nothing of annotations.
//
// It is also the place for what is known by name. roles.go has the method names
// with a fixed meaning, and the names_*.go files have what the words in a name or
// a comment suggest. standard.go has facts about the standard library. What holds for one client
// library alone is in its description.
//
// It takes a signature and the package that will hold the wrapper, and gives a [Shape]. That says what
// the types allow, and package resolve decides what to refuse. What a method's name means, such as
// Close or Commit, belongs in roles.go.
package shape

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/library"
)

// Import paths that signatures are recognised by.
const (
	GRPC    = "google.golang.org/grpc"
	Connect = "connectrpc.com/connect"
)

// ErrorForm says how a method reports failure.
type ErrorForm uint8

// The forms.
const (
	NoError  ErrorForm = iota
	Returned           // the last result
	Carried            // a sole result with Err and SetErr
	Inside             // a sole result with Err or Scan, which only the library or a stand-in can fill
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
	// ContextField leads to a context inside a parameter. It is the call's if no parameter is.
	// It has no steps if the context is behind the parameter's Context and WithContext.
	ContextField *Path
	// Commands are the parameters that are told the call's error, as that of go-redis's Process is.
	Commands []int
	Consumed []Consumed

	Error ErrorForm
	// AsksErr says that an error [Inside] the result is there as soon as the method returns.
	AsksErr bool
	// ErrMethod is the method that shows it, if that is not Err.
	ErrMethod string
	Values    []types.Type // the results other than a returned error
	// Failed has an entry for each result that is never nil, because a stand-in can carry the error.
	Failed map[int]*StandIn
	// Lasting are the live results, and Opaque those that are neither live nor plain data.
	Lasting, Opaque []Lasting
	// Undos take the live results back. Partial says that one may be empty if its context has ended.
	Undos   []Undo
	Partial bool
	// UnknownFunc is a function among the results. It may acknowledge as well as release, so it is never called.
	UnknownFunc *Path
	// Transactions are the results with a Commit. Their entry is nil if nothing can stand in for them.
	Transactions map[int]*StandIn
	// Fallible says that an opaque result has a method that could fail once its context has ended.
	Fallible bool
	// NeedsContext says that a result is known to break when its context ends.
	NeedsContext bool

	takesHandles bool // each parameter is a context, variadic, or live
}

// analysis fills in one Shape.
type analysis struct {
	*Shape
	*Walk
	pkg      *types.Package
	client   types.Type
	standIns map[types.Type]*StandIn
}

// Of analyses a signature. Fields are visible if code in pkg can name them.
func Of(sig *types.Signature, pkg *types.Package) *Shape { return new(Walk).Of(sig, pkg, nil) }

// Of is the function [Of] for a method of client, which may be nil.
func (w *Walk) Of(sig *types.Signature, pkg *types.Package, client types.Type) *Shape {
	s := &Shape{Signature: sig, Context: contextOf(sig), Request: None, CallOptions: None, Failed: make(map[int]*StandIn), takesHandles: true}
	for result := range sig.Results().Variables() {
		s.Values = append(s.Values, result.Type())
	}
	if ReturnsError(sig) {
		s.Error, s.Values = Returned, s.Values[:len(s.Values)-1]
	}
	a := &analysis{Shape: s, Walk: w, pkg: pkg, client: client, standIns: make(map[types.Type]*StandIn)}
	for i := range sig.Params().Len() {
		a.readParam(i)
	}
	for i := 0; i < sig.Params().Len() && !s.HasContext(); i++ {
		if t := sig.Params().At(i).Type(); hasContextAccessors(t) {
			s.ContextField = &Path{Root: i, Type: t}
		}
	}
	if s.Error == NoError && len(s.Values) == 1 {
		s.readOnlyResult()
	}
	for i := range s.Values {
		a.readResult(i)
	}
	if s.Lasting != nil {
		s.Opaque = nil // their context lasts with that of the live ones
	}
	return s
}

func (a *analysis) readParam(i int) {
	t := a.Params().At(i).Type()
	a.takesHandles = a.takesHandles && (a.IsVariadic(i) || a.isLive(t))
	switch {
	case i == a.Context:
	case a.Request == None && IsPointerTo(t, "net/http", "Request"):
		a.Request = i
	case a.IsVariadic(i) && Is(t.(*types.Slice).Elem(), GRPC, "CallOption"):
		a.CallOptions = i
	case takesError(t) && a.Error == Returned:
		a.Commands = append(a.Commands, i)
	default:
		a.findConsumed(i)
		if a.ContextField == nil {
			a.ContextField = a.contextField(i)
		}
	}
}

// readOnlyResult looks for the error of a method that returns none.
func (s *Shape) readOnlyResult() {
	switch t := s.Values[0]; {
	case isPointer(t) && takesError(t):
		s.Error = Carried
	case IsSeq(t) && len(yields(t)) == 2 && IsError(yields(t)[1]):
		s.Error = Yielded
	case s.HasContext() && s.Request == None && carriesError(t) && !isConnectStream(t):
		s.Error, s.AsksErr = Inside, errorOf(t) != nil && !worksInBackground(t)
	case s.HasContext() && s.Request == None && otherErrMethod(t) != "":
		s.Error, s.AsksErr, s.ErrMethod = Inside, true, otherErrMethod(t)
	}
}

func (a *analysis) readResult(i int) {
	t := a.Values[i]
	if standIn := a.standIn(t); standIn != nil && standIn.CarriesError && a.Error != NoError {
		a.Failed[i] = standIn
	}
	if CommitOf(t) != "" {
		if a.Transactions == nil {
			a.Transactions = make(map[int]*StandIn)
		}
		a.Transactions[i] = a.standIn(t)
	}
	switch {
	case a.isLive(t):
		a.findLasting(i)
		a.NeedsContext = a.NeedsContext || a.Error == Yielded || IsPointerTo(t, "net/http", "Response") ||
			needsContext(t, fieldDepth, make(map[types.Type]bool))
	case a.Error == Inside && !a.AsksErr: // it has yet to do its work
		a.findLasting(i)
	case a.has(t, opaque):
		a.Opaque = append(a.Opaque, Lasting{Path: Path{Root: i, Type: t}})
		a.Fallible = a.Fallible || a.has(t, fallible) && !a.AsksErr
	}
}

// IsVariadic reports whether parameter i is the variadic one.
func (s *Shape) IsVariadic(i int) bool { return s.Variadic() && i == s.Params().Len()-1 }

// HasContext reports whether a deadline can reach the implementation.
func (s *Shape) HasContext() bool {
	return s.Context != None || s.Request != None || s.ContextField != nil
}

// Element returns T for a method whose error is [Yielded].
func (s *Shape) Element() types.Type { return yields(s.Values[0])[0] }

// FailsLater reports whether a result may show its failure only after it has been handed out.
func (s *Shape) FailsLater() bool {
	return s.Error == Inside && !s.AsksErr || slices.ContainsFunc(s.Lasting, func(l Lasting) bool { return l.Lazy })
}

// IsOneRow reports whether the only result is an interface with nothing but Scan(...any) error.
func (s *Shape) IsOneRow() bool {
	if s.Error != Inside || len(methodNames(s.Values[0])) != 1 || !isRow(s.Values[0]) {
		return false
	}
	scan := method(s.Values[0], "Scan")
	return scan.Variadic() && scan.Params().Len() == 1 && scan.Results().Len() == 1 && isAny(element(scan.Params().At(0).Type()))
}

// Covers returns the covers= that suits the results, or "" if they need none.
func (s *Shape) Covers() string {
	switch {
	case s.Lasting == nil && !s.Fallible:
		return ""
	case s.Error == Inside && !isFeed(s.Values[0]):
		return "all" // it is one answer, and may be read from the network only when it is scanned
	}
	return "open"
}

// CleansUp reports whether the method called name gives something back, and takes no data.
func (s *Shape) CleansUp(name string) bool { return isCleanUp(name) && s.takesHandles }

// WhyForwarded returns the reason that the method called name is left unguarded
// unless a directive names it, or "" if it is guarded.
func (s *Shape) WhyForwarded(name string) string {
	switch {
	case s.CleansUp(name):
		return "clean-up must never be refused"
	case s.Error != NoError:
	case s.Context == None && s.Request == None && slices.ContainsFunc(s.Values, makesCalls):
		return "the calls are made through its result, out of the wrapper's sight"
	case s.Context == None && s.Request == None:
		return "it has neither a context nor an error"
	case len(s.Values) == 1 && isConnectStream(s.Values[0]):
		return "a connect stream opens later, and has no error here"
	}
	return ""
}

// NeedsSkip reports whether the method called name can be neither guarded nor forwarded without a directive.
func (s *Shape) NeedsSkip(name string) bool { return s.Error == NoError && s.WhyForwarded(name) == "" }

// WhyPartlyGuarded returns the reason that a guarded method does some of its work unguarded, or "".
func (s *Shape) WhyPartlyGuarded() string {
	if s.Error == Carried && hasMethod(s.Values[0], "Iterator") {
		return "the later pages of its Iterator are fetched out of the wrapper's sight"
	}
	return ""
}

// WhyUnguarded returns the reason that the method called name does not count as guarded, or "".
func (s *Shape) WhyUnguarded(name string) string {
	if s.NeedsSkip(name) {
		return "it has no error result to report a failure with"
	}
	return cmp.Or(s.WhyForwarded(name), s.WhyPartlyGuarded())
}

// HasResponse reports whether an HTTP status is among the results.
func (s *Shape) HasResponse() bool {
	return slices.ContainsFunc(s.Lasting, func(l Lasting) bool { return l.Kind == Response || l.Kind == InnerResponse })
}

// IsConnectRequest reports whether parameter i is a *connect.Request.
func (s *Shape) IsConnectRequest(i int) bool {
	return IsPointerTo(s.Params().At(i).Type(), Connect, "Request")
}

// Miss returns the error with which the method's command says that there is no value, or nil.
func (s *Shape) Miss() types.Object {
	switch {
	case s.Error == Carried:
		return library.Miss(s.Values[0])
	case s.Commands != nil:
		return library.Miss(s.Params().At(s.Commands[0]).Type())
	}
	return nil
}
