package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/resilgen/resilgen/examples/lab/servers"
)

const memberVariable = "FLEET_TEST_MEMBER"

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv(memberVariable) != "" {
		main()
		return
	}
	m.Run()
}

// member is a running process and what it has reported.
type member struct {
	mu      sync.Mutex
	reports []report
}

func startMember(t *testing.T, redis string) *member {
	t.Helper()
	// The long timeout keeps a busy machine from looking like a slow Redis.
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-redis", redis, "-for", "2m", "-every", "10ms", "-timeout", "1s")
	cmd.Env = append(os.Environ(), memberVariable+"=1")
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	m := new(member)
	go func() {
		var r report
		for lines := json.NewDecoder(out); lines.Decode(&r) == nil; {
			m.mu.Lock()
			m.reports = append(m.reports, r)
			m.mu.Unlock()
		}
	}()
	return m
}

func (m *member) soFar() []report {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reports
}

type members []*member

// await returns once every member has reported the given state, and says how long that took.
func (ms members) await(t *testing.T, degraded bool) time.Duration {
	t.Helper()
	start := time.Now()
	for _, m := range ms {
		for ; ; time.Sleep(10 * time.Millisecond) {
			if r := m.soFar(); len(r) > 0 && r[len(r)-1].Time.After(start) && r[len(r)-1].Degraded == degraded {
				break
			}
			if time.Since(start) > 30*time.Second {
				t.Fatalf("a process did not report degraded=%v", degraded)
			}
		}
	}
	return time.Since(start)
}

// rateSince returns the calls a second that all have admitted from start until a while after now.
func (ms members) rateSince(t *testing.T, start time.Time, degraded bool) float64 {
	t.Helper()
	time.Sleep(4 * time.Second)
	end, admitted := time.Now(), 0
	ms.await(t, degraded)
	for _, m := range ms {
		var previous report
		for _, r := range m.soFar() {
			// A report counts only if all of its time is within the period, and in the state.
			if !previous.Time.Before(start) && !r.Time.After(end) && previous.Degraded == degraded {
				admitted += r.Admitted
			}
			previous = r
		}
	}
	return float64(admitted) / end.Sub(start).Seconds()
}

func TestThreeProcessesShareALimit(t *testing.T) {
	const limit = 300
	redis := servers.Redis(t)
	fleet := members{startMember(t, redis.Addr), startMember(t, redis.Addr), startMember(t, redis.Addr)}
	wantShared := func(when string) {
		t.Helper()
		time.Sleep(time.Second) // the burst
		rate := fleet.rateSince(t, time.Now(), false)
		t.Logf("%s: %.1f calls a second", when, rate)
		if math.Abs(rate-limit) > 0.05*limit {
			t.Errorf("want within 5%% of %d", limit)
		}
	}
	fleet.await(t, false)
	wantShared("on Redis")

	killed := time.Now()
	redis.Kill()
	rate := fleet.rateSince(t, killed, true)
	t.Logf("with Redis killed: %.1f calls a second", rate)
	if rate > limit || rate < limit/2 {
		t.Errorf("want at most %d, and calls to go on", limit)
	}

	redis.Start()
	t.Logf("all have rejoined %v after the restart", fleet.await(t, false).Round(10*time.Millisecond))
	wantShared("on Redis again")
}
