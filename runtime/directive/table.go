// Package directive reads resilgen's annotation language. The generator and the
// live settings share it, so a value means the same in both.
package directive

import (
	"strconv"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Name is the name of a directive.
type Name string

// The directives.
const (
	Client     Name = "client"
	Timeout    Name = "timeout"
	Idempotent Name = "idempotent"
	Retry      Name = "retry"
	Expect     Name = "expect"
	Transient  Name = "transient"
	Failure    Name = "failure"
	Fallback   Name = "fallback"
	Breaker    Name = "breaker"
	Pool       Name = "pool"
	Limit      Name = "limit"
	Hedge      Name = "hedge"
	Priority   Name = "priority"
	Immutable  Name = "immutable"
	Allow      Name = "allow"
	Skip       Name = "skip"
	Unguarded  Name = "unguarded"
	Method     Name = "method"
)

// The call-chain checks that the allow directive can name.
const (
	InvertedTimeout   = "inverted-timeout"
	MultipliedRetries = "multiplied-retries"
	RemoteFallback    = "remote-fallback"
	NestedPool        = "nested-pool"
	RetriedWrite      = "retried-write"
	DroppedDeadline   = "dropped-deadline"
	HiddenMethods     = "hidden-methods"
)

// Place is a set of the places where a directive may stand.
type Place uint8

// The places.
const (
	OnInterface Place = 1 << iota
	OnMethod
	OnCall   // or on the function that makes it
	Anywhere = OnInterface | OnMethod
)

// Kind is the kind of a value.
type Kind uint8

// The kinds of value.
const (
	Flag     Kind = iota // no value: the key alone
	Duration             // 300ms
	Count                // 3
	Share                // 50%
	Rate                 // 10/s
	Label                // the name of a client, breaker, pool or limit
	Word                 // one word, from Choices if there are any
	List                 // words with commas between them
)

// Key describes a key of a directive, or its leading value.
type Key struct {
	Name      string
	Kind      Kind
	Choices   []string
	MayBeZero bool
	MayBeOff  bool
	Live      bool     // live settings may give it
	LiveOnly  []string // the choices that annotations may not give
	Default   string
	Help      string
}

// Spec describes a directive.
type Spec struct {
	Name     Name
	Usage    string
	Place    Place
	Value    *Key // the leading value, if it takes one
	Named    bool // a name may come first, to share it
	MayBeOff bool
	Keys     []Key
	Help     string
}

// Table lists every directive. It drives parsing, suggestions and the reference page.
var Table = table()

func table() []*Spec {
	retry, breaker, pool := resilimpl.DefaultRetry(), resilimpl.DefaultBreaker(), resilimpl.DefaultPool()
	span, number := resilimpl.FormatDuration, strconv.Itoa
	per := Key{Name: "per", Kind: Word, Help: "one for each value of a comparable `param.Field`, or of a `func(context.Context) string`"}
	keys := Key{Name: "keys", Kind: Count, Live: true, Default: number(resilimpl.DefaultKeys), Help: "the most keys that `per` tracks"}
	return []*Spec{
		{Name: Client, Usage: "client", Place: OnInterface, Help: "Names the client and its library.", Keys: []Key{
			{Name: "name", Kind: Label, Default: "package.Interface", Help: "the name in errors, metrics and live settings"},
			{Name: "preset", Kind: List, Help: "the library behind a hand-written interface"},
		}},
		{
			Name: Timeout, Usage: "timeout D", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: Duration, Live: true},
			Help: "Limits each attempt to D. Every guarded method needs one, or `timeout off`.", Keys: []Key{
				{Name: "total", Kind: Duration, Live: true, Default: "what all attempts, pauses and waits could take", Help: "the limit on all attempts together"},
				{Name: "covers", Kind: Word, Choices: []string{"open", "all", "call"}, Help: "what D applies to when a result outlives the call"},
				{Name: "detach", Help: "the caller leaves at the deadline even if the implementation does not return"},
			},
		},
		{Name: Idempotent, Usage: "idempotent", Place: OnMethod, Help: "States that the method is safe to repeat.", Keys: []Key{
			{Name: "key", Kind: Word, Help: "only on calls where this `param.Field` is not zero"},
			{Name: "replay", Kind: List, Help: "callback parameters that may run again"},
		}},
		{Name: Retry, Usage: "retry", Place: Anywhere, MayBeOff: true, Help: "Tries an idempotent method again.", Keys: []Key{
			{Name: "attempts", Kind: Count, Live: true, Default: number(retry.Attempts), Help: "the first included; at most " + number(resilimpl.MaxAttempts)},
			{Name: "on", Kind: List, Default: "resil.Transient", Help: "the whole list of errors to retry"},
			{Name: "backoff", Kind: Duration, Live: true, Default: span(retry.Backoff), Help: "the first pause; each later one doubles"},
			{Name: "max", Kind: Duration, Live: true, Default: span(retry.MaxPause()) + ", or backoff if larger", Help: "the longest pause"},
			{Name: "jitter", Kind: Share, Live: true, MayBeZero: true, Default: retry.Jitter.String(), Help: "the most that chance takes off a pause"},
			{Name: "budget", Kind: Share, Live: true, MayBeZero: true, MayBeOff: true, Default: resilimpl.DefaultBudget.String(), Help: "the share of the client's calls that retries and hedges may add; on the interface only"},
		}},
		{
			Name: Expect, Usage: "expect E,…", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: List},
			Help: "Lists errors that are answers: returned as they are, never retried, a success to the breaker.",
		},
		{
			Name: Transient, Usage: "transient E,…", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: List},
			Help: "Adds to `resil.Transient`: errors that are worth a retry, and that the automatic breaker counts.",
		},
		{
			Name: Failure, Usage: "failure E,…", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: List},
			Help: "Lists errors that the automatic breaker counts, but that are not worth a retry.",
		},
		{
			Name: Fallback, Usage: "fallback F,…", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: List},
			Help: "Tries each F in order until one answers.", Keys: []Key{
				{Name: "on", Kind: List, Default: "every failure", Help: "the failures that it stands in for; required unless the method is idempotent without a key"},
				{Name: "timeout", Kind: Duration, Live: true, Default: "the method's D", Help: "the limit on each fallback"},
			},
		},
		{Name: Breaker, Usage: "breaker [name]", Place: Anywhere, Named: true, MayBeOff: true, Help: "Refuses calls while that helps. It is automatic, unless a key from `failures` to `slowrate` makes it a fixed one.", Keys: []Key{
			{Name: "on", Kind: List, Default: "signs of illness; for a fixed breaker, every failure", Help: "the whole list of errors that count; timeouts always do"},
			{Name: "failures", Kind: Share, Live: true, Default: breaker.Failures.String(), Help: "the share of failed attempts that opens it"},
			{Name: "min", Kind: Count, Live: true, Default: number(breaker.Min), Help: "the fewest attempts in the window that it judges"},
			{Name: "window", Kind: Duration, Live: true, Default: span(breaker.Window), Help: "how far back it looks"},
			{Name: "cooldown", Kind: Duration, Live: true, Default: span(breaker.Cooldown), Help: "how long it stays open"},
			{Name: "probes", Kind: Count, Live: true, Default: number(breaker.Probes), Help: "the attempts that it admits after the cooldown"},
			{Name: "close", Kind: Share, Live: true, Default: breaker.Close.String(), Help: "the share of probes that must succeed"},
			{Name: "slow", Kind: Duration, Live: true, Help: "an attempt that takes longer is slow"},
			{Name: "slowrate", Kind: Share, Live: true, Default: resilimpl.DefaultSlowRate.String(), Help: "the share of slow attempts that opens it"},
			per, keys,
			{Name: "mode", Kind: Word, Live: true, Choices: []string{"auto", "open", "closed", "observe"}, LiveOnly: []string{"open", "closed"}, Default: "auto", Help: "`observe` refuses nothing; only live settings can hold it open or closed"},
		}},
		{Name: Pool, Usage: "pool [name]", Place: Anywhere, Named: true, MayBeOff: true, Help: "Bounds the calls in flight.", Keys: []Key{
			{Name: "size", Kind: Count, Live: true, Default: number(pool.Size), Help: "the most calls in flight"},
			{Name: "queue", Kind: Count, Live: true, MayBeZero: true, Default: number(pool.Queue), Help: "the most calls waiting"},
			{Name: "wait", Kind: Duration, Live: true, MayBeZero: true, Default: span(pool.Wait), Help: "the longest that a call queues"},
			{Name: "reserve", Kind: Share, Live: true, MayBeZero: true, Default: pool.Reserve.String(), Help: "the share of slots that low-priority calls leave free"},
			{Name: "adaptive", Help: "moves the limit between 1 and size by observed latency"},
			{Name: "per", Kind: Word, Help: "gives a share to each value of a comparable `param.Field`, or of a `func(context.Context) string`"},
			{Name: "each", Kind: Count, Live: true, Help: "the most that one key may have in flight or queued; required with `per`"},
		}},
		{
			Name: Limit, Usage: "limit [name] N/s", Place: Anywhere, Named: true, MayBeOff: true, Value: &Key{Kind: Rate, Live: true},
			Help: "Bounds the rate of attempts with a token bucket. Also `N/m` and `N/h`.", Keys: []Key{
				{Name: "burst", Kind: Count, Live: true, Default: "one second's tokens, at least 1", Help: "the size of the bucket; 1 paces evenly"},
				{Name: "wait", Kind: Duration, Live: true, MayBeZero: true, Default: "0s", Help: "the longest that a call waits for a token"},
				per, keys,
			},
		},
		{
			Name: Hedge, Usage: "hedge D", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: Duration, Live: true},
			Help: "Starts another attempt of an idempotent method when the last has run for D.", Keys: []Key{
				{Name: "extra", Kind: Count, Live: true, Default: number(resilimpl.DefaultHedge().Extra), Help: "the most attempts that it adds"},
			},
		},
		{
			Name: Priority, Usage: "priority P", Place: Anywhere, MayBeOff: true,
			Value: &Key{Kind: Word, Choices: []string{"low", "normal", "critical"}},
			Help:  "Ranks the method in its pool: `low`, `normal` or `critical`.",
		},
		{
			Name: Immutable, Usage: "immutable p,…", Place: Anywhere, MayBeOff: true, Value: &Key{Kind: List},
			Help: "States that nobody writes to what these parameters point at, even after the call returns.",
		},
		{
			Name: Allow, Usage: "allow C,… // reason", Place: OnMethod,
			Value: &Key{Kind: List, Choices: []string{InvertedTimeout, MultipliedRetries, RemoteFallback, NestedPool, RetriedWrite, DroppedDeadline, HiddenMethods}},
			Help:  "Silences these call-chain warnings. The reason is required.",
		},
		{Name: Unguarded, Usage: "unguarded // reason", Place: OnCall, Help: "Accepts a finding of `resilgen audit`, or all those in a function. The reason is required."},
		{Name: Skip, Usage: "skip", Place: OnMethod, Help: "Forwards the call untouched."},
		{
			Name: Method, Usage: "method A,B,List* <directive>", Place: OnInterface, Value: &Key{Kind: List},
			Help: "Gives one directive to methods by name or pattern, in place of the one that they have.",
		},
	}
}

// Lookup returns the directive with this name, or nil.
func Lookup(name Name) *Spec {
	for _, spec := range Table {
		if spec.Name == name {
			return spec
		}
	}
	return nil
}

func (s *Spec) key(name string) *Key {
	for i := range s.Keys {
		if s.Keys[i].Name == name {
			return &s.Keys[i]
		}
	}
	return nil
}
