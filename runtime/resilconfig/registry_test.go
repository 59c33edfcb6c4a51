//go:build go1.26

package resilconfig_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

const ms = time.Millisecond

type inventory struct{ stock, reserve, search, list, charge, export resilimpl.Method }

// newRegistry declares what these annotations would:
//
//	shop.Inventory  timeout 200ms total=1s, retry, breaker, pool inventory size=20
//	  Stock         idempotent, fallback
//	  Reserve       idempotent, timeout 300ms total=2s, retry attempts=5
//	  Search        idempotent, hedge 50ms, limit 10/s per=…
//	  List          timeout total=3s, pool size=8 per=… each=2 adaptive
//	  Charge        timeout 2s, breaker
//	  Export        timeout off
//	shop.Mail       timeout 1s, pool inventory size=20, limit mail 100/s
//	  Send
func newRegistry(t testing.TB, opts ...resil.RegistryOption) (*resil.Registry, *inventory) {
	t.Helper()
	reg := quietRegistry(opts...)
	pool := *policytest.Of("pool").Pool
	pool.Name, pool.Size = "inventory", 20
	methods, err := resilimpl.Register(reg, "shop.Inventory", func(p *inventory, client *resilimpl.Declaration) {
		method := func(name string, edit func(*resilimpl.Policy), own ...string) resilimpl.Method {
			policy := resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: 200 * ms, Total: time.Second}, Breaker: policytest.Of("breaker failures=50%").Breaker, Pool: &pool, Own: own}
			edit(&policy)
			return client.Method(name, policy)
		}
		p.stock = method("Stock", func(p *resilimpl.Policy) {
			p.Retry, p.Fallback = policytest.Of("retry").Retry, &resilimpl.Fallback{}
		}, "fallback")
		p.reserve = method("Reserve", func(p *resilimpl.Policy) {
			p.Timeout, p.Retry = resilimpl.Timeout{Attempt: 300 * ms, Total: 2 * time.Second}, policytest.Of("retry").Retry
			p.Retry.Attempts = 5
		}, "timeout", "timeout.total", "retry.attempts")
		p.search = method("Search", func(p *resilimpl.Policy) {
			p.Hedge, p.Limit = &resilimpl.Hedge{Delay: 50 * ms, Extra: 1}, &resilimpl.Limit{Rate: 10, Per: time.Second, Keys: 10000}
		}, "hedge", "limit")
		p.list = method("List", func(p *resilimpl.Policy) {
			p.Timeout.Total, p.Pool = 3*time.Second, &resilimpl.Pool{Size: 8, Each: 2, Adaptive: true}
		}, "timeout.total", "pool")
		p.charge = method("Charge", func(p *resilimpl.Policy) { p.Timeout = resilimpl.Timeout{Attempt: 2 * time.Second} }, "timeout", "timeout.total", "breaker")
		p.export = method("Export", func(p *resilimpl.Policy) { p.Timeout = resilimpl.Timeout{} })
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = resilimpl.Register(reg, "shop.Mail", func(send *resilimpl.Method, client *resilimpl.Declaration) {
		*send = client.Method("Send", resilimpl.Policy{
			Timeout: resilimpl.Timeout{Attempt: time.Second}, Pool: &pool, Limit: &resilimpl.Limit{Name: "mail", Rate: 100, Per: time.Second},
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return reg, methods
}

// overrides returns "target: value" for each value that differs from its annotation.
func overrides(reg *resil.Registry) (all []string) {
	for _, o := range reg.Snapshot().Overrides {
		all = append(all, o.Target+": "+o.Current)
	}
	return all
}

func quietRegistry(opts ...resil.RegistryOption) *resil.Registry {
	return resil.NewRegistry(append([]resil.RegistryOption{resil.WithLogger(slog.New(slog.DiscardHandler))}, opts...)...)
}
