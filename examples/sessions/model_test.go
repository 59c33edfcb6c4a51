package sessions

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

var seeds = flag.Int("seeds", 8, "the number of seeds in TestModel")

const declaredAge = time.Minute

// pooledContext is a web framework's, which serves another user once the handler has returned.
type pooledContext struct {
	context.Context
	user string // without a lock, so that the race detector sees a late read too
}

func (c *pooledContext) Value(key any) any {
	if key == (userKey{}) {
		return c.user
	}
	return c.Context.Value(key)
}

// model sends calls through two wrappers of one server, and checks each against the server's history.
type model struct {
	*testing.T
	server   *server
	wrappers [2]Store
	written  map[record]int // the latest version from a write that has returned; under the server's lock

	stale atomic.Int64
}

// TestModel runs random reads, writes, faults, outages, hang-ups and steps of the clock.
func TestModel(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runModel(t, seed) })
		})
	}
}

func runModel(t *testing.T, seed uint64) {
	random, reg := rand.New(rand.NewPCG(seed, 0)), resil.NewRegistry()
	m := &model{T: t, written: make(map[record]int), server: &server{random: rand.New(rand.NewPCG(seed, 1)), history: make(map[record][]version)}}
	for i := range m.wrappers {
		var err error
		m.wrappers[i], err = NewResilientStore(reg, m.server, resil.Shared())
		if err != nil {
			t.Fatal(err)
		}
	}
	var callers sync.WaitGroup
	for range 12000 {
		r := record{[]string{"ann", "bob", "eve"}[random.IntN(3)], []string{"a", "b"}[random.IntN(2)]}
		store := m.wrappers[random.IntN(8)/7]
		// Most callers have a deadline, some are patient, and some hang up early.
		patience := []time.Duration{300 * time.Millisecond, time.Second, time.Hour, time.Duration(1+random.IntN(20)) * time.Millisecond}[random.IntN(4)]
		switch step := random.IntN(1000); {
		case step < 3:
			m.locked(func(s *server) { s.down, s.lastDown = step == 0, time.Now() })
		case step < 8:
			time.Sleep(time.Duration(1+random.IntN(40)) * time.Second)
		case step < 18:
			m.locked(func(s *server) { s.add(r, step%4 == 0) }) // by another process
		case step < 38:
			callers.Go(func() { m.write(store, r, patience, step) })
		default:
			callers.Go(func() { m.read(store, r, patience) })
		}
		time.Sleep(time.Duration(1 + random.IntN(int(4*time.Millisecond))))
	}
	callers.Wait()
	if joined := reg.Snapshot().Methods[1].Coalesced; m.stale.Load() == 0 || joined == 0 {
		t.Errorf("%d stale answers and %d calls that joined another test too little", m.stale.Load(), joined)
	}
}

func (m *model) locked(do func(*server)) {
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	do(m.server)
}

// as makes a call as a user, and then gives its context to somebody else.
func (m *model) as(user string, patience time.Duration, call func(context.Context)) *witness {
	seen := new(witness)
	ctx, cancel := context.WithTimeout(context.WithValue(m.Context(), witnessKey{}, seen), patience)
	defer cancel()
	pooled := &pooledContext{ctx, user}
	call(pooled)
	pooled.user = "the next user"
	return seen
}

func (m *model) write(store Store, r record, patience time.Duration, choice int) {
	seen := m.as(r.user, patience, func(ctx context.Context) {
		// Whatever a write says, the witness knows whether it was done.
		switch choice % 5 {
		case 0:
			_ = store.Delete(ctx, r.id)
		case 1:
			_ = store.Renew(ctx, "another", r.id)
		case 2:
			_ = store.SignOut(ctx, "another", []Session{{ID: r.id}})
		default:
			_ = store.Save(ctx, &Session{ID: r.id})
		}
	})
	m.locked(func(*server) { m.written[r] = max(m.written[r], seen.wrote) })
}

func (m *model) read(store Store, r record, patience time.Duration) {
	began := time.Now()
	var least int
	m.locked(func(*server) { least = m.written[r] })
	var got *Session
	var err error
	seen := m.as(r.user, patience, func(ctx context.Context) {
		ctx, stale := resil.WatchStale(ctx)
		got, err = store.Get(ctx, r.id)
		if _, ok := stale(); ok {
			m.stale.Add(1)
		}
	})

	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	versions := append([]version{{deleted: true}}, m.server.history[r]...)
	// A version may be the answer if no write through a wrapper had replaced it, and it was true within the declared age.
	mayAnswer := func(n int) bool {
		return n >= least && (n == len(versions)-1 || time.Since(versions[n+1].from) <= declaredAge)
	}
	switch {
	case err == nil:
		if got.User != r.user || got.ID != r.id || !slices.Equal(got.Roles, []string{"admin"}) || !mayAnswer(got.Version) {
			m.Errorf("%v got %+v, after writing version %d of %v", r, got, least, versions)
		}
		got.Roles[0] = "scribbled on"
	case errors.Is(err, ErrNotFound):
		for n, v := range versions {
			if v.deleted && mayAnswer(n) {
				return
			}
		}
		m.Errorf("%v got not found, after writing version %d of %v", r, least, versions)
	case !seen.metFault && patience > mostLatency && !m.server.down && m.server.lastDown.Before(began):
		m.Errorf("%v failed after %v of %v, with %v, although it met no fault", r, time.Since(began), patience, err)
	}
}
