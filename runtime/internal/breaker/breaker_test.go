package breaker

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// bench is a breaker with a clock.
type bench struct {
	*Breaker
	recorder
	t    *testing.T
	now  time.Time
	key  uint64
	lane int

	ctx     context.Context
	scarce  bool
	timeout time.Duration
	pause   time.Duration // of the latest refusal
}

// seedJitter makes the probes repeatable. By chance, a burst of calls could otherwise take one more than a test expects.
func seedJitter(t *testing.T) {
	jitter = rand.New(rand.NewPCG(1, 2)).Float64
	t.Cleanup(func() { jitter = rand.Float64 })
}

func newBench(t *testing.T, config policy.Breaker) *bench {
	seedJitter(t)
	b := &bench{t: t, now: epoch, timeout: 10 * time.Second}
	b.Breaker = New(config, &b.recorder)
	return b
}

func (b *bench) wait(d time.Duration) { b.now = b.now.Add(d) }

func (b *bench) admit() (p Permit, ok bool) {
	r := &Request{Key: b.key, Lane: b.lane, Allowed: b.timeout, WaitsByDesign: b.timeout == 0, Scarce: b.scarce}
	ctx := cmp.Or(b.ctx, b.t.Context())
	d := b.Admit(ctx, r, b.now, &p)
	if d.Admitted {
		p.Started(ctx, r, b.now)
	}
	b.pause = d.Pause
	return p, d.Admitted
}

// call makes one attempt, and reports whether it was admitted.
func (b *bench) call(verdict health.Verdict, took time.Duration) bool {
	p, ok := b.admit()
	if ok {
		p.Report(health.Report{Verdict: verdict, Took: took})
	}
	b.wait(took)
	return ok
}

// send makes n attempts of 20ms one after the other, and returns how many were admitted.
func (b *bench) send(n int, verdict health.Verdict) (admitted int) {
	for range n {
		admitted += int(one(b.call(verdict, 20*time.Millisecond)))
	}
	return admitted
}

// burst admits up to n attempts at once.
func (b *bench) burst(n int) (permits []Permit) {
	for range n {
		if p, ok := b.admit(); ok {
			permits = append(permits, p)
		}
	}
	return permits
}

func (b *bench) want(state State) Snapshot {
	b.t.Helper()
	s := b.Snapshot(b.now)
	if s.State != state {
		b.t.Fatalf("the breaker is %v, want %v", s.State, state)
	}
	return s
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

var touchy = policy.Breaker{Failures: 50, Min: 4, Window: time.Minute, Cooldown: 30 * time.Second, Probes: 2, Close: 100}

func TestAutomaticOpensAndCloses(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(failuresToOpen-1, health.Unwell)
	b.want(Closed)
	b.send(1, health.Unwell)
	s := b.want(Open)
	equal(t, "since", s.Since, b.now)
	equal(t, "flushed", b.flushed, 1)
	equal(t, "failure rate", s.FailureRate, 1)

	equal(t, "admitted at once", len(b.burst(2)), 0)
	b.now = s.NextProbe
	probes := b.burst(3)
	equal(t, "probes", len(probes), 1)
	probes[0].Report(health.Report{})
	equal(t, "admitted once the probe is given back", b.send(200, health.Failed), 200)
	equal(t, "openings", b.want(Closed).Openings, 1)
	equal(t, "changes", slices.Equal(b.changes, []string{"closed>open", "open>closed"}), true)
}

func TestAutomaticComesBackFromAQueueUnderALimit(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	b.call(health.Healthy, 900*time.Millisecond)
	b.timeout = time.Second
	for range failuresToOpen / timeoutWeight {
		b.call(health.TimedOut, time.Second)
	}
	b.now = b.want(Open).NextProbe
	for !b.call(health.Healthy, 20*time.Millisecond) {
		b.want(Open)
	}
	atMost(t, "limit", b.want(HalfOpen).Limit, 1)
	equal(t, "admitted of a stampede", len(b.burst(50)), 1)
	b.wait(drainPause)
	equal(t, "admitted beside an attempt that hangs", len(b.burst(50)), 1)
	b.wait(congestion.CalmTime)
	b.want(Closed)
}

// A pause that lets a queue drain must not leave every probe to the caller who floods the breaker.
func TestAFloodEarnsMoreProbes(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	b.call(health.Healthy, 900*time.Millisecond)
	b.timeout = time.Second
	for range failuresToOpen / timeoutWeight {
		b.call(health.TimedOut, time.Second)
	}
	b.want(Open)
	equal(t, "probes in a surge of three times a second's traffic", len(b.burst(45)), 0)
	atLeast(t, "probes in a flood", float64(len(b.burst(3000))), 10)
}

// hang starts 50 attempts a second that never end, and returns how many were admitted.
func (b *bench) hang(d time.Duration) (admitted int) {
	for end := b.now.Add(d); b.now.Before(end); b.wait(20 * time.Millisecond) {
		admitted += len(b.burst(1))
	}
	return admitted
}

// Nothing here ever returns, as with a client that ignores its context.
func TestAnOverdueAttemptHasFailed(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	equal(t, "admitted within the timeout", b.hang(10*time.Second), 500)
	b.want(Closed)
	atMost(t, "admitted in the next second", float64(b.hang(time.Second)), 20)
	b.want(Open)
	equal(t, "reason", b.reason, "no answer for 10.2s, where one usually comes every 20ms: 7 attempts failed, 7 of them by timing out")

	b.hang(20 * time.Second)
	b.wait(20 * time.Second)
	atMost(t, "admitted of 450 after a lull", float64(b.hang(9*time.Second)), 25)
}

func TestProbesDoNotTakeEveryConnection(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	b.scarce = true
	b.hang(11 * time.Second)
	atMost(t, "admitted in three timeouts", float64(b.hang(30*time.Second)), 3)
	b.want(Open)
}

// hangUp starts 50 attempts a second, whose callers leave after a time although the attempts never return.
func (b *bench) hangUp(d, after time.Duration) (admitted int) {
	var leave []context.CancelFunc
	for end := b.now.Add(d); b.now.Before(end); b.wait(20 * time.Millisecond) {
		ctx, cancel := context.WithCancel(b.t.Context())
		b.ctx, leave = ctx, append(leave, cancel)
		if len(leave) > int(after/(20*time.Millisecond)) {
			leave[0]()
			leave = leave[1:]
		}
		admitted += len(b.burst(1))
	}
	for _, cancel := range leave {
		cancel()
	}
	b.ctx = nil
	return admitted
}

func TestCallersWhoHangUp(t *testing.T) {
	t.Run("speak for all who show no deadline, and for nobody else", func(t *testing.T) {
		b := newBench(t, policy.Breaker{})
		b.send(100, health.Healthy)
		atMost(t, "admitted of 450", float64(b.hangUp(9*time.Second, 2*time.Second)), 160)
		b.hangUp(20*time.Second, 2*time.Second+60*time.Millisecond)
		equal(t, "openings, although the times differ a little", b.want(Open).Openings, 1)
		b.ctx = simulated{t.Context(), b.now.Add(5 * time.Second), true}
		equal(t, "admitted with a deadline", len(b.burst(50)), 50)
	})
	t.Run("do not while another waits longer", func(t *testing.T) {
		b := newBench(t, policy.Breaker{})
		b.send(100, health.Healthy)
		b.burst(1)
		equal(t, "admitted", b.hangUp(9*time.Second, 2*time.Second), 450)
	})
	t.Run("do not if they were in a hurry", func(t *testing.T) {
		b := newBench(t, policy.Breaker{})
		b.send(100, health.Healthy)
		equal(t, "admitted", b.hangUp(9*time.Second, 500*time.Millisecond), 450)
	})
}

func TestHastyCallersSpeakOnlyForThemselves(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	b.timeout = 50 * time.Millisecond
	b.hang(5 * time.Second)
	b.want(Open)
	atMost(t, "admitted of the hasty", float64(len(b.burst(20))), 1)
	b.timeout = 60 * time.Millisecond
	equal(t, "admitted of those who allow more", len(b.burst(20)), 20)
}

func TestLessThanTheUsualTimeIsNoEvidence(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	b.timeout = 10 * time.Millisecond
	equal(t, "admitted", b.hang(5*time.Second), 250)
}

// A paused process finds all its calls overdue at once, although their answers are waiting to be read.
func TestOneMomentOfTimeoutsIsNoOutage(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	b.timeout = time.Second
	b.hang(900 * time.Millisecond)
	b.wait(4 * time.Second)
	equal(t, "admitted", len(b.burst(200)), 200)
}

func TestAutomaticLeavesWaitingByDesignAlone(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.timeout = 0
	b.send(100, health.Healthy)
	equal(t, "admitted", b.hang(10*time.Second), 500)
	for _, p := range b.burst(50) {
		p.Report(health.Report{Abandoned: true, Took: time.Minute})
	}
	b.want(Closed)
}

func TestOpenStreamsAreNoHang(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	for _, p := range b.burst(100) {
		p.Opened()
	}
	b.wait(time.Minute)
	equal(t, "admitted", len(b.burst(10)), 10)
}

// A job walks 10,000 items, of which a run of neighbours is bad.
func TestALoopDoesNotBurnThroughItsWork(t *testing.T) {
	for name, c := range map[string]struct {
		bad     int
		failure health.Report
	}{
		"errors":   {30, health.Report{Verdict: health.Unwell, Took: 20 * time.Millisecond}},
		"timeouts": {30, health.Report{Verdict: health.TimedOut, Took: 10 * time.Second}},
	} {
		b, done := newBench(t, policy.Breaker{}), 0
		for item := range 10_000 {
			r := health.Report{Verdict: health.Healthy, Took: 20 * time.Millisecond}
			if item >= 500 && item < 500+c.bad {
				r = c.failure
			}
			p, ok := b.admit()
			if !ok {
				b.wait(b.pause)
				continue
			}
			p.Report(r)
			b.wait(r.Took)
			if r.Verdict == health.Healthy {
				done++
			}
		}
		equal(t, name+": openings", b.want(Closed).Openings, 1)
		atLeast(t, name+": good items done", float64(done)/float64(10_000-c.bad), 0.995)
	}
}

func TestTheUsualTrafficIsRefusedAtOnce(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Healthy)
	for range 1000 {
		b.send(1, health.Unwell)
		equal(t, "pause", b.pause, 0)
	}
	b.want(Open)
}

func TestOneOutageBeginsOnce(t *testing.T) {
	b := newBench(t, touchy)
	b.send(4, health.Failed)
	began := b.want(Open).OutageBegan
	b.wait(touchy.Cooldown)
	b.send(1, health.Failed)
	equal(t, "began, after a failed probe", b.want(Open).OutageBegan, began)
	equal(t, "reason", b.reason, "attempts: 1, failed: 1, slow: 0")
	b.wait(touchy.Cooldown)
	b.send(2, health.Healthy)
	b.wait(time.Hour)
	b.send(4, health.Failed)
	equal(t, "began, an hour later", b.want(Open).OutageBegan, b.now)
}

func TestAutomaticDoesNotTrustOldNews(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.send(100, health.Unwell)
	b.wait(time.Hour)
	equal(t, "admitted an hour later", len(b.burst(50)), 50)
}

func TestAutomaticNamesOpenLanes(t *testing.T) {
	b := newBench(t, policy.Breaker{})
	b.lane = 64
	b.send(100, health.Unwell)
	b.lane = 0
	equal(t, "admitted in the other lane", b.send(100, health.Healthy), 100)
	equal(t, "open lanes", slices.Equal(b.want(Open).OpenLanes, []int{64}), true)
	b.wait(evidenceLife)
	b.want(Closed)
}

func TestFixedClosesOnProbesThatOutlastTheCooldown(t *testing.T) {
	b := newBench(t, touchy)
	b.send(4, health.Failed)
	b.now = b.want(Open).NextProbe
	probes := b.burst(5)
	b.wait(touchy.Cooldown)
	equal(t, "probes in their place", len(b.burst(5)), 2)
	for _, p := range probes {
		p.Report(health.Report{Verdict: health.Healthy, Took: 40 * time.Second})
	}
	b.want(Closed)
}

func TestFixedWithAListCountsOnlyIllness(t *testing.T) {
	listed := touchy
	listed.On = []policy.Matcher{func(error) bool { return true }}
	b := newBench(t, listed)
	b.send(4, health.Failed)
	b.send(3, health.Unwell)
	b.want(Closed)
	b.send(1, health.TimedOut)
	b.want(Open)
}

func TestConfigure(t *testing.T) {
	t.Run("keeps the counts, and the attempts in flight", func(t *testing.T) {
		b := newBench(t, touchy)
		b.send(3, health.Failed)
		p, _ := b.admit()
		changed := touchy
		changed.Cooldown, changed.Slow, changed.SlowRate = time.Second, time.Second, 80
		b.Configure(changed, b.now)
		p.Report(health.Report{Verdict: health.Failed})
		equal(t, "next probe", b.want(Open).NextProbe, b.now.Add(time.Second))
	})
	t.Run("keeps an open breaker open when its kind changes", func(t *testing.T) {
		b := newBench(t, policy.Breaker{})
		b.send(failuresToOpen, health.Unwell)
		b.Configure(touchy, b.now)
		equal(t, "admitted within the cooldown", b.send(500, health.Healthy), 0)
		b.Configure(policy.Breaker{}, b.now)
		b.want(Open)
		equal(t, "admitted at once", b.send(1, health.Healthy), 0)
		b.wait(probePause)
		equal(t, "admitted from the first probe on", b.send(10, health.Healthy), 10)
		equal(t, "changes", len(b.changes), 2)
	})
}

func keyed(settings policy.Breaker, keys int) policy.Breaker {
	settings.Keys = keys
	return settings
}

func TestKeys(t *testing.T) {
	for name, fixed := range map[string]policy.Breaker{"automatic": {}, "fixed": touchy} {
		churn := func(b *bench) {
			for b.key = 100; b.key < 150; b.key++ {
				b.send(1, health.Healthy)
			}
			b.key = 0
		}
		t.Run(name+": churn does not reset a key that is starting to fail", func(t *testing.T) {
			b := newBench(t, keyed(fixed, 2))
			for range failuresToOpen {
				b.send(1, health.Unwell)
				churn(b)
			}
			s := b.want(Open)
			equal(t, "open keys", s.OpenKeys, 1)
			equal(t, "overflows", s.Overflows, 0)
		})
		t.Run(name+": open keys that nobody calls make room", func(t *testing.T) {
			b := newBench(t, keyed(fixed, 1))
			b.send(failuresToOpen, health.Unwell)
			churn(b)
			equal(t, "overflows", b.want(Open).Overflows, 50)
			equal(t, "warnings", b.warnings, 1)
			b.wait(abandonedAfter)
			churn(b)
			equal(t, "overflows", b.want(Closed).Overflows, 50)
		})
	}
}

func BenchmarkSuccess(b *testing.B) {
	breaker, now := New(policy.Breaker{}, new(recorder)), time.Now()
	for b.Loop() {
		var p Permit
		r := Request{Allowed: time.Second}
		breaker.Admit(b.Context(), &r, now, &p)
		p.Started(b.Context(), &r, now)
		p.Report(health.Report{Verdict: health.Healthy})
	}
}
