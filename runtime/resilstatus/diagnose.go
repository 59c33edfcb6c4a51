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
	TimeoutTooTight Cause = "timeout too tight"
	PoolTooSmall    Cause = "pool too small"
	RateLimited     Cause = "rate limited"
	Throttled       Cause = "throttled" // the dependency answers "too many"
	Failing         Cause = "failing"
	Recovering      Cause = "recovering"
	Shielding       Cause = "shielding others" // some keys, or calls of low priority, are refused for the sake of the rest
)

var worstFirst = []Cause{Down, Overloaded, IgnoringContext, Slow, HeldOpen, TimeoutTooTight, PoolTooSmall, RateLimited, Throttled, Failing, Recovering, Shielding}

// Trouble is the diagnosis of one client, in whole sentences.
type Trouble struct {
	Client   string `json:"client"`
	Cause    Cause  `json:"cause"`
	Summary  string `json:"summary"`
	Evidence string `json:"evidence"`
	Action   string `json:"action"` // what the policies are doing about it
	Remedy   string `json:"remedy"`
	Past     bool   `json:"past,omitempty"` // it is how things stood when the client was last called, some time ago
}

// Diagnose returns the clients that were in trouble in the last few seconds of s, the worst first.
// After them come those that were down when they were last called.
//
// It goes by what callers get: their failures, the time that they wait, and the calls that are still out.
func Diagnose(s resil.Snapshot) []Trouble {
	troubles, clients := []Trouble{}, clientsOf(s, lately)
	for _, c := range clients {
		// Causes come before what they lead to: a slow dependency also fills its pool.
		t := cmp.Or(
			c.heldOpen(), c.recovering(), c.panicking(), c.throttled(), c.timeoutTooTight(), c.ignoringContext(), c.overloaded(), c.unwell(), c.holding(), c.slow(),
			c.drained(s.Changes), c.poolFull(clients), c.rateLimited(), c.keysOpen(), c.failing(), c.unexplained(),
		)
		if t != nil {
			t.Client, t.Summary, t.Action = c.name, c.name+" "+t.Summary+".", c.action()
			troubles = append(troubles, *t)
		}
	}
	slices.SortStableFunc(troubles, func(a, b Trouble) int { return slices.Index(worstFirst, a.Cause) - slices.Index(worstFirst, b.Cause) })
	return append(troubles, downWhenLastCalled(s, clients)...)
}

// downWhenLastCalled judges the clients that are not among the active ones by their last calls.
func downWhenLastCalled(s resil.Snapshot, active []*client) (troubles []Trouble) {
	lastCalled := make(map[string]time.Time)
	for _, m := range s.Methods {
		if m.LastCalled.After(lastCalled[m.Client]) {
			lastCalled[m.Client] = m.LastCalled
		}
	}
	for _, c := range active {
		delete(lastCalled, c.name)
	}
	lastCalls := func(m resil.MethodSnapshot) *resil.Recent {
		last, idle := lastCalled[m.Client]
		if !idle || last.Sub(m.LastCalled) > window {
			return nil
		}
		return m.Earlier
	}
	for _, c := range clientsOf(s, lastCalls) {
		_, m, down := c.openBreaker()
		if !down {
			m, down = c.worst(method.unserved)
		}
		if down {
			troubles = append(troubles, Trouble{
				Client: c.name, Cause: Down, Past: true, Summary: c.name + " was down when last called.", Evidence: m.evidence(),
				Action: fmt.Sprintf("It has not been called for %s, so nothing newer is known.", span(s.Time.Sub(lastCalled[c.name]))),
				Remedy: "Look at the dependency, and at why the calls have stopped. The next call will show whether it is back.",
			})
		}
	}
	return troubles
}

// doubts describes the long waits that the snapshot can neither excuse nor condemn.
// It leaves out the clients that are known to be in trouble.
func doubts(s resil.Snapshot, troubles []Trouble) (sentences []string) {
	for _, c := range clientsOf(s, lately) {
		if slices.ContainsFunc(troubles, func(t Trouble) bool { return t.Client == c.name }) {
			continue
		}
		for _, m := range c.methods {
			// One call without a timeout, that has been out ever since, is how a subscription looks.
			suspect := !m.mayWait || m.sent() >= several && m.pilingUp()
			switch {
			case m.LateAfter == 0 && m.Oldest >= 2 && m.sent() > 0 && suspect:
				sentences = append(sentences, fmt.Sprintf("%s.%s Too few have been answered to tell whether that is usual.", c.name, m.callsOut()))
			case m.mayWaitForWork() && (m.Late != nil || m.Stuck > 0):
				sentences = append(sentences, fmt.Sprintf(
					"%s.%s waits far longer than usual. Its calls may wait by design, and they are not piling up, so it may be waiting for work.", c.name, m.name))
			}
		}
	}
	return sentences
}

// unexplained keeps the page from being green while callers suffer for a reason that nothing else names.
func (c *client) unexplained() *Trouble {
	const remedy = "Look at the dependency, and at the recent events below."
	m, found := c.worst(func(m method) uint64 { return notable(m.failed(), m.Calls) })
	// The failures may be spread over many methods, each of which is seldom called.
	if !found && notable(c.sum.Unanswered-c.sum.HungUp, c.sum.Calls) > 0 {
		m, found = c.worst(method.failed)
	}
	if found {
		return &Trouble{Cause: Failing, Summary: "is failing some calls", Evidence: m.evidence(), Remedy: remedy}
	}
	m, found = c.worst(method.late)
	if found {
		return &Trouble{Cause: Slow, Summary: "keeps its callers waiting", Evidence: m.evidence(), Remedy: remedy}
	}
	return nil
}
