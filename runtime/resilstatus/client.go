package resilstatus

import (
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// client is what a snapshot says of one client's last few seconds.
type client struct {
	name    string
	now     time.Time
	methods []method // those called lately
	sum     resil.Recent

	breakers []resil.BreakerSnapshot
	pools    []resil.PoolSnapshot  // those that have refused calls, or kept them waiting
	limits   []resil.LimitSnapshot // likewise
}

// clientsOf returns the clients that have methods for which period returns something.
func clientsOf(s resil.Snapshot, period func(resil.MethodSnapshot) *resil.Recent) (clients []*client) {
	breakers := byName(s.Breakers, func(b resil.BreakerSnapshot) string { return b.Name })
	pools := byName(s.Pools, func(p resil.PoolSnapshot) string { return p.Name })
	limits := byName(s.Limits, func(l resil.LimitSnapshot) string { return l.Name })
	for _, described := range s.Methods {
		counts := period(described)
		if counts == nil {
			continue
		}
		if len(clients) == 0 || clients[len(clients)-1].name != described.Client {
			clients = append(clients, &client{name: described.Client, now: s.Time})
		}
		c, m := clients[len(clients)-1], methodOf(described, counts)
		b, hasBreaker := breakers[m.breaker]
		if hasBreaker && !slices.ContainsFunc(c.methods, func(o method) bool { return o.breaker == b.Name }) {
			c.breakers = append(c.breakers, b)
		}
		m.held = uint64(b.Holding)
		p, hasPool := pools[m.pool]
		l, hasLimit := limits[m.limit]
		m.adaptive = l.Adaptive
		// Calls wait for their token before they queue for a slot.
		inQueue := m.queues() && (p.Queued > 0 || !hasLimit && p.Queue > 0)
		if hasPool && (inQueue || m.PoolFull+m.QueueTimeouts > 0) {
			c.pools = append(c.pools, p)
		}
		if hasLimit && (m.queues() && !inQueue || m.RateLimited > 0) {
			c.limits = append(c.limits, l)
		}
		c.add(m)
	}
	return clients
}

func lately(m resil.MethodSnapshot) *resil.Recent { return m.Recent }

func byName[T any](all []T, name func(T) string) map[string]T {
	named := make(map[string]T, len(all))
	for _, item := range all {
		named[name(item)] = item
	}
	return named
}

func (c *client) add(m method) {
	c.methods = append(c.methods, m)
	c.sum.Calls += m.Calls
	c.sum.Unanswered += m.Unanswered
	c.sum.HungUp += m.HungUp
	c.sum.QueueTimeouts += m.QueueTimeouts
	c.sum.Fallbacks += m.Fallbacks
	c.sum.Stale += m.Stale
	c.sum.Retries += m.Retries
	c.sum.Open += m.Open
	c.sum.RateLimited += m.RateLimited
	c.sum.PoolFull += m.PoolFull
}

// worst returns the method for which count is highest, among those that it is above zero for.
func (c *client) worst(count func(method) uint64) (worst method, found bool) {
	for _, m := range c.methods {
		if n := count(m); n > 0 && (!found || n > count(worst)) {
			worst, found = m, true
		}
	}
	return worst, found
}

// openBreaker returns a breaker that finds the dependency unwell, and the method that shows why.
func (c *client) openBreaker() (resil.BreakerSnapshot, method, bool) {
	for _, b := range c.breakers {
		if b.State != resil.Open && b.OpenMethods == nil && (b.State == resil.Closed || b.Limit > 0) || b.Keys > 1 || b.Mode == resil.ModeOpen.String() {
			continue
		}
		m, found := c.worst(func(m method) uint64 {
			if m.breaker != b.Name || b.OpenMethods != nil && !slices.Contains(b.OpenMethods, c.name+"."+m.name) {
				return 0
			}
			// It may be open only for callers who are less patient than any that come.
			if m.Calls > 0 && m.Open+m.held+m.Errors+m.OtherErrors+m.Timeouts+m.Overruns+m.Abandoned == 0 {
				return 0
			}
			if m.LastIllness == "" {
				return 1
			}
			return 2 + m.Open + m.Errors + m.Timeouts
		})
		if found {
			return b, m, true
		}
	}
	return resil.BreakerSnapshot{}, method{}, false
}
