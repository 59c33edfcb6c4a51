package directive

import (
	"cmp"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Each method here lays the directive's values over a base and checks the result.

func (d Directive) duration(key string, into *time.Duration) {
	if v, ok := d.Keys[key]; ok {
		*into = v.Duration
	}
}

func (d Directive) count(key string, into *int) {
	if v, ok := d.Keys[key]; ok {
		*into = v.Count
	}
}

func (d Directive) share(key string, into *resilimpl.Percent) {
	if v, ok := d.Keys[key]; ok {
		*into = v.Share
	}
}

// needs reports a key that has no effect without another.
func (d Directive) needs(key, other string, satisfied bool) *Problem {
	if !d.Has(key) || satisfied {
		return nil
	}
	return problemf("add "+other+"=, or remove "+key+"=", "%s= has no effect without %s=", key, other)
}

// Timeout applies a timeout directive to t.
func (d Directive) Timeout(t resilimpl.Timeout) (resilimpl.Timeout, *Problem) {
	if d.Off {
		return resilimpl.Timeout{}, nil
	}
	if d.Value != nil {
		t.Attempt = d.Value.Duration
	}
	d.duration("total", &t.Total)
	if v, ok := d.Keys["covers"]; ok {
		t.Covers = map[string]resilimpl.Covers{"call": resilimpl.CoversCall, "open": resilimpl.CoversOpen, "all": resilimpl.CoversAll}[v.Text]
	}
	t.Detach = t.Detach || d.Has("detach")
	if t.Attempt == 0 {
		return t, problemf("put the time for one attempt first, like timeout 1s", "timeout has no duration, and none to inherit")
	}
	return t, AsProblem(t.Validate())
}

// Retry applies a retry directive's numbers to r. Its on= and budget= are for the caller to read.
func (d Directive) Retry(r resilimpl.Retry) (resilimpl.Retry, *Problem) {
	d.count("attempts", &r.Attempts)
	d.duration("backoff", &r.Backoff)
	d.duration("max", &r.Max)
	d.share("jitter", &r.Jitter)
	return r, AsProblem(r.Validate())
}

// Hedge applies a hedge directive to h.
func (d Directive) Hedge(h resilimpl.Hedge) (resilimpl.Hedge, *Problem) {
	if d.Value != nil {
		h.Delay = d.Value.Duration
	}
	d.count("extra", &h.Extra)
	return h, AsProblem(h.Validate())
}

// Breaker applies a breaker directive to b. Any of a fixed breaker's keys makes
// an automatic one fixed. Its on= is for the caller to read.
func (d Directive) Breaker(b resilimpl.Breaker) (resilimpl.Breaker, *Problem) {
	if b.Automatic() && len(d.only("failures", "min", "window", "cooldown", "probes", "close", "slow", "slowrate")) > 0 {
		fixed := resilimpl.DefaultBreaker()
		fixed.Name, fixed.On, fixed.Keys, fixed.Mode = b.Name, b.On, b.Keys, b.Mode
		b = fixed
	}
	b.Name = cmp.Or(d.Label, b.Name)
	d.share("failures", &b.Failures)
	d.count("min", &b.Min)
	d.duration("window", &b.Window)
	d.duration("cooldown", &b.Cooldown)
	d.count("probes", &b.Probes)
	d.share("close", &b.Close)
	if d.duration("slow", &b.Slow); b.Slow > 0 {
		b.SlowRate = cmp.Or(d.Keys["slowrate"].Share, b.SlowRate, resilimpl.DefaultSlowRate)
	}
	keyed := d.keyed(&b.Keys)
	if v, ok := d.Keys["mode"]; ok {
		b.Mode = resil.BreakerMode(slices.Index(Lookup(Breaker).key("mode").Choices, v.Text))
	}
	return b, cmp.Or(d.needs("slowrate", "slow", b.Slow > 0), keyed, AsProblem(b.Validate()))
}

func (d Directive) keyed(keys *int) *Problem {
	if d.Has("per") || *keys > 0 {
		*keys = cmp.Or(d.Keys["keys"].Count, *keys, resilimpl.DefaultKeys)
	}
	return d.needs("keys", "per", *keys > 0)
}

// Pool applies a pool directive to p.
func (d Directive) Pool(p resilimpl.Pool) (resilimpl.Pool, *Problem) {
	keyed := d.Has("per") || p.Each > 0
	p.Name = cmp.Or(d.Label, p.Name)
	d.count("size", &p.Size)
	d.count("queue", &p.Queue)
	d.duration("wait", &p.Wait)
	d.share("reserve", &p.Reserve)
	d.count("each", &p.Each)
	p.Adaptive = p.Adaptive || d.Has("adaptive")
	if keyed && p.Each == 0 {
		return p, problemf("add each=, the most that one key may have in flight or queued", "a pool with per= needs each=")
	}
	noQueueNoWait := d.Has("queue") && p.Wait == 0
	return p, cmp.Or(d.needs("wait", "queue", p.Queue > 0 || noQueueNoWait), d.needs("each", "per", keyed), AsProblem(p.Validate()))
}

// Limit applies a limit directive to l.
func (d Directive) Limit(l resilimpl.Limit) (resilimpl.Limit, *Problem) {
	l.Name = cmp.Or(d.Label, l.Name)
	if d.Value != nil {
		l.Rate, l.Per = d.Value.Rate, d.Value.Duration
	}
	if l.Per == 0 {
		return l, problemf("give it one here, like limit "+l.Name+" 100/s", "limit %s has no rate, here or elsewhere in the package", l.Name)
	}
	d.count("burst", &l.Burst)
	d.duration("wait", &l.Wait)
	keyed := d.keyed(&l.Keys)
	return l, cmp.Or(keyed, AsProblem(l.Validate()))
}

// Priority returns the value of a priority directive.
func (d Directive) Priority() resil.Priority {
	if d.Off {
		return resil.Normal
	}
	priority, _ := resilimpl.ParsePriority(d.Value.Text) // Parse has refused any other word
	return priority
}
