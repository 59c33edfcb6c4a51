// Package templates turns plain descriptions of wrappers into Go source. It
// knows nothing of annotations or of how packages are loaded. Types and
// references arrive as source text, qualified through the file's [Imports].
//
// [Render] takes a [File] and gives its formatted source. The names of fields and variables are
// claimed from a scope, so that none collides with a name of the user's. The output names a constant
// of the runtime that ends in [Format], and so stops compiling with a runtime that it does not fit.
package templates

import (
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// File is one generated file.
type File struct {
	Package    string
	Constraint string // the expression of a //go:build line, or empty
	Imports    *Imports
	Clients    []Client
	Previous   []byte // what the file holds now, if it exists
}

// Client is one wrapper.
type Client struct {
	Name        string // in the registry
	Interface   string
	Wrapper     string
	Constructor string
	Policies    string // the type that holds its methods' handles
	TypeParams  []Param
	Receivers   []Param // of fallbacks; Name is a suggestion
	Budget      resilimpl.Percent
	Methods     []Method
	StandIns    []*StandIn
	// GuardPackage is the runtime's package, such as resilsql, whose guard the constructor returns in place of a wrapper.
	GuardPackage string
	// KeyFunctions and CopyFunctions are the Declared plans of its methods.
	KeyFunctions, CopyFunctions []*Plan
}

// Param is a parameter or a type parameter.
type Param struct {
	Name string // renamed if the body needs the name for something else
	Type string
}

// Method is one method of a wrapper.
type Method struct {
	Name     string
	Params   []Param
	Variadic bool
	Results  []string
	// Forwarded says why the method is not guarded. If it is empty, Guard is set.
	Forwarded string
	Guard     *Guard
	Write     *Write // if the method may change what stale or coalesce answers
}

// None is the index of a parameter that a method does not have.
const None = -1

// Guard is how a method calls the runtime.
type Guard struct {
	Doc    []DocLine
	Policy Policy
	Form   Form
	Values []string // the result types without the error; for Yielded, the element's type
	// NamedSeq is the result of a Yielded method, if it has to be converted to and from iter.Seq2.
	NamedSeq string
	// AsksErr says that the Err of an Inside result is the attempt's error.
	AsksErr   bool
	ErrMethod string // what it is called, if not Err
	Failed    []Failed

	Context         int
	Request         int // an *http.Request
	CallOptions     int // ...grpc.CallOption
	ConnectRequests []int
	GRPCRequests    []int // messages of which each concurrent attempt gets a copy
	ContextField    *ContextField
	Commands        []int // parameters that are told the call's error
	// Miss is the error that the zero fallback answers with, if any.
	Miss string
	// HidesDeadline says that the implementation's context shows only the caller's deadline.
	HidesDeadline bool

	// InTransaction tells, in the constructor, a client whose calls get one attempt.
	InTransaction Func

	IdempotencyKey *Key
	Per            []Per
	Arguments      []Argument
	Undos          []Undo
	Holds          []Hold
	Notes          []Func // more that the runtime is told of the results
	// Closable are the results that are closed, if they turn out to have a Close, when a concurrent attempt is discarded.
	Closable  []int
	Reuse     *Reuse
	Fallbacks []Fallback
}

// ContextField is a context in a struct of parameters. Without steps, it is behind that's Context and WithContext.
type ContextField struct {
	Path
	Struct  string // the type of the parameter, without its star
	ByValue bool
}

// Failed is a result that is never nil.
type Failed struct {
	Result     int
	StandIn    *StandIn
	CanBeEmpty bool // with a nil error, it is what the zero fallback answers
}

// Form says how a method reports failure.
type Form uint8

// The forms.
const (
	Returned Form = iota // as its last result
	Carried              // in its only result, which can be given an error
	Inside               // in its only result, which cannot
	Yielded              // inside a sequence
	Scanned              // in the Scan of its only result, where the call is also retried
)

// Policy is a [resilimpl.Policy] with its error lists as source.
type Policy struct {
	resilimpl.Policy
	RetryOn, BreakerOn, StaleOn, FallbackOn, ExpectList []Matcher
	ErrorLists                                          ErrorLists
	Idempotent                                          bool
}

// ErrorLists is a [resilimpl.Errors] as source.
type ErrorLists struct {
	Answers, Transient, Failures []Matcher
	Adapters                     []string // the names of the runtime's packages
	Checks                       []Func   // of the client, for the constructor
}

// Func is a function of the runtime, as "resilimpl.Is".
type Func string

// Matcher is one entry of an error list.
type Matcher struct {
	Func   Func // what makes a matcher of Expr, if it is not one
	Expr   string
	IsType bool // Expr is Func's type argument
	// Test narrows a type to the errors of which this expression about err holds. Without a type, it is a part of the message.
	Test string
	// Unless has the parts, one a line, that such a message must not have.
	Unless string
}

// Path leads from a parameter or result to a value inside it.
type Path struct {
	Root  int
	Steps []Step
}

// Step selects a field. Without one it follows a pointer, or stands for each element of a collection.
type Step struct {
	Field      string
	ViaPointer bool
	Each       bool
}

// Key is a value that is tested for being set.
type Key struct {
	Path
	Test Test
}

// Test says how to tell that a value is set.
type Test uint8

// The tests.
const (
	NotZero Test = iota
	NotEmptyString
	NotNumberZero
	NotNil
	NotEmpty
	Always
)

// Per is the key of a breaker, limit or pool.
type Per struct {
	Unit string // "Breaker", "Limit" or "Pool"
	Path Path
	Func string // a function of the context, in place of Path
	// HostOf says that Path leads to the text of a URL, whose host is the key.
	HostOf bool
}

// Argument is a parameter that attempts use up. If neither Watcher nor Callback
// is set, one attempt does so whenever Test holds.
type Argument struct {
	Key
	Watcher   Func     // what looks after it
	ByAddress bool     // Watcher may put a view in its place
	Tokens    []string // more arguments for Watcher

	Callback *Method // its signature, if it is a callback
	// ReturnsError says that the callback's last result is an error.
	ReturnsError bool
	Replay       bool // the callback may run again
}

// Hold is a result that the runtime has to be told of.
type Hold struct {
	Path
	Func     Func // what it is given to
	Replaces bool // Func returns what the caller gets in its place
	// Follower and Committer put a stand-in in its place instead.
	Follower, Committer *StandIn
}

// Undo is how a result that nobody gets is taken back.
type Undo struct {
	Path
	Func         Func   // what registers it
	Method       string // empty if the result is itself the function to call
	TakesContext bool
	Returns      bool
	ByAddress    bool // a copy of the value would copy its lock
	// Test is NotNil, NotZero for an interface, which may hold a nil, or Always for a value that cannot be nil.
	Test Test
}

// Fallback is something to call in place of the implementation. With all
// fields at their zero, it answers with zero results.
type Fallback struct {
	Func     string // a function
	Method   string // a method of the implementation, or of Receiver
	Receiver int    // from 1, into [Client.Receivers]
}
