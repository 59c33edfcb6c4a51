package resilstatus

import (
	"fmt"
	"slices"

	"github.com/resilgen/resilgen/runtime/resil"
)

// This file finds the causes that lie in the client's own policies.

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

func (c *client) timeoutTooTight() *Trouble {
	m, found := c.worst(method.tooTight)
	if !found {
		return nil
	}
	closeness := fmt.Sprintf("%s came close to it.", plural(m.NearTimeout, "answer"))
	if m.UsualLatency > m.timeout/2 {
		closeness = fmt.Sprintf("A call usually takes %s.", span(m.UsualLatency.Duration()))
	}
	return &Trouble{
		Cause: TimeoutTooTight, Summary: "has a timeout that is too tight",
		Evidence: fmt.Sprintf("Of the last %s of %s, %d took longer than its timeout of %s. %s",
			plural(m.Attempts, "attempt"), m.name, m.Timeouts+m.Overruns, span(m.timeout.Duration()), closeness),
		Remedy: "Raise the timeout, or give it mode=observe for a while. resilgen tune then works it out.",
	}
}

// drained finds a queue that has emptied since its pool or limit was changed. The long waits that
// have ended meanwhile began under the earlier settings.
func (c *client) drained(changes []resil.Change) *Trouble {
	stillHarms := func(m method) bool {
		return m.queues() && m.Admitting > 0 || m.PoolFull+m.RateLimited+m.QueueTimeouts > 0
	}
	if slices.ContainsFunc(c.methods, stillHarms) {
		return nil
	}
	for _, change := range slices.Backward(changes) {
		queuedThere := func(m method) bool {
			return m.queues() && (change.Name == "pool "+m.pool || change.Name == "limit "+m.limit)
		}
		ago := c.now.Sub(change.Time)
		if ago < 3*window && slices.ContainsFunc(c.methods, queuedThere) {
			return &Trouble{
				Cause: Recovering, Summary: "is recovering", Remedy: "None.",
				Evidence: fmt.Sprintf("The %s was changed %s ago, and no call is waiting for it now.", change.Name, span(ago)),
			}
		}
	}
	return nil
}

// poolFull is given all the clients, since they may share the pool.
func (c *client) poolFull(all []*client) *Trouble {
	if c.pools == nil {
		return nil
	}
	p := c.pools[0]
	m, _ := c.worst(func(m method) uint64 {
		if m.pool != p.Name {
			return 0
		}
		return 1 + m.PoolFull + m.QueueTimeouts + m.Admitting + m.late()
	})
	var harm string
	switch {
	case c.sum.QueueTimeouts > c.sum.PoolFull:
		harm = fmt.Sprintf("Pool %s kept %s waiting until their time ran out", p.Name, plural(c.sum.QueueTimeouts, "call"))
	case c.sum.PoolFull > 0:
		harm = fmt.Sprintf("Pool %s refused %s", p.Name, plural(c.sum.PoolFull, "attempt"))
	default:
		harm = fmt.Sprintf("Calls queue for pool %s", p.Name)
	}
	queue := ""
	if m.queues() {
		queue = " Its queue has " + m.waiting() + "."
	}

	ended, hog := usersOf(p.Name, c, all)
	switch {
	case hog != nil:
		return &Trouble{
			Cause: PoolTooSmall, Summary: "is crowded out of its pool", Remedy: "Give the two clients a pool each.",
			Evidence: fmt.Sprintf("%s, because %s is slow and holds its slots.%s", harm, hog.name, queue),
		}
	case p.PeakInFlight < p.Limit && ended > 0:
		return &Trouble{
			Cause: Shielding, Summary: "is refusing some calls to keep room for others", Remedy: "None, unless each= or reserve= is too tight.",
			Evidence: harm + " with room left: a key is at its share, or calls of low priority have met the reserve." + queue,
		}
	case ended == 0:
		t := m.slow(true)
		t.Evidence = fmt.Sprintf("%s, and none of the %d calls in it has returned.%s", harm, p.InFlight, queue)
		return t
	case m.UsualLatency == 0:
		return &Trouble{
			Cause: PoolTooSmall, Summary: "has filled its pool",
			Evidence: fmt.Sprintf("%s, at its size of %d.%s %s takes %s, and %s.", harm, p.Size, queue, m.name, span(m.Latency.Duration()), m.usually()),
			Remedy:   "If that latency is normal, raise the pool's size. If it is not, look at the dependency: a larger pool would only add load.",
		}
	}
	return &Trouble{
		Cause: PoolTooSmall, Summary: "has a pool that is too small",
		Evidence: fmt.Sprintf("%s, at its size of %d, while latency is as usual%s.%s", harm, p.Size, aside(m.Latency), queue),
		Remedy:   "Raise the pool's size. resilgen tune works it out.",
	}
}

// usersOf returns the number of attempts that have lately left a pool, and a client besides c that is slow to leave it.
func usersOf(pool string, c *client, all []*client) (ended uint64, hog *client) {
	for _, user := range all {
		for _, m := range user.methods {
			if m.pool != pool {
				continue
			}
			ended += m.Attempts
			if user != c && (m.slowed() || m.silent() || m.keepsCalls() || m.notable(m.Timeouts) > 0 || m.Attempts == 0 && m.sent() > 0 && m.Silence >= 1) {
				hog = user
			}
		}
	}
	return ended, hog
}

func (c *client) rateLimited() *Trouble {
	if c.limits == nil {
		return nil
	}
	l := c.limits[0]
	t := &Trouble{Cause: RateLimited, Summary: "is rate limited", Remedy: "Raise the limit if the dependency allows that, or let calls wait for it with wait=."}
	limit := fmt.Sprintf("Limit %s, of %s a second,", l.Name, number(l.PerSecond))
	if l.Adaptive {
		limit = fmt.Sprintf("Limit %s, which has found a quota of %s a second,", l.Name, number(l.PerSecond))
	}
	t.Evidence = fmt.Sprintf("%s refused %s.", limit, plural(c.sum.RateLimited, "attempt"))
	m, waits := c.worst(func(m method) uint64 {
		if m.limit != l.Name || !m.queues() {
			return 0
		}
		return 1 + m.Admitting
	})
	if waits {
		t.Remedy = "None, if the calls can wait. Otherwise raise the limit, if the dependency allows that."
		if c.sum.RateLimited == 0 {
			t.Evidence = limit + " paces the calls."
		}
		t.Evidence += " It has " + m.waiting() + "."
	}
	switch {
	case l.Degraded:
		t.Evidence += " Its store cannot be reached, so this process keeps to its own share."
		t.Remedy = "Bring the limit's store back."
	case l.Adaptive:
		t.Remedy = "None, if the calls can wait. Otherwise ask for a larger quota, or send fewer calls."
	}
	return t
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
