//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestQueue(t *testing.T) {
	busy := func(t *testing.T, timeout resilimpl.Timeout) *rig {
		r := newRig(resilimpl.Policy{Timeout: timeout, Pool: &resilimpl.Pool{Size: 1, Queue: 1, Wait: time.Second}})
		var wg sync.WaitGroup
		wg.Go(func() { must(r.call(context.Background(), ignoring(time.Minute, succeeds))) })
		t.Cleanup(wg.Wait)
		synctest.Wait()
		return r
	}
	bubble(t, "a wait that runs out", func(t *testing.T) {
		r := busy(t, resilimpl.Timeout{})
		lasts(t, time.Second, func() { matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrPoolFull) })
		equal(t, "refused", r.pool().Refused, 1)
		equal(t, "waits", r.pool().QueueWait.Count, 1)
	})
	bubble(t, "a total that runs out first", func(t *testing.T) {
		r := busy(t, resilimpl.Timeout{Attempt: 100 * ms, Total: 300 * ms})
		lasts(t, 300*ms, func() { matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrPoolFull, resil.ErrTimeout) })
	})
	bubble(t, "a caller that leaves", func(t *testing.T) {
		r := busy(t, resilimpl.Timeout{})
		equal(t, "error", errOf(r.call(canceledIn(t, ms), succeeds)), context.Canceled)
		equal(t, "queued", r.pool().Queued, 0)
	})
}

type visitState int32

const (
	queued visitState = iota
	running
	refused
	gone
)

// visit is one call in the model of a pool, beside what really became of it.
type visit struct {
	key      int
	priority resil.Priority
	want     visitState
	got      atomic.Int32
	leave    func()
}

type poolModel struct {
	resilimpl.Pool
	visits []*visit
}

func (m *poolModel) in(state visitState, holds func(*visit) bool) (found []*visit) {
	for _, v := range m.visits {
		if v.want == state && (holds == nil || holds(v)) {
			found = append(found, v)
		}
	}
	return found
}

func (m *poolModel) arrive(v *visit) {
	sameKey := func(other *visit) bool { return other.key == v.key }
	normal := m.in(queued, func(other *visit) bool { return other.priority == resil.Normal })
	room := m.Size
	if v.priority == resil.Low {
		room -= m.Size * int(m.Reserve) / 100
	}
	switch {
	case m.Each > 0 && len(m.in(running, sameKey))+len(m.in(queued, sameKey)) >= m.Each:
		v.want = refused
	case len(m.in(running, nil)) < room:
		v.want = running
	case v.priority == resil.Low:
		v.want = refused
	case len(m.in(queued, nil)) < m.Queue:
	case v.priority == resil.Critical && len(normal) > 0:
		normal[len(normal)-1].want = refused
	default:
		v.want = refused
	}
	m.visits = append(m.visits, v)
}

func (m *poolModel) serve() {
	waiting := m.in(queued, nil)
	slices.SortStableFunc(waiting, func(a, b *visit) int { return int(b.priority - a.priority) })
	for _, v := range waiting {
		if len(m.in(running, nil)) < m.Size {
			v.want = running
		}
	}
}

func TestPoolAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := resilimpl.Pool{
			Size: rapid.IntRange(1, 5).Draw(t, "size"), Queue: rapid.IntRange(0, 3).Draw(t, "queue"), Wait: time.Hour,
			Reserve: resilimpl.Percent(rapid.IntRange(0, 100).Draw(t, "reserve")),
		}
		numbers.Each = rapid.IntRange(0, 1+numbers.Queue).Draw(t, "each")
		steps := rapid.SliceOfN(rapid.IntRange(0, 999), 30, 100).Draw(t, "steps")
		rapid.SyncTest(t, func(t *rapid.T) {
			r, model := newRig(resilimpl.Policy{Pool: &numbers}), &poolModel{Pool: numbers}
			everyone, leave := context.WithCancel(context.Background())
			var wg sync.WaitGroup
			defer wg.Wait()
			defer leave()
			for _, step := range steps {
				present := append(model.in(running, nil), model.in(queued, nil)...)
				switch kind, pick := step%10, step/10; {
				case kind == 9:
					model.Size = 1 + pick%5
					configure(r.reg, func(p *resilimpl.Policy) { p.Pool = new(model.Pool) })
				case kind < 6 || len(present) == 0:
					v := &visit{key: pick % 4, priority: resil.Priority(pick%3 - 1)}
					ctx, cancel := context.WithCancel(resil.WithPriority(everyone, v.priority))
					v.leave = cancel
					model.arrive(v)
					wg.Go(func() {
						err := resilimpl.Do(ctx, r.method.PoolKey(resilarg.KeyOf(v.key)), func(ctx context.Context) error {
							v.got.Store(int32(running))
							<-ctx.Done()
							return nil
						})
						v.got.Store(int32(map[bool]visitState{true: refused, false: gone}[errors.Is(err, resil.ErrPoolFull)]))
					})
				default:
					v := present[pick%len(present)]
					v.want = gone
					v.leave()
				}
				model.serve()
				synctest.Wait()
				for i, v := range model.visits {
					if got := visitState(v.got.Load()); got != v.want {
						t.Fatalf("call %d is in state %d, want %d", i, got, v.want)
					}
				}
			}
		})
	})
}

func TestLimit(t *testing.T) {
	paced := resilimpl.Policy{Timeout: within(time.Second), Limit: &resilimpl.Limit{Rate: 10, Per: time.Second, Burst: 1, Wait: 250 * ms}}
	bubble(t, "waits for a token that comes in time, and refuses the rest at once", func(t *testing.T) {
		r := newRig(paced)
		var wg sync.WaitGroup
		for _, wait := range []time.Duration{0, 100 * ms, 200 * ms} {
			wg.Go(func() { lasts(t, wait, func() { must(r.call(t.Context(), succeeds)) }) })
			synctest.Wait()
		}
		lasts(t, 0, func() { matches(t, errOf(r.call(t.Context(), succeeds)), resil.ErrRateLimited) })
		wg.Wait()
		lasts(t, 0, func() { matches(t, errOf(r.call(deadlineIn(t, 100*ms), succeeds)), resil.ErrRateLimited) })
	})
	bubble(t, "a caller that leaves gives its token back", func(t *testing.T) {
		r := newRig(paced)
		must(r.call(t.Context(), succeeds))
		equal(t, "error", errOf(r.call(canceledIn(t, 40*ms), succeeds)), context.Canceled)
		lasts(t, 60*ms, func() { must(r.call(t.Context(), succeeds)) })
	})
	bubble(t, "churning keys never refills another's bucket", func(t *testing.T) {
		r := newRig(resilimpl.Policy{Limit: &resilimpl.Limit{Rate: 1, Per: time.Minute, Keys: 10}})
		as := func(key int) error {
			return errOf(resilimpl.Call(t.Context(), r.method.LimitKey(resilarg.KeyOf(key)), r.counted(succeeds)))
		}
		for key := range 1000 {
			_ = as(key)
		}
		equal(t, "admitted: ten keys and one for the rest", r.calls.Load(), 11)
		matches(t, as(0), resil.ErrRateLimited)
		time.Sleep(time.Minute)
		for key := 2000; key < 2011; key++ {
			equal(t, "a new key, once the old are at rest", as(key), nil)
		}
		equal(t, "keys", r.reg.Snapshot().Limits[0].Keys, 10)
	})
}
