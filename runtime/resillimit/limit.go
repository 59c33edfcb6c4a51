// Package resillimit links the rate limit into a program. Generated code calls
// it for a client that declares one, and nobody else needs to.
package resillimit

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/event"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/limit"
	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Link lets client's methods have limits.
func Link(client *resilimpl.Declaration) {
	client.NewLimit = func(r *state.Registry, unit *state.Limit) state.Gate[policy.Limit] {
		if store := r.SharedLimits[unit.Name]; store != nil {
			s := &shared{registry: r, name: unit.Name, store: store}
			s.Configure(unit.Settings)
			return s
		}
		return local{limit.New(config(unit.Settings), func() { r.WarnKeysShare("limit", unit.Name) })}
	}
}

// maxWait returns how long an attempt may wait for its token. One that comes at a deadline comes too late.
func maxWait(e state.Entry) time.Duration {
	if deadline, ok := e.Caller.Deadline(); ok {
		e.MaxWait = min(e.MaxWait, deadline.Sub(e.Now))
	}
	return max(0, min(e.Plan.Limit.Wait, e.MaxWait-1))
}

// local is a limit whose tokens are in this process.
type local struct{ buckets *limit.Limit }

func config(l policy.Limit) limit.Config {
	return limit.Config{PerSecond: l.PerSecond(), Burst: l.Capacity(), Keys: l.Keys}
}

func (l local) Configure(settings policy.Limit) { l.buckets.Configure(config(settings), time.Now()) }

func (l local) Enter(e state.Entry) (t state.Ticket, waited bool) {
	taken, waited := l.buckets.Take(e.Caller, e.Key, e.Now, maxWait(e))
	if taken.Granted() {
		t.Issuer = token{taken}
	}
	return t, waited
}

func (l local) Usage(time.Time) (u state.Usage) {
	u.Keys, u.KeyOverflows = l.buckets.Keys()
	return u
}

type token struct{ limit.Token }

func (t token) Release(health.Claim, health.Report) { t.Refund(time.Now()) }

// shared is a limit whose tokens the fleet keeps in a store.
type shared struct {
	registry *state.Registry
	name     string
	store    state.SharedBucket
	settings atomic.Pointer[policy.Limit]
	degraded atomic.Bool
	changing sync.Mutex // orders the changes to degraded
}

func (s *shared) Configure(settings policy.Limit)     { s.settings.Store(&settings) }
func (s *shared) Release(health.Claim, health.Report) { s.store.Refund(*s.settings.Load()) }
func (s *shared) Usage(time.Time) state.Usage {
	return state.Usage{Shared: true, Degraded: s.degraded.Load()}
}

// Enter has always waited, if only for the store.
func (s *shared) Enter(e state.Entry) (t state.Ticket, waited bool) {
	delay, granted, degraded := s.store.Reserve(e.Caller, *s.settings.Load(), maxWait(e))
	if s.degraded.Load() != degraded {
		s.setDegraded(degraded)
	}
	if granted {
		t.Issuer = s
		_ = state.Sleep(e.Caller, delay) // the call notices that its caller has left, and gives the token back
	}
	return t, true
}

func (s *shared) setDegraded(degraded bool) {
	defer s.registry.Flush()
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.degraded.Swap(degraded) == degraded {
		return
	}
	change := event.Event{Kind: event.LimitChanged, Name: s.name, From: "local", To: "shared"}
	if degraded {
		change.From, change.To = change.To, change.From
	}
	s.registry.Announce(change)
}
