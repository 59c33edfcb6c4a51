// Package model describes annotated interfaces once every directive has been
// resolved and checked.
//
// Package resolve fills in a [Client] and its methods, and the later stages read them. What several of
// those must agree on, such as a method's worst case and the words for its policy, is worked out here.
// A method is either forwarded, with the reason, or guarded, with a policy.
package model

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Client is an interface that gets a wrapper.
type Client struct {
	Name       string // in errors, metrics and live settings
	Interface  *types.TypeName
	TypeParams *types.TypeParamList
	Decl       *scan.Type
	Package    *load.Package
	File       *load.File
	Profiles   []*scan.Type // those that it embeds, the weakest first
	Budget     resilimpl.Percent
	Methods    []*Method
	// Connection is set if the interface is the policy of some connections. It then gets a guard in place of a wrapper.
	Connection *connection.Kind
	// Receivers are the types whose methods are fallbacks, in the order of the constructor's parameters.
	Receivers []types.Type
}

// ReceiverIndex returns the place of a fallback's receiver among the client's.
func (c *Client) ReceiverIndex(receiver types.Type) int {
	return slices.IndexFunc(c.Receivers, func(t types.Type) bool { return types.Identical(t, receiver) })
}

// Method is one method of a client.
type Method struct {
	Name   string
	Client *Client
	Func   *types.Func
	Pos    token.Position // of the method if the interface lists it, or else of the interface
	Shape  *shape.Shape

	Libraries []*library.Library

	// Forwarded says why the method is not guarded. If it is set, nothing below is.
	Forwarded string

	// Policy holds the numbers. Its lists of errors are below.
	Policy     resilimpl.Policy
	Answers    []ErrorRef // of its libraries and profiles
	Transient  []ErrorRef // what resil.Transient also stands for
	Failures   []ErrorRef
	Expect     []ErrorRef
	RetryOn    []ErrorRef
	BreakerOn  []ErrorRef
	FallbackOn []ErrorRef
	Fallbacks  []Fallback

	StaleOn []ErrorRef
	Reuse   *Reuse // for stale and coalesce
	Write   *Write // if another method has one of those; of a forwarded method too

	Readonly   bool // of a forwarded method too
	Idempotent bool
	Key        *Key                    // the idempotency key
	Per        map[directive.Name]*Key // by breaker, limit and pool
	// Consumed are the arguments that have to be looked after.
	Consumed []shape.Consumed
	// Cloned are the gRPC requests of which each concurrent attempt gets a copy.
	Cloned []int

	// Exceptions give the method less than an enforced profile does.
	Exceptions []Exception

	// Sources are the directives that apply, the one that wins last.
	Sources map[directive.Name][]*scan.Annotation
}

// Exception is a directive whose remark says why it departs from an enforced profile.
type Exception struct {
	*scan.Annotation
	Profile string
}

// ErrorKind says how an entry of an error list matches.
type ErrorKind uint8

// The kinds.
const (
	Sentinel    ErrorKind = iota // errors.Is
	ErrorType                    // errors.As
	Predicate                    // func(error) bool
	GRPCCode                     // codes.X
	ConnectCode                  // connect.CodeX
	Status                       // 503, or a constant of net/http
	StatusClass                  // 5xx
	Message                      // a part of the error's text
)

// ErrorRef is one entry of an error list.
type ErrorRef struct {
	Text    string // as written
	Kind    ErrorKind
	Object  types.Object // nil for a status in digits
	Pointer bool         // *T
	Status  int          // for a class, its first digit
	// Test narrows an ErrorType to those of which this expression about err holds. For a Message it is the text.
	Test string
	// Unless has the texts, one a line, that a Message must not have.
	Unless string
}

// IsRuntime reports whether the entry is resil.name.
func (e ErrorRef) IsRuntime(name string) bool {
	return e.Object != nil && e.Object.Name() == name && e.Object.Pkg() != nil && e.Object.Pkg().Path() == load.RuntimePath
}

// FallbackKind says what a fallback is.
type FallbackKind uint8

// The kinds.
const (
	Sibling  FallbackKind = iota // another method of the interface
	Function                     // a package-level function or variable
	Receiver                     // a method of a constructor parameter
	Zero                         // resil.Zero
)

// Fallback is one entry of a fallback list.
type Fallback struct {
	Text     string // as written
	Kind     FallbackKind
	Object   types.Object // the method or function; nil for Zero
	Receiver types.Type
	Generic  bool // a function that takes the interface's type parameters
}

// Key is the value of key= or per=: a path into a parameter, or a function of the context.
type Key struct {
	Text string // as written
	Path shape.Path
	Func types.Object
	// HostOf says that the path leads to the text of a URL, whose host is the key.
	HostOf bool
}

// Guarded reports whether the method has a policy.
func (m *Method) Guarded() bool { return m.Forwarded == "" }

// Unguarded returns the reason that the method does not count as guarded, or "".
func (m *Method) Unguarded() string { return cmp.Or(m.Forwarded, m.Shape.WhyPartlyGuarded()) }

// RetriesInScan reports whether the call is retried when its row is scanned. Only
// there does the error show that a retry needs.
func (m *Method) RetriesInScan() bool {
	return m.Policy.Retry != nil && !m.Async() && m.Shape.IsOneRow()
}

// InTransaction returns the runtime's function that tells a client in which the method must not be repeated, or "".
func (m *Method) InTransaction() string {
	for _, l := range library.WithBases(m.Libraries) {
		if l.InTransaction != "" && m.Policy.MaxAttempts() > 1 {
			return l.InTransaction
		}
	}
	return ""
}

// FullName returns "shop.Inventory.Stock".
func (m *Method) FullName() string { return m.Client.Name + "." + m.Name }

// Async reports whether attempts run on their own goroutines.
func (m *Method) Async() bool { return m.Policy.Timeout.Detach || m.Policy.Hedge != nil }

// UnitName returns the name that the method's breaker, limit or pool has at run
// time, or "" if it has none.
func (m *Method) UnitName(kind directive.Name) string {
	var name *string
	switch p := m.Policy; {
	case kind == directive.Breaker && p.Breaker != nil:
		name = &p.Breaker.Name
	case kind == directive.Limit && p.Limit != nil:
		name = &p.Limit.Name
	case kind == directive.Pool && p.Pool != nil:
		name = &p.Pool.Name
	default:
		return ""
	}
	switch {
	case *name != "":
		return *name
	case m.Owns(kind):
		return m.FullName()
	}
	return m.Client.Name
}

// Owns reports whether the directive was given to the method, and not inherited from its interface.
func (m *Method) Owns(name directive.Name) bool {
	sources := m.Sources[name]
	if len(sources) == 0 {
		return false
	}
	return sources[len(sources)-1].OfMethod()
}

// ReceiverName returns the name of a fallback receiver's type, without package or star.
func ReceiverName(t types.Type) string {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return t.(interface{ Obj() *types.TypeName }).Obj().Name()
}
