//go:build go1.26

package resilredis_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

// The script itself is tested on a real server, in examples/fleet.

// generousRedis grants every token, after a latency for which it ignores the context.
type generousRedis struct {
	redis.Scripter
	latency atomic.Int64
	down    atomic.Bool
	draws   atomic.Int64
}

func (r *generousRedis) ScriptLoad(context.Context, string) *redis.StringCmd {
	return redis.NewStringResult("", nil)
}

func (r *generousRedis) EvalSha(context.Context, string, []string, ...any) *redis.Cmd {
	r.draws.Add(1)
	time.Sleep(time.Duration(r.latency.Load()))
	if r.down.Load() {
		return redis.NewCmdResult(nil, errors.New("connection refused"))
	}
	return redis.NewCmdResult(int64(0), nil)
}

// fleetMember is a process with a quarter of a limit of 100/s.
type fleetMember struct {
	redis  generousRedis
	fleet  *resilredis.Fleet
	reg    *resil.Registry
	method resilimpl.Method
	log    strings.Builder

	mu      sync.Mutex
	changes []string
}

func newFleetMember(t *testing.T, listed string, wait time.Duration) *fleetMember {
	t.Helper()
	m := new(fleetMember)
	var err error
	m.fleet, err = resilredis.NewFleet(&m.redis, resilredis.FleetConfig{Limits: []string{listed}, Share: 25})
	if err != nil {
		t.Fatal(err)
	}
	m.reg = resil.NewRegistry(m.fleet.Option(), resil.WithLogger(slog.New(slog.NewTextHandler(&m.log, nil))),
		resil.WithObserver(func(_ context.Context, e resil.Event) {
			if e.Kind == resil.LimitChanged {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.changes = append(m.changes, e.To)
			}
		}))
	method, err := resilimpl.Register(m.reg, "maps", func(method *resilimpl.Method, d *resilimpl.Declaration) {
		*method = d.Method("Find", resilimpl.Policy{Limit: &resilimpl.Limit{Name: "quota", Rate: 100, Per: time.Second, Wait: wait}})
	})
	if err != nil {
		t.Fatal(err)
	}
	m.method = *method
	t.Cleanup(func() { time.Sleep(time.Minute) }) // lets round trips end
	return m
}

func (m *fleetMember) call(ctx context.Context) error {
	return resilimpl.Do(ctx, m.method, func(context.Context) error { return nil })
}

// offer calls for a while, with pauses of a millisecond. It returns the calls admitted, and the time spent in all calls.
func (m *fleetMember) offer(ctx context.Context, length time.Duration) (admitted int, spent time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(time.Millisecond) {
		start := time.Now()
		if m.call(ctx) == nil {
			admitted++
		}
		spent += time.Since(start)
	}
	return admitted, spent
}

func TestFleetFallsBackAndReturns(t *testing.T) {
	for name, c := range map[string]struct {
		down           bool
		latency, spent time.Duration
	}{
		"down": {down: true},
		"slow": {latency: 200 * time.Millisecond, spent: resilredis.DefaultTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newFleetMember(t, "quota", 0)
				m.redis.down.Store(c.down)
				m.redis.latency.Store(int64(c.latency))
				admitted, spent := m.offer(t.Context(), 4*time.Second)
				if admitted < 97 || admitted > 100 {
					t.Errorf("%d calls in 4s, want 25 a second and no burst", admitted)
				}
				if draws := m.redis.draws.Load(); spent != c.spent || draws > 5 {
					t.Errorf("calls waited %v in all and Redis was asked %d times, want %v and once a second", spent, draws, c.spent)
				}
				if !m.reg.Snapshot().Limits[0].Degraded {
					t.Error("the snapshot does not show the limit as degraded")
				}
				if changes := m.reg.Snapshot().Changes; len(changes) != 1 || !strings.HasPrefix(changes[0].Reason, "Redis did not answer: ") {
					t.Errorf("the changes are %+v, want one that gives the cause", changes)
				}

				m.redis.down.Store(false)
				m.redis.latency.Store(0)
				m.offer(t.Context(), 2*time.Second)
				if admitted, _ := m.offer(t.Context(), time.Second); admitted != 1000 {
					t.Errorf("%d calls admitted, want all that Redis grants", admitted)
				}
				if want := []string{"local", "shared"}; !slices.Equal(m.changes, want) {
					t.Errorf("the changes are %v, want %v", m.changes, want)
				}
			})
		})
	}
}

func TestFleetWaitsForALocalToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFleetMember(t, "quota", time.Second)
		m.redis.down.Store(true)
		start := time.Now()
		if err := m.call(t.Context()); err != nil || time.Since(start) != 40*time.Millisecond {
			t.Errorf("got %v after %v, want a token after 40ms", err, time.Since(start))
		}
		if !strings.Contains(m.log.String(), "connection refused") {
			t.Errorf("the log does not give the cause:\n%s", &m.log)
		}
	})
}

func TestFleetJudgesRedisAndNotTheCaller(t *testing.T) {
	for latency, wantDegraded := range map[time.Duration]bool{10 * time.Millisecond: false, 10 * time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			m := newFleetMember(t, "quota", 0)
			m.redis.latency.Store(int64(latency))
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			start := time.Now()
			if err := m.call(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Millisecond {
				t.Errorf("got %v after %v, want the caller's own deadline", err, time.Since(start))
			}
			time.Sleep(500 * time.Millisecond)
			if err := m.call(t.Context()); err != nil || m.reg.Snapshot().Limits[0].Degraded != wantDegraded {
				t.Errorf("with a latency of %v: got %v, want degraded to be %v", latency, err, wantDegraded)
			}
		})
	}
}

func TestFleetNoticesAnUnknownName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFleetMember(t, "qouta", 0)
		if err := m.fleet.Verify(m.reg); err == nil || !strings.Contains(err.Error(), `"qouta"; those declared are: quota`) {
			t.Errorf("Verify returned %v", err)
		}
		m.offer(t.Context(), 10*time.Millisecond)
		if strings.Count(m.log.String(), "qouta") != 1 {
			t.Errorf("want one warning:\n%s", &m.log)
		}

		right := newFleetMember(t, "quota", 0)
		right.offer(t.Context(), 10*time.Millisecond)
		if err := right.fleet.Verify(right.reg); err != nil || right.log.Len() > 0 {
			t.Errorf("with the right name, got %v and the log %q", err, &right.log)
		}
		if err := right.fleet.Verify(m.reg); err == nil || !strings.Contains(err.Error(), "pass the fleet's Option") {
			t.Errorf("for a registry without the option, Verify returned %v", err)
		}
	})
}

func TestNewFleetRefuses(t *testing.T) {
	plain := redis.NewClient(&redis.Options{}) // never connects
	defer plain.Close()
	limits := []string{"quota"}
	for _, c := range []struct {
		client redis.Scripter
		config resilredis.FleetConfig
		want   string
	}{
		{nil, resilredis.FleetConfig{Limits: limits, Share: 50}, "client is nil"},
		{plain, resilredis.FleetConfig{Limits: limits, Share: 50}, "ContextTimeoutEnabled"},
		{new(generousRedis), resilredis.FleetConfig{Share: 50}, "Limits is"},
		{new(generousRedis), resilredis.FleetConfig{Limits: limits}, "Share is 0"},
		{new(generousRedis), resilredis.FleetConfig{Limits: limits, Share: 101}, "Share is 101"},
		{new(generousRedis), resilredis.FleetConfig{Limits: limits, Share: resilimpl.Percent(math.NaN())}, "Share is NaN"},
		{new(generousRedis), resilredis.FleetConfig{Limits: limits, Share: 50, Timeout: -1}, "Timeout is"},
	} {
		if _, err := resilredis.NewFleet(c.client, c.config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}
