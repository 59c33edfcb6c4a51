package resilimpl

import (
	"cmp"
	"fmt"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// The upper bounds of policy numbers. They keep sums of durations from overflowing.
const (
	MaxAttempts = 100
	MaxCount    = 1_000_000_000
	MaxDuration = 365 * 24 * time.Hour
)

// maxProbes keeps the list of probes in flight short enough to search.
const maxProbes = 10000

// ValueError reports a policy number that is out of range or contradicts another.
type ValueError struct {
	Directive string // "retry"
	Key       string // "attempts"; the directive's name for its leading value
	Problem   string
	Fix       string
}

func (e *ValueError) Error() string { return e.Problem + ": " + e.Fix }

// ranges checks the numbers of the directive that it names.
type ranges string

func (r ranges) fail(key, fix, format string, args ...any) error {
	return &ValueError{Directive: string(r), Key: key, Problem: fmt.Sprintf(format, args...), Fix: fix}
}

func (r ranges) count(key string, n, least, most int) error {
	if n >= least && n <= most {
		return nil
	}
	return r.fail(key, fmt.Sprintf("use %d to %d", least, most), "%s=%d is out of range", key, n)
}

func (r ranges) duration(key string, d time.Duration) error {
	if d > 0 && d <= MaxDuration {
		return nil
	}
	return r.fail(key, "use a duration above zero and at most "+FormatDuration(MaxDuration),
		"%s %s is out of range", key, FormatDuration(d))
}

// optional is duration for a value whose zero has a meaning.
func (r ranges) optional(key string, d time.Duration) error {
	if d == 0 {
		return nil
	}
	return r.duration(key, d)
}

func (r ranges) share(key string, p Percent) error {
	if p >= 0 && p <= 100 {
		return nil
	}
	return r.fail(key, "use at most 100%", "%s=%v%% is out of range", key, float64(p))
}

func (r ranges) threshold(key string, p Percent) error {
	if p == 0 {
		return r.fail(key, "use a share above 0%", "%s=0%% is out of range", key)
	}
	return r.share(key, p)
}

// Validate returns a [*ValueError] for the first number that is not allowed.
func (t Timeout) Validate() error {
	const r = ranges("timeout")
	if t.Total > 0 && t.Total < t.Attempt {
		return r.fail("total", "raise total, which limits all attempts together",
			"total=%s is below the timeout of one attempt, %s", FormatDuration(t.Total), FormatDuration(t.Attempt))
	}
	return cmp.Or(r.optional("timeout", t.Attempt), r.optional("total", t.Total))
}

// Validate returns a [*ValueError] for the first number that is not allowed.
func (t Retry) Validate() error {
	const r = ranges("retry")
	if t.Max > 0 && t.Max < t.Backoff {
		return r.fail("max", "raise max or lower backoff",
			"max=%s is below backoff=%s", FormatDuration(t.Max), FormatDuration(t.Backoff))
	}
	return cmp.Or(r.count("attempts", t.Attempts, 1, MaxAttempts), r.duration("backoff", t.Backoff),
		r.optional("max", t.Max), r.share("jitter", t.Jitter))
}

// ValidateBudget returns a [*ValueError] unless budget is a share or [NoBudget].
func ValidateBudget(budget Percent) error {
	if budget == NoBudget {
		return nil
	}
	return ranges("retry").share("budget", budget)
}

// Validate returns a [*ValueError] for the first number that is not allowed.
func (h Hedge) Validate() error {
	const r = ranges("hedge")
	return cmp.Or(r.duration("hedge", h.Delay), r.count("extra", h.Extra, 1, MaxAttempts-1))
}

// Validate returns a [*ValueError] for the first number that is not allowed.
func (b Breaker) Validate() error {
	const r = ranges("breaker")
	common := cmp.Or(r.count("keys", b.Keys, 0, MaxCount), r.count("mode", int(b.Mode), 0, int(resil.ModeObserve)))
	if b.Automatic() {
		return common
	}
	var slow error
	if b.Slow != 0 {
		slow = cmp.Or(r.duration("slow", b.Slow), r.threshold("slowrate", b.SlowRate))
	}
	return cmp.Or(r.threshold("failures", b.Failures), r.count("min", b.Min, 1, MaxCount),
		r.duration("window", b.Window), r.duration("cooldown", b.Cooldown),
		r.count("probes", b.Probes, 1, maxProbes), r.threshold("close", b.Close),
		slow, common)
}

// Validate returns a [*ValueError] for the first number that is not allowed.
func (p Pool) Validate() error {
	const r = ranges("pool")
	if p.Size > 0 && p.Each > p.Size+p.Queue {
		return r.fail("each", "lower each, or one key can take the whole pool",
			"each=%d is more than the pool holds, %d", p.Each, p.Size+p.Queue)
	}
	return cmp.Or(r.count("size", p.Size, 1, MaxCount), r.count("queue", p.Queue, 0, MaxCount),
		r.optional("wait", p.Wait), r.share("reserve", p.Reserve), r.count("each", p.Each, 0, MaxCount))
}

// Validate returns a [*ValueError] for the first number that is not allowed.
func (l Limit) Validate() error {
	const r = ranges("limit")
	if inRange := l.Per > 0 && l.Rate > 0 && l.Rate <= MaxCount; !inRange {
		return r.fail("limit", fmt.Sprintf("use a rate above zero and at most %d", MaxCount),
			"limit %s is out of range", l.RateText())
	}
	return cmp.Or(r.count("burst", l.Burst, 0, MaxCount), r.optional("wait", l.Wait), r.count("keys", l.Keys, 0, MaxCount))
}

// Validate returns a [*ValueError] for the first number that is not allowed,
// alone or beside the others.
func (p Policy) Validate() error {
	var fallback error
	if p.Fallback != nil {
		fallback = ranges("fallback").optional("timeout", p.Fallback.Timeout)
	}
	return cmp.Or(p.Timeout.Validate(), validate(p.Retry), validate(p.Hedge), validate(p.Breaker),
		validate(p.Limit), validate(p.Pool), fallback, p.validateTiming())
}

func validate[T interface{ Validate() error }](part *T) error {
	if part == nil {
		return nil
	}
	return (*part).Validate()
}

// validateTiming finds a second attempt that could never start.
func (p Policy) validateTiming() error {
	if p.Retry != nil && p.Timeout.Total > 0 && p.Retry.Backoff >= p.Timeout.Total {
		return ranges("retry").fail("backoff", "lower backoff or raise total",
			"backoff=%s leaves no time for a retry within total=%s",
			FormatDuration(p.Retry.Backoff), FormatDuration(p.Timeout.Total))
	}
	if p.Hedge != nil && p.Timeout.Attempt > 0 && p.Hedge.Delay >= p.Timeout.Attempt {
		return ranges("hedge").fail("hedge", "hedge earlier, at about the P95 latency",
			"hedge %s would never start: the attempt's timeout is %s",
			FormatDuration(p.Hedge.Delay), FormatDuration(p.Timeout.Attempt))
	}
	return nil
}
