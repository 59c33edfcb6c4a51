//go:build go1.26

package resilprom_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilprom"
)

type unreachableStore struct{}

func (unreachableStore) Reserve(context.Context, resilimpl.Limit, time.Duration) (delay time.Duration, granted bool) {
	return 0, false
}

func (unreachableStore) DownSince() time.Time { return time.Now() }

func (unreachableStore) Share() resilimpl.Percent { return 100 }

func (unreachableStore) Refund(resilimpl.Limit) {}

type methods struct{ get, find, send resilimpl.Method }

func newRegistry(t *testing.T, name string) (*resil.Registry, *methods) {
	t.Helper()
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)), shareQuota)
	m, err := resilimpl.Register(reg, name, func(m *methods, client *resilimpl.Declaration) {
		timeout, breaker := resilimpl.Timeout{Attempt: time.Second}, *policytest.Of("breaker failures=50%").Breaker
		breaker.Name, breaker.Min, breaker.Keys = "db", 2, 10
		m.get = client.Method("Get", resilimpl.Policy{
			Timeout: timeout, Breaker: &breaker, Fallback: &resilimpl.Fallback{},
			Retry: &resilimpl.Retry{Attempts: 2, Backoff: time.Millisecond, On: []resilimpl.Matcher{resil.Transient}},
		})
		m.find = client.Method("Find", resilimpl.Policy{Timeout: timeout, Hedge: &resilimpl.Hedge{Delay: 100 * time.Millisecond, Extra: 1}})
		m.send = client.Method("Send", resilimpl.Policy{
			Timeout: timeout, Pool: &resilimpl.Pool{Name: "out", Size: 4, Queue: 3},
			Limit: &resilimpl.Limit{Name: "quota", Rate: 120, Per: time.Minute, Burst: 5},
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return reg, m
}

// scrape returns every series by its name and its label values, in the order of the labels' names.
func scrape(t *testing.T, reg *resil.Registry) map[string]float64 {
	t.Helper()
	gatherer := prometheus.NewPedanticRegistry()
	gatherer.MustRegister(resilprom.NewCollector(reg))
	families, err := gatherer.Gather()
	if err != nil {
		t.Fatal(err)
	}
	series := make(map[string]float64)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name, labels := family.GetName(), ""
			for _, label := range m.GetLabel() {
				labels += " " + label.GetValue()
			}
			h := m.GetHistogram()
			if h == nil {
				series[name+labels] = m.GetCounter().GetValue() + m.GetGauge().GetValue()
				continue
			}
			series[name+"_count"+labels], series[name+"_sum"+labels] = float64(h.GetSampleCount()), h.GetSampleSum()
			for _, b := range h.GetBucket() {
				series[fmt.Sprint(name, "_bucket", labels, " ", b.GetUpperBound())] = float64(b.GetCumulativeCount())
			}
		}
	}
	return series
}

func expect(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if have, ok := got[name]; !ok || have != value {
			t.Errorf("%s = %v (exported: %t), want %v", name, have, ok, value)
		}
	}
}

func takes(d time.Duration) func(context.Context) error {
	return func(context.Context) error { time.Sleep(d); return nil }
}

func TestAnOutageShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, m := newRegistry(t, "shop")
		hang := func(ctx context.Context) error { <-ctx.Done(); return errors.New("secret") }
		tenant := m.get.BreakerKey(resilarg.KeyOf("secret"))
		_ = resilimpl.Do(t.Context(), tenant, hang, resilimpl.Succeed)
		_ = resilimpl.Do(t.Context(), tenant, hang, hang)
		_ = resilimpl.DoAsync(t.Context(), m.find, takes(150*time.Millisecond))
		_ = resilimpl.Do(t.Context(), m.send, takes(0))
		time.Sleep(time.Second) // for the hedge that lost

		got := scrape(t, reg)
		expect(t, got, map[string]float64{
			"resil_calls_total shop Get fallback": 1, "resil_calls_total shop Get open": 1, "resil_calls_total shop Get ok": 0,
			"resil_retries_total shop Get": 1, "resil_timeouts_total shop Get": 2, "resil_attempt_timeout_seconds shop Get": 1,
			"resil_fallbacks_total shop Get": 2, "resil_fallbacks_failed_total shop Get": 1, "resil_hedges_total shop Find": 1,
			"resil_breaker_state db open": 1, "resil_breaker_state db closed": 0, "resil_breaker_mode db auto": 1,
			"resil_breaker_failure_ratio db": 1, "resil_breaker_openings_total db": 1, "resil_breaker_refused_total db": 1,
			"resil_breaker_keys db": 1, "resil_breaker_open_keys db": 1,
			"resil_pool_size out": 4, "resil_pool_limit out": 4, "resil_pool_queue_size out": 3,
			"resil_limit_tokens_per_second quota": 2, "resil_limit_burst quota": 5, "resil_limit_refused_total quota": 1,
			"resil_limit_shared quota": 1, "resil_limit_degraded quota": 1, "resil_overrides": 0,
		})
		for name := range got {
			if strings.Contains(name, "secret") {
				t.Errorf("a key or an error is in a label: %s", name)
			}
		}
	})
}

func TestHistogramIsExactAtItsBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, m := newRegistry(t, "shop")
		for _, d := range []time.Duration{0, 1<<24 - 1, 1<<24 + 1, time.Hour} {
			_ = resilimpl.Do(t.Context(), m.get, takes(d))
		}
		const name = "resil_attempt_duration_seconds"
		expect(t, scrape(t, reg), map[string]float64{
			name + "_bucket shop Get 0.000131072": 1, name + "_bucket shop Get 0.016777216": 2,
			name + "_bucket shop Get 0.033554432": 3, name + "_bucket shop Get 68.719476736": 3,
			name + "_count shop Get": 4, name + "_sum shop Get": 3600.033554, "resil_overruns_total shop Get": 1,
		})
	})
}

func TestAnyNameIsALabel(t *testing.T) {
	reg, _ := newRegistry(t, "a\"\n\xff")
	expect(t, scrape(t, reg), map[string]float64{`resil_retries_total "a\"\n\xff" Get`: 0})
}

func TestWideClientExportsWhatIsInUse(t *testing.T) {
	reg := resil.NewRegistry()
	get, err := resilimpl.Register(reg, "redis", func(get *resilimpl.Method, client *resilimpl.Declaration) {
		for i := range 650 {
			*get = client.Method(fmt.Sprint("M", i), policytest.Of("timeout 1s", "breaker", "pool", "limit 9/s"))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, scrape(t, reg), map[string]float64{"resil_client_calls_total redis failed": 0})
	_ = resilimpl.Do(t.Context(), *get, func(context.Context) error { return errors.New("down") })
	got := scrape(t, reg)
	expect(t, got, map[string]float64{"resil_client_calls_total redis failed": 1, "resil_calls_total redis M649 failed": 1, "resil_calls_total redis M649 timeout": 0})
	if len(got) > 200 {
		t.Errorf("%d series with one method in use", len(got))
	}
	t.Log(len(got), "series")
}

func TestRefusedSettingsShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg, _ := newRegistry(t, "shop")
		expect(t, scrape(t, reg), map[string]float64{"resil_settings_refused": 0, "resil_settings_refused_timestamp_seconds": 0})
		if resilconfig.Apply(reg, []byte("pools: [")) == nil {
			t.Fatal("broken settings were applied")
		}
		expect(t, scrape(t, reg), map[string]float64{"resil_settings_refused": 1, "resil_settings_refused_timestamp_seconds": float64(time.Now().Unix())})
	})
}

func TestNamesThatAreNotUTF8StayApart(t *testing.T) {
	reg, _ := newRegistry(t, "a\xff")
	if _, err := resilimpl.Register(reg, "a\xfe", func(m *resilimpl.Method, d *resilimpl.Declaration) {
		*m = d.Method("Get", policytest.Of("timeout 1s", "breaker"))
	}); err != nil {
		t.Fatal(err)
	}
	if all := fmt.Sprint(scrape(t, reg)); !strings.Contains(all, `a\xff`) || !strings.Contains(all, `a\xfe`) {
		t.Errorf("a client is missing from %s", all)
	}
}

func shareQuota(reg *resil.Registry) {
	state.Of(reg).SharedLimits["quota"] = unreachableStore{}
}
