package annotation

import (
	"slices"

	"github.com/resilgen/resilgen/runtime/directive"
)

// The directives that state a fact, and so have no part in a running program's settings.
const (
	Client     directive.Name = "client"
	Profile    directive.Name = "profile"
	Idempotent directive.Name = "idempotent"
	Readonly   directive.Name = "readonly"
	Expect     directive.Name = "expect"
	Transient  directive.Name = "transient"
	Failure    directive.Name = "failure"
	Priority   directive.Name = "priority"
	Immutable  directive.Name = "immutable"
	Allow      directive.Name = "allow"
	Skip       directive.Name = "skip"
	Unguarded  directive.Name = "unguarded"
	Accept     directive.Name = "accept"
	Method     directive.Name = "method"
)

// The call-chain checks that the allow directive can name.
const (
	InvertedTimeout   = "inverted-timeout"
	MultipliedRetries = "multiplied-retries"
	RemoteFallback    = "remote-fallback"
	NestedPool        = "nested-pool"
	RetriedWrite      = "retried-write"
	DroppedDeadline   = "dropped-deadline"
	KeptContext       = "kept-context"
	HiddenMethods     = "hidden-methods"
)

// The findings of a drill that the accept directive can name.
const (
	NotIdempotent     = "not-idempotent"
	RepeatedWrite     = "repeated-write"
	DestroysOnFailure = "destroys-on-failure"
	Panic             = "panic"
	Hang              = "hang"
)

// Table lists every directive, in the order of the reference page.
var Table = []*directive.Spec{
	{Name: Client, Usage: "client", Help: "Names the client and its library.", Keys: []directive.Key{
		{Name: "name", Kind: directive.Label, Otherwise: "package.Interface", Help: "the name in errors, metrics and live settings"},
		{Name: "preset", Kind: directive.List, Help: "the library behind a hand-written interface"},
	}},
	{Name: Profile, Usage: "profile", Help: "Makes the interface a profile: it gets no wrapper, and gives its directives to the clients that embed it.", Keys: []directive.Key{
		{Name: "enforce", Help: "a client that turns a policy off, skips a method or lengthens the timeout must give a reason in the remark"},
	}},
	directive.Lookup(directive.Timeout),
	{Name: Idempotent, Usage: "idempotent", Help: "States that the method is safe to repeat.", Keys: []directive.Key{
		{Name: "key", Kind: directive.Word, Help: "only on calls where this `param.Field` is not zero"},
		{Name: "replay", Kind: directive.List, Help: "callback parameters that may run again"},
	}},
	{Name: Readonly, Usage: "readonly", Help: "States that the method changes nothing, and so is idempotent."},
	directive.Lookup(directive.Retry),
	{
		Name: Expect, Usage: "expect E,…", MayBeOff: true, Value: &directive.Key{Kind: directive.List},
		Help: "Lists errors that are answers: returned as they are, never retried, a success to the breaker.",
	},
	{
		Name: Transient, Usage: "transient E,…", MayBeOff: true, Value: &directive.Key{Kind: directive.List},
		Help: "Adds to `resil.Transient`: errors that are worth a retry, and that the automatic breaker counts.",
	},
	{
		Name: Failure, Usage: "failure E,…", MayBeOff: true, Value: &directive.Key{Kind: directive.List},
		Help: "Lists errors that the automatic breaker counts, but that are not worth a retry.",
	},
	directive.Lookup(directive.Stale),
	directive.Lookup(directive.Coalesce),
	directive.Lookup(directive.Fallback),
	directive.Lookup(directive.Breaker),
	directive.Lookup(directive.Pool),
	directive.Lookup(directive.Limit),
	directive.Lookup(directive.Hedge),
	{
		Name: Priority, Usage: "priority P", MayBeOff: true,
		Value: &directive.Key{Kind: directive.Word, Choices: []string{"low", "normal", "critical"}},
		Help:  "Ranks the method in its pool: `low`, `normal` or `critical`.",
	},
	{
		Name: Immutable, Usage: "immutable p,…", MayBeOff: true, Value: &directive.Key{Kind: directive.List},
		Help: "States that nobody writes to what these parameters point at, even after the call returns.",
	},
	{
		Name: Allow, Usage: "allow C,… // reason",
		Value: &directive.Key{Kind: directive.List, Choices: []string{InvertedTimeout, MultipliedRetries, RemoteFallback, NestedPool, RetriedWrite, DroppedDeadline, KeptContext, HiddenMethods}},
		Help:  "Silences these call-chain warnings. The reason is required.",
	},
	{Name: Unguarded, Usage: "unguarded // reason", Help: "Accepts a finding of `resilgen audit`, or all those in a function. The reason is required."},
	{
		Name: Accept, Usage: "accept K,… // reason",
		Value: &directive.Key{Kind: directive.List, Choices: []string{NotIdempotent, RepeatedWrite, DestroysOnFailure, Panic, Hang}},
		Help:  "Accepts the findings of `resilgen drill` of these kinds on a line, or in a function. The reason is required.",
	},
	{Name: Skip, Usage: "skip", Help: "Forwards the call untouched."},
	{
		Name: Method, Usage: "method A,B,List* <directive>", Value: &directive.Key{Kind: directive.List},
		Help: "Gives one directive to methods by name or pattern, in place of the one that they have.",
	},
}

// Lookup returns the directive with this name, or nil.
func Lookup(name directive.Name) *directive.Spec {
	if i := slices.IndexFunc(Table, func(spec *directive.Spec) bool { return spec.Name == name }); i >= 0 {
		return Table[i]
	}
	return nil
}

// Place is a set of the places where a directive may stand.
type Place uint8

// The places.
const (
	OnInterface Place = 1 << iota
	OnMethod
	OnCall   // or on the function that makes it
	Anywhere = OnInterface | OnMethod
)

// PlaceOf returns where the named directive may stand.
func PlaceOf(name directive.Name) Place {
	switch name {
	case Client, Profile, Method:
		return OnInterface
	case Idempotent, Readonly, Allow, Skip:
		return OnMethod
	case Unguarded, Accept:
		return OnCall
	default:
		return Anywhere
	}
}
