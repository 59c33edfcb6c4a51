package pool

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/congestion"
	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/internal/policy"
)

var adaptiveSeeds = flag.Uint64("adaptive.seeds", 1, "the number of seeds for each simulation of an adaptive pool")

const (
	adaptiveUnloadedP99 = 1.196 // of 1 ± 20%
	adaptiveSettling    = 60    // latencies
	adaptiveAmple       = 10000 // a capacity that no test reaches
)

// simulateAdaptive runs a scenario against both kinds of dependency, for each
// seed. The seeds take turns at the latencies.
func simulateAdaptive(t *testing.T, size int, scenario func(*testing.T, *adaptiveModel)) {
	latencies := []time.Duration{5 * time.Millisecond, 200 * time.Millisecond, 20 * time.Millisecond, 50 * time.Millisecond}
	for seed := range *adaptiveSeeds {
		for i, kind := range []string{"queueing", "sharing"} {
			latency := latencies[(int(seed)+i)%len(latencies)]
			t.Run(fmt.Sprintf("%s,%v,seed=%d", kind, latency, seed), func(t *testing.T) {
				scenario(t, newAdaptiveModel(size, seed, latency, kind == "sharing"))
			})
		}
	}
}

// wantAdapted lets the pool settle under p, and then checks its throughput and latency.
func wantAdapted(t *testing.T, m *adaptiveModel, p adaptivePhase) {
	t.Helper()
	settling := p
	settling.length = adaptiveSettling
	m.run(settling)
	got := m.run(p)
	share, rise := got.throughput/min(p.rate, float64(p.capacity)), got.p99()/adaptiveUnloadedP99
	t.Logf("capacity %d: %.0f%% of the possible throughput, P99 %.2f× the unloaded one", p.capacity, 100*share, rise)
	if share < 0.8 || rise > 3 {
		t.Errorf("capacity %d: want at least 80%% and at most 3×", p.capacity)
	}
}

func wantUnthrottled(t *testing.T, got adaptiveTally) {
	t.Helper()
	if got.refused > 0 || len(got.latencies) == 0 {
		t.Errorf("%d calls were refused and %d succeeded, want none refused", got.refused, len(got.latencies))
	}
}

func TestAdaptiveFollowsCapacity(t *testing.T) {
	for _, size := range []int{100, 400} {
		t.Run(fmt.Sprint("size=", size), func(t *testing.T) {
			simulateAdaptive(t, size, func(t *testing.T, m *adaptiveModel) {
				m.run(adaptivePhase{length: 30, capacity: 100, rate: 90})
				// Without a timeout, a large pool takes long just to drain.
				wantAdapted(t, m, adaptivePhase{length: 150, capacity: 10, rate: 90, timeout: 15})
				wantAdapted(t, m, adaptivePhase{length: 30, capacity: 100, rate: 90})
			})
		})
	}
}

func TestAdaptiveDoesNotGetUsedToOverload(t *testing.T) {
	for _, capacity := range []int{10, 20} {
		simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
			m.run(adaptivePhase{length: 30, capacity: 100, rate: 15})
			m.run(adaptivePhase{length: 1000, capacity: capacity, rate: 1.5 * float64(capacity)})
			wantAdapted(t, m, adaptivePhase{length: 500, capacity: capacity, rate: 1.5 * float64(capacity)})
		})
	}
}

func TestAdaptiveStartsUnderOverload(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		m.run(adaptivePhase{length: adaptiveSettling, capacity: 10, rate: 20})
		wantAdapted(t, m, adaptivePhase{length: 200, capacity: 10, rate: 20})
	})
}

func TestAdaptiveLeavesAHealthyPoolAlone(t *testing.T) {
	for name, work := range adaptiveWorkloads {
		t.Run(name, func(t *testing.T) {
			simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
				wantUnthrottled(t, m.run(adaptivePhase{length: 500, capacity: adaptiveAmple, rate: 0.5, work: work}))
				for range 10 {
					m.arrive(adaptivePhase{burst: 80, work: work}, new(adaptiveTally))
					if got := m.limit(); got != 100 {
						t.Fatalf("a burst met a limit of %d", got)
					}
					wantUnthrottled(t, m.run(adaptivePhase{length: 20, capacity: adaptiveAmple, rate: 0.5, work: work}))
				}
				wantUnthrottled(t, m.run(adaptivePhase{length: 100, capacity: adaptiveAmple, rate: 50, work: work}))
			})
		})
	}
}

func TestAdaptiveIgnoresOneStall(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		busy := adaptivePhase{length: 30, capacity: adaptiveAmple, rate: 50}
		m.run(busy)
		m.run(adaptivePhase{length: 20, capacity: 0, rate: 50})
		m.run(adaptivePhase{length: 2, capacity: adaptiveAmple, rate: 50})
		wantUnthrottled(t, m.run(busy))
	})
}

func TestAdaptiveAcceptsASlowerDependency(t *testing.T) {
	slower := func(r *rand.Rand) float64 { return 3 + 2*r.Float64() }
	t.Run("lightly loaded", func(t *testing.T) {
		simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
			m.run(adaptivePhase{length: 100, capacity: adaptiveAmple, rate: 2})
			wantUnthrottled(t, m.run(adaptivePhase{length: 500, capacity: adaptiveAmple, rate: 2, work: slower}))
		})
	})
	t.Run("busy", func(t *testing.T) {
		simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
			m.run(adaptivePhase{length: 30, capacity: adaptiveAmple, rate: 12})
			m.run(adaptivePhase{length: 4 * adaptiveSettling, capacity: adaptiveAmple, rate: 12, work: slower})
			wantUnthrottled(t, m.run(adaptivePhase{length: 100, capacity: adaptiveAmple, rate: 12, work: slower}))
		})
	})
}

func TestAdaptiveIsNotMisledByFastFailures(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		// They must not make the latency of successes look like overload,
		m.run(adaptivePhase{length: 30, capacity: 100, rate: 50, failing: 1})
		m.run(adaptivePhase{length: 30, capacity: 100, rate: 50, failing: 0.9})
		wantUnthrottled(t, m.run(adaptivePhase{length: 30, capacity: 100, rate: 50}))
		// nor hide a real one.
		wantAdapted(t, m, adaptivePhase{length: 100, capacity: 10, rate: 60, failing: 0.6})
	})
}

func TestAdaptiveShrinksWhileEveryCallTimesOut(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		healthy := adaptivePhase{length: 30, capacity: 100, rate: 30}
		m.run(healthy)
		m.run(adaptivePhase{length: 100, capacity: 0, rate: 30, timeout: 5})
		if got := m.limit(); got > 15 {
			t.Errorf("the limit is %d while the dependency hangs, want at most 15", got)
		}
		wantAdapted(t, m, healthy)
	})
}

func TestAdaptiveKeepsItsLimitWhenResized(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		m.run(adaptivePhase{length: 30, capacity: 100, rate: 20})
		overload := adaptivePhase{length: 100, capacity: 10, rate: 20}
		m.run(overload)
		before := m.limit()
		m.pool.Configure(policy.Pool{Size: 200, Adaptive: true})
		if after := m.limit(); after != before {
			t.Errorf("the limit went from %d to %d", before, after)
		}
		m.pool.Configure(policy.Pool{Size: 5, Adaptive: true})
		if got := m.limit(); got != 5 {
			t.Errorf("the limit is %d in a pool of 5", got)
		}
	})
}

func TestAdaptiveSeesOverloadThroughNoise(t *testing.T) {
	for _, name := range []string{"exponential", "lognormal", "two methods"} {
		t.Run(name, func(t *testing.T) {
			simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
				p := adaptivePhase{length: 100, capacity: 100, rate: 20, work: adaptiveWorkloads[name], byWork: name == "two methods"}
				unloaded := m.run(p)
				p.length, p.capacity = 200, 10
				m.run(p)
				got := m.run(p)
				rise := got.p99() / unloaded.p99()
				t.Logf("%.0f%% of the throughput, P99 %.2f× the unloaded one", 10*got.throughput, rise)
				if got.throughput < 8 || rise > 3 {
					t.Error("want at least 80% and at most 3×")
				}
			})
		})
	}
}

func TestAdaptiveStartsInAHeavyOverload(t *testing.T) {
	for name, p := range map[string]adaptivePhase{
		"all at once":     {capacity: 5, rate: 2, burst: 100},
		"with timeouts":   {capacity: 5, rate: 100, timeout: 8},
		"little capacity": {capacity: 2, rate: 40},
	} {
		t.Run(name, func(t *testing.T) {
			simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
				p.length = 450
				m.run(p)
				if got := m.run(p); got.p99()/adaptiveUnloadedP99 > 3 || got.throughput < 0.7*float64(p.capacity) {
					t.Errorf("P99 is %.1f latencies, at a throughput of %.1f", got.p99(), got.throughput)
				}
			})
		})
	}
}

func TestAdaptiveStopsFillingAtTheStartOfAnOverload(t *testing.T) {
	simulateAdaptive(t, 150, func(t *testing.T, m *adaptiveModel) {
		m.sharing = false // or no attempt would end in time to tell of it
		m.run(adaptivePhase{length: 50, capacity: 20, rate: 14})
		first := m.run(adaptivePhase{length: 60, capacity: 5, rate: 14})
		// A pool that filled up would make it 25.
		if rise := first.p99() / adaptiveUnloadedP99; rise > 10 {
			t.Errorf("P99 is %.1f× the unloaded one", rise)
		}
	})
}

// This pool would be full before the first slow attempt has ended.
func TestAdaptiveStopsFillingWhenAttemptsAreLate(t *testing.T) {
	simulateAdaptive(t, 150, func(t *testing.T, m *adaptiveModel) {
		m.run(adaptivePhase{length: 30, capacity: 100, rate: 70})
		m.run(adaptivePhase{length: 3, capacity: 0, rate: 70})
		if got := len(m.calls); got > 140 {
			t.Errorf("%d attempts got in", got)
		}
	})
}

func TestAdaptiveLearnsFromAttemptsThatAreCutShort(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		m.whenLate = health.Neutral
		m.run(adaptivePhase{length: 30, capacity: 100, rate: 20})
		wantAdapted(t, m, adaptivePhase{length: 100, capacity: 5, rate: 20, timeout: 4})
	})
}

func TestAdaptiveTellsLanesApart(t *testing.T) {
	slow := func(r *rand.Rand) float64 { return 16 + 8*r.Float64() }
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		for range 3 {
			wantUnthrottled(t, m.run(adaptivePhase{length: 100, capacity: adaptiveAmple, rate: 20}))
			wantUnthrottled(t, m.run(adaptivePhase{length: 100, capacity: adaptiveAmple, rate: 3, lane: 1, work: slow}))
		}
	})
}

func TestAdaptiveKeepsAFullPoolBusy(t *testing.T) {
	simulateAdaptive(t, 20, func(t *testing.T, m *adaptiveModel) {
		if got := m.run(adaptivePhase{length: 300, capacity: adaptiveAmple, rate: 100}); got.throughput < 19 {
			t.Errorf("a healthy dependency did %.1f calls at once in a pool of 20", got.throughput)
		}
	})
}

func TestAdaptiveForgets(t *testing.T) {
	busy := adaptivePhase{length: 30, capacity: 100, rate: 30}
	t.Run("a cut, when idle", func(t *testing.T) {
		simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
			m.run(busy)
			m.run(adaptivePhase{length: 100, capacity: 5, rate: 30})
			m.run(adaptivePhase{length: float64(congestion.CalmTime/m.latency) + 1, capacity: 5, rate: 1e-9})
			wantUnthrottled(t, m.run(busy))

			m.run(adaptivePhase{length: 100, capacity: 5, rate: 30})
			m.run(adaptivePhase{length: float64(shownTime/m.latency) + 1, capacity: 5, rate: 1e-9})
			if got := m.limit(); got != 100 {
				t.Errorf("an idle pool shows a limit of %d", got)
			}
		})
	})
	t.Run("a size that settings have taken back", func(t *testing.T) {
		simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
			for length := 1.0; length < 20; length++ {
				m.pool.Configure(policy.Pool{Size: 5, Adaptive: true})
				m.run(adaptivePhase{length: length, capacity: 100, rate: 30})
				m.pool.Configure(policy.Pool{Size: 100, Adaptive: true})
				wantUnthrottled(t, m.run(busy))
			}
		})
	})
}

func TestAdaptiveDoesNotTakeNoisyErrorsForOverload(t *testing.T) {
	simulateAdaptive(t, 100, func(t *testing.T, m *adaptiveModel) {
		p := adaptivePhase{length: 100, capacity: adaptiveAmple, rate: 50, work: adaptiveWorkloads["lognormal"]}
		m.run(p)
		p.failing, p.failsLate = 0.95, true
		wantUnthrottled(t, m.run(p))
	})
}

func TestAdaptiveSeesAnOverloadThatTimeoutsKeepSmall(t *testing.T) {
	simulateAdaptive(t, 400, func(t *testing.T, m *adaptiveModel) {
		healthy := adaptivePhase{length: 50, capacity: 100, rate: 8}
		m.run(healthy)
		wantAdapted(t, m, adaptivePhase{length: 200, capacity: 3, rate: 8, timeout: 5})
		wantAdapted(t, m, healthy)
	})
}

func TestAdaptivePutsUpWithASlightlySlowerDependency(t *testing.T) {
	for _, slower := range []float64{1.2, 1.4} {
		simulateAdaptive(t, 200, func(t *testing.T, m *adaptiveModel) {
			p := adaptivePhase{length: 30, capacity: adaptiveAmple, rate: 60}
			m.run(p)
			p.work = func(r *rand.Rand) float64 { return slower * (0.8 + 0.4*r.Float64()) }
			m.run(p)
			p.length = 200
			wantUnthrottled(t, m.run(p))
		})
	}
}
