package directive

import "github.com/resilgen/resilgen/runtime/resilimpl"

// Name is the name of a directive.
type Name string

// The directives that are policies. The generator has those that only state a fact.
const (
	Timeout  Name = "timeout"
	Retry    Name = "retry"
	Stale    Name = "stale"
	Coalesce Name = "coalesce"
	Fallback Name = "fallback"
	Breaker  Name = "breaker"
	Pool     Name = "pool"
	Limit    Name = "limit"
	Hedge    Name = "hedge"
)

// Table lists every policy.
var Table = table()

func table() []*Spec {
	per := Key{Name: "per", Kind: Word, Help: "one for each value of a comparable `param.Field`, or of a `func(context.Context) string`"}
	keys := Key{Name: "keys", Kind: Count, Live: true, Needs: "per", Default: "10000", Help: "the most keys that `per` tracks"}
	whose := Key{Name: "for", Kind: Word, Help: "`everyone`, or a `func(context.Context) string` that says who is asking; required"}
	return []*Spec{
		{
			Name: Timeout, Usage: "timeout D", MayBeOff: true, ByKey: true, Value: &Key{Field: "Attempt", Kind: Duration, Live: true},
			LiveExample: "500ms total=2s",
			Help:        "Limits each attempt to D. Every guarded method needs one, or `timeout off`.", Keys: []Key{
				{Name: "total", Kind: Duration, Live: true, NotInherited: true, Otherwise: "what all attempts, pauses and waits could take", Help: "the limit on all attempts together"},
				{Name: "covers", Kind: Word, Choices: []string{"open", "all", "call"}, Help: "what D applies to when a result outlives the call"},
				{Name: "detach", Help: "the caller leaves at the deadline even if the implementation does not return"},
				{Name: "mode", Kind: Word, Live: true, Choices: []string{"enforce", "observe"}, Default: "enforce", Help: "`observe` cuts nothing, and counts the calls that it would have cut"},
			},
		},
		{Name: Retry, Usage: "retry", MayBeOff: true, ByKey: true, LiveExample: "attempts=2", LiveOff: true, Help: "Tries an idempotent method again.", Keys: []Key{
			{Name: "attempts", Kind: Count, Live: true, Default: "3", Most: 100, Help: "the first included"},
			{Name: "on", Kind: List, Default: "resil.Transient", Help: "the whole list of errors to retry"},
			{Name: "backoff", Kind: Duration, Live: true, Default: "100ms", Help: "the first pause; each later one doubles"},
			{Name: "max", Kind: Duration, Live: true, Otherwise: "1s, or backoff if larger", derive: maxPause, Help: "the longest pause"},
			{Name: "jitter", Kind: Share, Live: true, MayBeZero: true, Default: "50%", Help: "the most that chance takes off a pause"},
			{Name: "budget", Kind: Share, Live: true, MayBeZero: true, MayBeOff: true, Default: resilimpl.DefaultBudget.String(), Help: "the share of the client's calls that retries and hedges may add; on the interface only"},
		}},
		{
			Name: Stale, Usage: "stale D", MayBeOff: true, ByKey: true, Value: &Key{Field: "Age", Kind: Duration, Live: true},
			LiveExample: "10m", LiveOff: true,
			Help: "Serves a readonly method's last good answer, if it is no older than D, while the dependency is unwell.", Keys: []Key{
				whose,
				{Name: "on", Kind: List, Otherwise: "signs of illness, and our own refusals", Help: "the whole list of failures that it stands in for"},
				{Name: "memory", Kind: Size, Live: true, Default: "32MiB", Help: "the most that the method's answers take"},
			},
		},
		{
			Name: Coalesce, Usage: "coalesce", MayBeOff: true, ByKey: true, LiveExample: "off", LiveOff: true,
			Help: "Sends identical calls of a readonly method once.", Keys: []Key{whose},
		},
		{
			Name: Fallback, Usage: "fallback F,…", MayBeOff: true, Value: &Key{Kind: List}, LiveExample: "timeout=100ms",
			Help: "Tries each F in order until one answers.", Keys: []Key{
				{Name: "on", Kind: List, Otherwise: "every failure", Help: "the failures that it stands in for; required unless the method is idempotent without a key"},
				{Name: "timeout", Kind: Duration, Live: true, Otherwise: "the method's D", derive: fallbackTimeout, Help: "the limit on each fallback"},
			},
		},
		{
			Name: Breaker, Usage: "breaker [name]", Named: true, MayBeOff: true, Plain: "automatic", LiveExample: "failures=60%", LiveOff: true,
			Help: "Refuses calls while the dependency is failing. It is automatic, unless a key from `failures` to `slowrate` makes it a fixed one.", Keys: []Key{
				{Name: "on", Kind: List, Otherwise: "signs of illness; for a fixed breaker, every failure", Help: "the whole list of errors that count; timeouts always do"},
				{Name: "failures", Kind: Share, Live: true, Together: true, Default: "50%", Help: "the share of failed attempts that opens it"},
				{Name: "min", Kind: Count, Live: true, Together: true, Default: "20", Help: "the fewest attempts in the window that it judges"},
				{Name: "window", Kind: Duration, Live: true, Together: true, Default: "10s", Help: "how far back it looks"},
				{Name: "cooldown", Kind: Duration, Live: true, Together: true, Default: "30s", Help: "how long it stays open"},
				{Name: "probes", Kind: Count, Live: true, Together: true, Default: "5", Most: 10000, Help: "the attempts that it admits after the cooldown"},
				{Name: "close", Kind: Share, Live: true, Together: true, Default: "60%", Help: "the share of probes that must succeed"},
				{Name: "slow", Kind: Duration, Live: true, Together: true, Help: "an attempt that takes longer is slow"},
				{Name: "slowrate", Field: "SlowRate", Kind: Share, Live: true, Together: true, Needs: "slow", Default: "80%", Help: "the share of slow attempts that opens it"},
				{Name: "wait", Kind: Duration, Live: true, MayBeZero: true, Help: "for an automatic breaker: how long into an outage calls are held, and not refused or sent"},
				per, keys,
				{Name: "mode", Kind: Word, Live: true, Choices: []string{"auto", "open", "closed", "observe"}, LiveOnly: []string{"open", "closed"}, Default: "auto", Help: "`observe` refuses nothing; only live settings can hold it open or closed"},
			},
		},
		{Name: Pool, Usage: "pool [name]", Named: true, MayBeOff: true, LiveExample: "size=50 queue=5", Help: "Bounds the calls in flight.", Keys: []Key{
			{Name: "size", Kind: Count, Live: true, Default: "100", Help: "the most calls in flight"},
			{Name: "queue", Kind: Count, Live: true, MayBeZero: true, Default: "0", Help: "the most calls waiting"},
			{Name: "wait", Kind: Duration, Live: true, MayBeZero: true, Needs: "queue", Default: "200ms", Help: "the longest that a call queues"},
			{Name: "reserve", Kind: Share, Live: true, MayBeZero: true, Default: "20%", Help: "the share of slots that low-priority calls leave free"},
			{Name: "adaptive", Help: "moves the limit between 1 and size by observed latency"},
			{Name: "per", Kind: Word, Help: "gives a share to each value of a comparable `param.Field`, or of a `func(context.Context) string`"},
			{Name: "each", Kind: Count, Live: true, Needs: "per", Help: "the most that one key may have in flight or queued; required with `per`"},
		}},
		{
			Name: Limit, Usage: "limit [name] N/s", Named: true, MayBeOff: true, Value: &Key{Field: "Rate", Kind: Rate, Live: true}, ValueUnless: "adaptive",
			LiveExample: "100/s burst=10", LiveOff: true,
			Help: "Bounds the rate of attempts with a token bucket. Also `N/m` and `N/h`.", Keys: []Key{
				{Name: "adaptive", Help: "in place of a rate: limits nothing until the dependency says \"too many\", and then finds its quota"},
				{Name: "burst", Kind: Count, Live: true, Otherwise: "one second's tokens, or a quarter of that if adaptive; at least 1", derive: capacity, Help: "the size of the bucket; 1 paces evenly"},
				{Name: "wait", Kind: Duration, Live: true, MayBeZero: true, Default: "0s", Help: "the longest that a call waits for a token"},
				per, keys,
			},
		},
		{
			Name: Hedge, Usage: "hedge [D]", MayBeOff: true, Value: &Key{Field: "Delay", Kind: Duration, Live: true}, ValueOptional: true,
			LiveExample: "50ms extra=1", LiveOff: true,
			Help: "Starts another attempt of an idempotent method when the last has run for D or, without D, clearly longer than usual.", Keys: []Key{
				{Name: "extra", Kind: Count, Live: true, Otherwise: "1, or 2 without D", derive: mostHedges, Most: 99, Help: "the most attempts that it adds"},
			},
		},
	}
}

func maxPause(p *resilimpl.Policy) any        { return p.Retry.MaxPause() }
func mostHedges(p *resilimpl.Policy) any      { return p.Hedge.Most() }
func capacity(p *resilimpl.Policy) any        { return p.Limit.Capacity() }
func fallbackTimeout(p *resilimpl.Policy) any { return p.FallbackTimeout() }
