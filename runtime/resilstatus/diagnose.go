package resilstatus

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Cause is why a client is in trouble.
type Cause string

// The causes, the worst first.
const (
	Down            Cause = "down"
	Overloaded      Cause = "overloaded"
	IgnoringContext Cause = "ignoring its context"
	Slow            Cause = "slow"
	HeldOpen        Cause = "held open"
	PoolTooSmall    Cause = "pool too small"
	RateLimited     Cause = "rate limited"
	Failing         Cause = "failing"
	Recovering      Cause = "recovering"
	Shielding       Cause = "shielding others" // some keys, or calls of low priority, are refused for the sake of the rest
)

var worstFirst = []Cause{Down, Overloaded, IgnoringContext, Slow, HeldOpen, PoolTooSmall, RateLimited, Failing, Recovering, Shielding}

// Trouble is the diagnosis of one client, in whole sentences.
type Trouble struct {
	Client   string `json:"client"`
	Cause    Cause  `json:"cause"`
	Summary  string `json:"summary"`
	Evidence string `json:"evidence"`
	Action   string `json:"action"` // what the policies are doing about it
	Remedy   string `json:"remedy"`
}

// Diagnose returns the clients that were in trouble in the last few seconds of s, the worst first.
func Diagnose(s resil.Snapshot) []Trouble {
	troubles, clients := []Trouble{}, clientsOf(s)
	for _, c := range clients {
		// Causes come before what they lead to: a slow dependency also fills its pool.
		t := cmp.Or(c.heldOpen(), c.recovering(), c.ignoringContext(), c.overloaded(), c.unwell(), c.poolFull(clients), c.rateLimited(), c.failing(), c.keysOpen())
		if t != nil {
			t.Client, t.Summary, t.Action = c.name, c.name+" "+t.Summary+".", c.action()
			troubles = append(troubles, *t)
		}
	}
	slices.SortStableFunc(troubles, func(a, b Trouble) int { return slices.Index(worstFirst, a.Cause) - slices.Index(worstFirst, b.Cause) })
	return troubles
}

func (c *client) heldOpen() *Trouble {
	for _, b := range c.breakers {
		if b.Mode == resil.ModeOpen.String() {
			return &Trouble{
				Cause: HeldOpen, Summary: "is held open", Evidence: fmt.Sprintf("Breaker %s has mode=open.", b.Name),
				Remedy: "Set mode=auto, in the live settings or with SetBreakerMode, when calls may go through again.",
			}
		}
	}
	return nil
}

// recovering finds a dependency whose recent trouble was an outage that has ended.
func (c *client) recovering() *Trouble {
	_, _, open := c.openBreaker()
	for _, b := range c.breakers {
		// It may be an overload still, but only once the last few seconds are all from after the opening.
		back := b.State == resil.Closed || b.Limit > 0 && b.OutageBegan.Before(b.Since)
		if since := c.now.Sub(b.Since); back && !open && b.Keys <= 1 && since < 6*time.Second && c.sum.Open > 0 {
			return &Trouble{Cause: Recovering, Summary: "is recovering", Evidence: fmt.Sprintf("It has been answering again for %s.", span(since)), Remedy: "None."}
		}
	}
	return nil
}

func (c *client) ignoringContext() *Trouble {
	m, found := c.worst(func(m method) uint64 {
		if m.Overruns > 0 && m.Overruns*2 >= m.Timeouts { // under detach an overrun is a timeout first
			return m.notable(m.Overruns)
		}
		return 0
	})
	if _, held, open := c.openBreaker(); !found && open && held.LastIllness == "overrun" {
		m, found = held, true
	}
	if !found {
		return nil
	}
	return &Trouble{
		Cause: IgnoringContext, Summary: "is ignoring its context", Evidence: m.evidence(),
		Remedy: "Pass the context on in the implementation, or add detach to the timeout.",
	}
}

func (c *client) overloaded() *Trouble {
	t := &Trouble{Cause: Overloaded, Summary: "is overloaded", Remedy: "Give the dependency more capacity, or send it less. A larger pool or more retries would make it worse."}
	for _, b := range c.breakers {
		if b.Limit > 0 && b.Keys <= 1 && b.State != resil.Open && c.sum.Open > 0 {
			t.Evidence = fmt.Sprintf("It cannot keep up with its whole load, and answers while it gets only %s at once.", number(b.Limit))
			return t
		}
	}
	for _, p := range c.pools {
		if p.Limit < p.Size && !slices.ContainsFunc(c.methods, func(m method) bool { return m.Attempts > 0 && m.Timeouts+m.Errors == m.Attempts }) {
			t.Evidence = fmt.Sprintf("Its latency rises with its load, so the adaptive pool %s has come down from %d calls at once to %d.", p.Name, p.Size, p.Limit)
			return t
		}
	}
	return nil
}

// unwell finds a dependency that is down or slow.
func (c *client) unwell() *Trouble {
	b, m, open := c.openBreaker()
	ill := open
	if !open {
		m, ill = c.worst(func(m method) uint64 { return m.notable(m.Errors + m.Timeouts) })
	}
	// The seconds looked at may span a change from one to the other, so the latest decides.
	timesOut := m.LastIllness == "timeout" && (open || m.notable(m.Timeouts) > 0) || m.silent()
	switch {
	case ill && timesOut, open && m.LastIllness == "" && m.OtherErrors == 0:
		return slow(m, b.Automatic)
	case open && m.LastIllness == "" || ill && !open && (m.Errors+m.Timeouts)*10 < m.Attempts*9:
		return nil // failing says more
	case ill:
		return &Trouble{
			Cause: Down, Summary: "is down", Evidence: m.evidence(),
			Remedy: "Look at the dependency and the network to it. No setting here will help.",
		}
	}
	if m, found := c.worst(method.harmedBySlowness); found {
		return slow(m, false)
	}
	return nil
}

// harmedBySlowness counts the attempts that a rise in latency has refused, kept from their callers or put near their timeout.
func (m method) harmedBySlowness() uint64 {
	switch {
	case m.silent():
		return m.InFlight
	case m.slowed() && (m.timeout > 0 && m.Latency > m.timeout/2 || m.notable(m.Abandoned) > 0):
		return m.PoolFull + m.Attempts
	case m.slowed(), m.Timeouts*100 > m.Attempts: // the first timeouts come before the mean has moved
		return m.PoolFull + m.QueueTimeouts
	}
	return 0
}

// slow is told whether it is known already that nothing is answered.
func slow(m method, silent bool) *Trouble {
	summary := "is slow"
	if silent || m.silent() || m.Attempts > 0 && m.Attempts == m.Timeouts+m.Abandoned {
		summary = "is not answering"
	}
	return &Trouble{
		Cause: Slow, Summary: summary, Evidence: m.evidence(),
		Remedy: "Look at the dependency. If it is only slower than its timeout allows for, raise that. A larger pool would only add load.",
	}
}

func (c *client) poolFull(all []*client) *Trouble {
	if c.pools == nil {
		return nil
	}
	p := c.pools[0]
	refused := fmt.Sprintf("Pool %s refused %s", p.Name, plural(c.sum.PoolFull, "attempt"))
	if c.sum.QueueTimeouts > c.sum.PoolFull {
		refused = fmt.Sprintf("Pool %s kept %s waiting until their time ran out", p.Name, plural(c.sum.QueueTimeouts, "call"))
	}
	var ended uint64
	for _, other := range all {
		for _, m := range other.methods {
			if m.pool != p.Name {
				continue
			}
			if ended += m.Attempts; other != c && (m.slowed() || m.silent() || m.notable(m.Timeouts) > 0) {
				return &Trouble{
					Cause: PoolTooSmall, Summary: "is crowded out of its pool", Evidence: fmt.Sprintf("%s, because %s is slow and holds its slots.", refused, other.name),
					Remedy: "Give the two clients a pool each.",
				}
			}
		}
	}
	switch {
	case p.PeakInFlight < p.Limit && ended > 0:
		return &Trouble{
			Cause: Shielding, Summary: "is refusing some calls to keep room for others", Remedy: "None, unless each= or reserve= is too tight.",
			Evidence: refused + " with room left: a key is at its share, or calls of low priority have met the reserve.",
		}
	case ended == 0:
		t := slow(method{}, true)
		t.Evidence = fmt.Sprintf("%s, and none of the %d calls in it has returned.", refused, p.InFlight)
		return t
	}
	m, _ := c.worst(func(m method) uint64 { return m.PoolFull + m.QueueTimeouts })
	return &Trouble{
		Cause: PoolTooSmall, Summary: "has a pool that is too small",
		Evidence: fmt.Sprintf("%s, at its size of %d, while latency is as usual%s.", refused, p.Size, aside(m.Latency)),
		Remedy:   "Raise the pool's size. resilgen tune works it out.",
	}
}

func (c *client) rateLimited() *Trouble {
	if c.limits == nil {
		return nil
	}
	l := c.limits[0]
	t := &Trouble{
		Cause: RateLimited, Summary: "is rate limited", Remedy: "Raise the limit if the dependency allows that, or let calls wait for it with wait=.",
		Evidence: fmt.Sprintf("Limit %s, of %s a second, refused %s.", l.Name, number(l.PerSecond), plural(c.sum.RateLimited, "attempt")),
	}
	if l.Degraded {
		t.Evidence += " Its store cannot be reached, so this process keeps to its own share."
		t.Remedy = "Bring the limit's store back."
	}
	return t
}

func (c *client) failing() *Trouble {
	if m, found := c.worst(func(m method) uint64 { return m.notable(m.Errors + m.Timeouts) }); found {
		return &Trouble{
			Cause: Failing, Summary: "is failing some calls", Evidence: m.evidence(),
			Remedy: "Look for a bad replica or a bad route. A retry hides this for an idempotent method.",
		}
	}
	m, found := c.worst(func(m method) uint64 { return m.notable(m.OtherErrors) })
	if _, held, open := c.openBreaker(); open {
		m, found = held, true
	}
	if !found {
		return nil
	}
	return &Trouble{
		Cause: Failing, Summary: "is returning errors that nothing lists", Evidence: m.evidence(),
		Remedy: "List answers with expect, and signs of illness with transient or failure. The method's row gives the types.",
	}
}

func (c *client) keysOpen() *Trouble {
	for _, b := range c.breakers {
		if b.OpenKeys > 0 && c.sum.Open > 0 {
			t := &Trouble{
				Cause: Shielding, Summary: "is down for some of its keys", Remedy: "Find the tenants or hosts in your logs: no key is shown here.",
				Evidence: fmt.Sprintf("Breaker %s is open for %d of its %d keys.", b.Name, b.OpenKeys, b.Keys),
			}
			if c.sum.Unanswered+c.sum.Fallbacks+c.sum.Stale == c.sum.Calls {
				t.Cause, t.Summary = Down, "is down for all the keys in use"
			}
			return t
		}
	}
	return nil
}
