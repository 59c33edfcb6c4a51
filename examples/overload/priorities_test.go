package overload

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

type database struct{ dice *dice }

func (d database) Checkout(ctx context.Context) error { return d.Report(ctx) }

func (d database) Report(ctx context.Context) error {
	return work(ctx, d.dice.around(100*time.Millisecond))
}

// rush sends reports that would fill the pool five times over, beside as many
// customers checking out, again and again, as the reserve has slots.
func rush(seed uint64, report func(context.Context) context.Context) (reports tally, checkouts, refused int) {
	const length = 5 * time.Second
	dice := newDice(seed)
	orders := must(NewResilientOrders(newRegistry(), database{dice}))
	var customers sync.WaitGroup
	var mu sync.Mutex
	for range 10 {
		customers.Go(func() {
			for start := time.Now(); time.Since(start) < length; time.Sleep(dice.around(10 * time.Millisecond)) {
				err := orders.Checkout(context.Background())
				mu.Lock()
				checkouts++
				if err != nil {
					refused++
				}
				mu.Unlock()
			}
		})
	}
	reports = traffic{seed, 0, 2500, length}.send(func(ctx context.Context) error { return orders.Report(report(ctx)) })
	customers.Wait()
	return reports, checkouts, refused
}

func TestReserveForCriticalCalls(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		reports, checkouts, refused := rush(seed, func(ctx context.Context) context.Context { return ctx })
		_, all, lost := rush(seed, func(ctx context.Context) context.Context { return resil.WithPriority(ctx, resil.Normal) })
		t.Logf("%d of %d critical calls refused (with reports at normal priority: %d of %d); %.0f%% of reports served",
			refused, checkouts, lost, all, reports.success())
		if refused > 0 || lost == 0 || reports.success() < 10 {
			t.Error("want no critical call refused, thanks to the priority, and reports to get the rest of the pool")
		}
	})
}
