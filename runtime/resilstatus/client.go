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
	pools    []resil.PoolSnapshot
	limits   []resil.LimitSnapshot
}

type method struct {
	resil.Recent
	name                 string
	timeout              resil.Seconds
	breaker, limit, pool string
}

// clientsOf returns the clients that have been called lately.
func clientsOf(s resil.Snapshot) (clients []*client) {
	breakers := byName(s.Breakers, func(b resil.BreakerSnapshot) string { return b.Name })
	pools := byName(s.Pools, func(p resil.PoolSnapshot) string { return p.Name })
	limits := byName(s.Limits, func(l resil.LimitSnapshot) string { return l.Name })
	for _, m := range s.Methods {
		if m.Recent == nil {
			continue
		}
		if len(clients) == 0 || clients[len(clients)-1].name != m.Client {
			clients = append(clients, &client{name: m.Client, now: s.Time})
		}
		c := clients[len(clients)-1]
		if b, ok := breakers[m.Breaker]; ok && !slices.ContainsFunc(c.methods, func(o method) bool { return o.breaker == b.Name }) {
			c.breakers = append(c.breakers, b)
		}
		if p, ok := pools[m.Pool]; ok && m.Recent.PoolFull+m.Recent.QueueTimeouts > 0 {
			c.pools = append(c.pools, p)
		}
		if l, ok := limits[m.Limit]; ok && m.Recent.RateLimited > 0 {
			c.limits = append(c.limits, l)
		}
		c.add(method{*m.Recent, m.Method, m.Timeout, m.Breaker, m.Limit, m.Pool})
	}
	return clients
}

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

// notable returns n if it is at least a tenth of m's attempts and more than a
// lone mishap among successes, and otherwise zero.
func (m method) notable(n uint64) uint64 {
	if n*10 >= m.Attempts && (n > 1 || n == m.Attempts) {
		return n
	}
	return 0
}

// slowed reports whether m's attempts take several times as long as usual.
func (m method) slowed() bool {
	return m.UsualLatency > 0 && m.Latency > 3*m.UsualLatency
}

// silent reports whether calls have been out for far longer than usual, with no answer to any.
// It is not known of those that may be waiting for a token, or pausing before a retry.
func (m method) silent() bool {
	return m.timeout > 0 && m.limit == "" && m.Errors == 0 && m.Silence >= max(1, 10*m.UsualLatency) && (m.UsualLatency > 0 || m.Silence > m.timeout/4)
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
