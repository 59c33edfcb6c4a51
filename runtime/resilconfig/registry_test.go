package resilconfig_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

const ms = time.Millisecond

type inventory struct{ stock, reserve, search, list, charge, export resil.Method }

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
	reg := resil.NewRegistry(append([]resil.RegistryOption{resil.WithLogger(slog.New(slog.DiscardHandler))}, opts...)...)
	pool := resil.DefaultPool()
	pool.Name, pool.Size = "inventory", 20
	methods, err := resil.Register(reg, "shop.Inventory", func(p *inventory, client *resil.Declaration) {
		method := func(name string, edit func(*resil.Policy), own ...string) resil.Method {
			policy := resil.Policy{Timeout: resil.Timeout{Attempt: 200 * ms, Total: time.Second}, Breaker: new(resil.DefaultBreaker()), Pool: &pool, Own: own}
			edit(&policy)
			return client.Method(name, policy)
		}
		p.stock = method("Stock", func(p *resil.Policy) {
			p.Retry, p.Fallback = new(resil.DefaultRetry()), &resil.Fallback{}
		}, "fallback")
		p.reserve = method("Reserve", func(p *resil.Policy) {
			p.Timeout, p.Retry = resil.Timeout{Attempt: 300 * ms, Total: 2 * time.Second}, new(resil.DefaultRetry())
			p.Retry.Attempts = 5
		}, "timeout", "timeout.total", "retry.attempts")
		p.search = method("Search", func(p *resil.Policy) {
			p.Hedge, p.Limit = &resil.Hedge{Delay: 50 * ms, Extra: 1}, &resil.Limit{Rate: 10, Per: time.Second, Keys: resil.DefaultKeys}
		}, "hedge", "limit")
		p.list = method("List", func(p *resil.Policy) {
			p.Timeout.Total, p.Pool = 3*time.Second, &resil.Pool{Size: 8, Each: 2, Adaptive: true}
		}, "timeout.total", "pool")
		p.charge = method("Charge", func(p *resil.Policy) { p.Timeout = resil.Timeout{Attempt: 2 * time.Second} }, "timeout", "timeout.total", "breaker")
		p.export = method("Export", func(p *resil.Policy) { p.Timeout = resil.Timeout{} })
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = resil.Register(reg, "shop.Mail", func(send *resil.Method, client *resil.Declaration) {
		*send = client.Method("Send", resil.Policy{
			Timeout: resil.Timeout{Attempt: time.Second}, Pool: &pool, Limit: &resil.Limit{Name: "mail", Rate: 100, Per: time.Second},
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
