package resilstatus

import (
	"fmt"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// This file finds the causes that lie in the dependency, or in its client.

// recovering finds a dependency whose recent trouble was an outage that has ended.
func (c *client) recovering() *Trouble {
	_, _, open := c.openBreaker()
	for _, b := range c.breakers {
		// It may be an overload still, but only once the last few seconds are all from after the opening.
		back := b.State == resil.Closed || b.Limit > 0 && b.OutageBegan.Before(b.Since)
		since := c.now.Sub(b.Since)
		if back && !open && b.Keys <= 1 && since < window+time.Second && c.sum.Open > 0 {
			return &Trouble{Cause: Recovering, Summary: "is recovering", Evidence: fmt.Sprintf("It has been answering again for %s.", span(since)), Remedy: "None."}
		}
	}
	return nil
}

// unlessOver returns t, which m shows, or that it is over if the calls since have all been answered in time.
func (m method) unlessOver(t *Trouble) *Trouble {
	if m.CalmSeconds < 2 || m.silent() || m.Late == nil && m.failed() == 0 {
		return t
	}
	return &Trouble{Cause: Recovering, Summary: "is recovering", Evidence: "The latest calls were all answered in time. " + t.Evidence, Remedy: "None."}
}

func (c *client) panicking() *Trouble {
	m, found := c.worst(func(m method) uint64 { return notable(m.Panics, m.Calls-min(m.Calls, m.Open)) })
	if !found {
		return nil
	}
	return &Trouble{
		Cause: Failing, Summary: "panics", Evidence: m.evidence(),
		Remedy: "The fault is in the code beneath the wrapper. The panic goes on to the caller, so look for its stack in your logs.",
	}
}

func (c *client) throttled() *Trouble {
	m, found := c.worst(func(m method) uint64 { return m.notable(m.Throttled) })
	if !found || m.Throttled*2 < m.Errors+m.Timeouts {
		return nil
	}
	t := &Trouble{
		Cause: Throttled, Summary: "is being throttled",
		Evidence: fmt.Sprintf("Of the last %s of %s, %d were answered with \"too many\".", plural(m.Attempts, "attempt"), m.name, m.Throttled),
		Remedy:   "Add //resil:limit adaptive wait=30s, which finds the quota and paces the calls to it.",
	}
	if m.adaptive {
		t.Remedy = "None while limit " + m.limit + " is finding the quota. If this lasts, others may be using the quota up."
	} else if m.limit != "" {
		t.Remedy = "Limit " + m.limit + " allows more than the quota. Lower it, or write //resil:limit adaptive wait=30s, which finds the quota."
	}
	return t
}

func (c *client) ignoringContext() *Trouble {
	m, found := c.worst(func(m method) uint64 {
		// Under detach an overrun is a timeout first. An answer that only just misses its deadline proves nothing.
		if m.Overruns*2 >= m.Timeouts && m.NearTimeout < m.Overruns {
			return m.notable(m.Overruns)
		}
		return 0
	})
	_, held, open := c.openBreaker()
	if !found && open && held.LastIllness == "overrun" && held.NearTimeout == 0 {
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
	answersNothing := func(m method) bool { return m.silent() || m.Attempts > 0 && m.Timeouts+m.Errors == m.Attempts }
	for _, p := range c.pools {
		if p.Limit < p.Size && !slices.ContainsFunc(c.methods, answersNothing) {
			t.Evidence = fmt.Sprintf("Its latency rises with its load, so the adaptive pool %s has come down from %d calls at once to %d.", p.Name, p.Size, p.Limit)
			return t
		}
	}
	return nil
}

// unwell finds a dependency whose attempts fail with signs of illness, or time out.
func (c *client) unwell() *Trouble {
	_, m, open := c.openBreaker()
	ill := open
	if !open {
		m, ill = c.worst(func(m method) uint64 { return m.notable(m.Errors + m.Timeouts + m.Overruns) })
	}
	// The verdict follows the evidence that is shown with it. An open breaker may have left none but the latest illness.
	unanswered := m.Timeouts + m.Overruns + m.Abandoned
	timesOut := unanswered > m.Errors || unanswered == m.Errors && m.LastIllness != "error" && m.OtherErrors == 0
	switch {
	case !ill:
		return nil
	case timesOut || m.silent():
		// A few answers may be to calls from before the trouble.
		return m.unlessOver(m.slow(20*m.LatestAnswers <= unanswered))
	case open && m.Errors <= m.OtherErrors && m.LastIllness != "error", !open && m.unserved() == 0:
		return nil // failing says more
	}
	return m.unlessOver(&Trouble{
		Cause: Down, Summary: "is down", Evidence: m.evidence(),
		Remedy: "Look at the dependency and the network to it. No setting here will help.",
	})
}

// holding finds a dependency whose breaker keeps calls back until it returns, or has just let them go.
// Hardly any attempt fails meanwhile, since hardly any is made.
func (c *client) holding() *Trouble {
	for _, b := range c.breakers {
		m, found := c.worst(func(m method) uint64 {
			if m.breaker != b.Name || b.Holding < several && m.late()+m.Stuck == 0 {
				return 0
			}
			return 1 + m.Errors + m.late()
		})
		since := c.now.Sub(b.LastHeld)
		switch {
		case !found:
		case b.Holding > 0:
			t := &Trouble{Cause: Down, Summary: "is down", Evidence: m.evidence(), Remedy: "None, if it is restarting. Otherwise look at the dependency and the network to it."}
			if b.Keys > 1 {
				t.Cause, t.Summary = Shielding, "is down for some of its keys"
			}
			return t
		case since < window+time.Second && m.QueueWait > m.Latency && m.Admitting+m.Stuck == 0:
			evidence := fmt.Sprintf("Breaker %s let go of the calls that it had held %s ago. %s", b.Name, span(since), m.evidence())
			return &Trouble{Cause: Recovering, Summary: "is recovering", Evidence: evidence, Remedy: "None."}
		}
	}
	return nil
}

// slow finds a dependency that keeps calls waiting, whether or not any has failed yet.
func (c *client) slow() *Trouble {
	m, found := c.worst(method.harmedBySlowness)
	if !found {
		return nil
	}
	return m.unlessOver(m.slow(false))
}

// slow is told whether it is known already that nothing is answered.
func (m method) slow(silent bool) *Trouble {
	t := &Trouble{Cause: Slow, Summary: "is slow", Evidence: m.evidence(), Remedy: "Look at the dependency. A larger pool would only add load."}
	// Calls that are much older than the slow answers are not merely slow.
	left := m.Late != nil && m.keepsCalls() && (m.Late.Answered == 0 || m.Oldest > 2*m.Late.Wait+1 || m.queues() && !m.slowed())
	switch {
	case silent || m.silent() || m.Attempts > 0 && m.Attempts == m.Timeouts+m.Abandoned+m.Errors:
		t.Summary = "is not answering"
	case left || m.neverKnownToEnd():
		t.Summary = "is not answering some calls"
		t.Remedy = "Look for a bad replica, a bad route or a lock. A shorter timeout would free the callers, and a hedge would go round one sick host."
	case m.Timeouts+m.Overruns > 0:
		t.Remedy = "Look at the dependency. If it is only slower than its timeout allows for, raise that. A larger pool would only add load."
	case m.GaveUp > 0 && m.Late == nil && !m.slowed():
		t.Summary = "is too slow for some of its callers"
		t.Remedy = "Look at the dependency, and at the deadlines that its callers set."
	}
	return t
}

func (c *client) failing() *Trouble {
	m, found := c.worst(func(m method) uint64 { return m.notable(m.Errors + m.Timeouts) })
	if found {
		return &Trouble{
			Cause: Failing, Summary: "is failing some calls", Evidence: m.evidence(),
			Remedy: "Look for a bad replica or a bad route. A retry hides this for an idempotent method.",
		}
	}
	m, found = c.worst(func(m method) uint64 { return m.notable(m.OtherErrors) })
	_, held, open := c.openBreaker()
	if open {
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
