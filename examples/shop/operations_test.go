package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// roomy are settings under which a busy machine cannot make a call fail.
const roomy = `clients:
  shop.Inventory:
    timeout: %s total=1m
    retry: attempts=6 budget=off
    breaker: min=10 window=5s cooldown=1h failures=%s
`

// operator drives a running shop from the outside.
type operator struct {
	*testing.T
	*shop
	options
	refusals chan string
}

func (o *operator) Write(line []byte) (int, error) {
	o.refusals <- string(line)
	return len(line), nil
}

func (o *operator) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *operator) save(document string) {
	o.must(os.WriteFile(o.settings+".new", []byte(document), 0o644))
	o.must(os.Rename(o.settings+".new", o.settings))
}

// scrape returns the value of one series.
func (o *operator) scrape(series string) float64 {
	o.Helper()
	response, err := http.Get(o.url + "/metrics")
	o.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	o.must(err)
	_, rest, _ := strings.Cut(string(body), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		o.Fatalf("the scrape lacks %s", series)
	}
	return value
}

func (o *operator) await(what string, done func() bool) {
	o.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.Fatalf("gave up waiting for %s", what)
		}
	}
}

// load keeps a few calls to Stock in flight until stop is called, which returns how long each took, in order.
func (o *operator) load() (calls *atomic.Int64, stop func() []time.Duration) {
	ctx, cancel := context.WithTimeout(o.Context(), 5*time.Minute)
	var callers sync.WaitGroup
	calls, took := new(atomic.Int64), make([][]time.Duration, 8)
	for i := range took {
		callers.Go(func() {
			for ctx.Err() == nil {
				start := time.Now()
				if _, err := o.orders.inventory.Stock(o.Context(), "sku-1"); err != nil && ctx.Err() == nil {
					o.Errorf("a call failed: %v", err)
					return
				}
				took[i] = append(took[i], time.Since(start))
				calls.Add(1)
			}
		})
	}
	o.Cleanup(callers.Wait)
	return calls, func() []time.Duration {
		cancel()
		callers.Wait()
		return slices.Sorted(slices.Values(slices.Concat(took...)))
	}
}

func (o *operator) tune(args ...string) string {
	o.Helper()
	out, err := exec.CommandContext(o.Context(), "go", append([]string{"tool", "resilgen", "tune", o.url + "/status"}, args...)...).CombinedOutput()
	if err != nil {
		o.Fatalf("resilgen tune: %v\n%s", err, out)
	}
	return string(out)
}

func TestOperatingTheShop(t *testing.T) {
	dir := t.TempDir()
	o := &operator{T: t, refusals: make(chan string, 10)}
	o.options = options{
		listen: "127.0.0.1:0", settings: filepath.Join(dir, "settings.yaml"), otel: filepath.Join(dir, "otel.json"),
		logger: slog.New(slog.NewTextHandler(o, &slog.HandlerOptions{Level: slog.LevelError})),
	}
	o.save(fmt.Sprintf(roomy, "20s", "100%"))
	var err error
	o.shop, err = openShop(o.options)
	o.must(err)
	closeShop := sync.OnceValue(o.close)
	defer func() { o.must(closeShop()) }()
	const stock = `{client="shop.Inventory",method="Stock"`
	timeout := func() float64 { return o.scrape("resil_attempt_timeout_seconds" + stock + "}") }

	t.Log("a settings file, saved on Windows, changes the timeout under load")
	calls, stopLoad := o.load()
	o.await("the load", func() bool { return calls.Load() > 100 })
	o.save("\uFEFF" + strings.ReplaceAll(fmt.Sprintf(roomy, "30s", "100%"), "\n", "\r\n"))
	o.await("the new timeout", func() bool { return timeout() == 30 })

	t.Log("a broken file changes nothing")
	before := o.reg.Snapshot().Overrides
	o.save(fmt.Sprintf(roomy, "10s", "100"))
	o.await("the refusal", func() bool { return len(o.refusals) > 0 })
	if line := <-o.refusals; !strings.Contains(line, "line 5: failures=100 has no unit") || !slices.Equal(before, o.reg.Snapshot().Overrides) {
		t.Errorf("after %s the overrides are %v, and were %v", line, o.reg.Snapshot().Overrides, before)
	}
	enough := max(600, calls.Load()+100)
	o.await("more load", func() bool { return calls.Load() > enough })
	took := stopLoad()
	if ok := o.scrape("resil_calls_total" + stock + `,outcome="ok"}`); int(ok) != len(took) {
		t.Errorf("%v of %d calls were answered by the inventory", ok, len(took))
	}

	t.Log("tune proposes a timeout near the known latency")
	report := o.tune()
	found := regexp.MustCompile(`shop.Inventory.Stock: timeout .*\n\s+P99 (\S+) × 1.3 = \S+ rounded up to (\S+)`).FindStringSubmatch(report)
	if found == nil {
		t.Fatalf("nothing is proposed for Stock:\n%s", report)
	}
	p99, _ := time.ParseDuration(found[1])
	proposed, _ := time.ParseDuration(found[2])
	// What a busy machine adds to the latency shows in the callers' own times too.
	if most := took[len(took)*995/1000] * 104 / 100; p99 < inventoryLatency*96/100 || p99 > most || proposed < p99 || proposed > most*13/10+50*time.Millisecond {
		t.Errorf("for a latency of %v, which the callers saw as up to %v:\n%s", inventoryLatency, most, report)
	}

	t.Log("its settings are accepted")
	o.save(o.tune("--format", "settings"))
	o.await("the tuned timeout", func() bool { return timeout() == proposed.Seconds() })

	t.Log("a scrape shows the outage")
	o.save(fmt.Sprintf(roomy, "75ms", "50%"))
	o.await("the short timeout", func() bool { return timeout() == 0.075 })
	const open = `resil_breaker_state{breaker="shop.Inventory",state="open"}`
	o.backends.setHealth(slow)
	ctx, span := o.tracer.Start(t.Context(), "outage")
	o.await("a refusal", func() bool {
		_, _ = o.orders.View(ctx, "sku-1")
		return o.scrape(`resil_breaker_refused_total{breaker="shop.Inventory"}`) > 0
	})
	span.End()
	for _, series := range []string{open, "resil_timeouts_total" + stock + "}", "resil_calls_total" + stock + `,outcome="stale"}`} {
		if o.scrape(series) == 0 {
			t.Errorf("%s is zero", series)
		}
	}

	t.Log("and so does OpenTelemetry")
	o.must(closeShop())
	exported, err := os.ReadFile(o.otel)
	o.must(err)
	for _, name := range []string{"resil.refusal", "resil.breaker.status", "resil.attempt.duration"} {
		if !strings.Contains(string(exported), `"Name":"`+name+`"`) {
			t.Errorf("%s was not exported", name)
		}
	}
}

func TestTheSampleSettingsApply(t *testing.T) {
	s, err := openShop(options{settings: "settings.yaml", logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	if size := s.reg.Snapshot().Pools[0].Size; size != 12 {
		t.Errorf("the pool's size is %d, want 12", size)
	}
	if err := s.close(); err != nil {
		t.Error(err)
	}
}
