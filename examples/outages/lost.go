package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go/budget"
	"github.com/failsafe-go/failsafe-go/timeout"
)

// Payment is a charge for one order. The provider ignores a Key that it has seen.
type Payment struct {
	Order int
	Key   string
}

// Payments repeats only the charges that have a key.
//
//resil:timeout 500ms
//resil:retry attempts=3 backoff=10ms budget=20%
type Payments interface {
	//resil:idempotent key=p.Key
	Charge(ctx context.Context, p Payment) error
}

type chargeFunc func(context.Context, Payment) error

func (f chargeFunc) Charge(ctx context.Context, p Payment) error { return f(ctx, p) }

func (f chargeFunc) of(p Payment) callFunc {
	return func(ctx context.Context) error { return f(ctx, p) }
}

var (
	confirmed     = &metric{"Payments confirmed", "%.1f%%"}
	doubleCharges = &metric{"Double charges", "%.0f"}
)

func lostReplies(keyed bool) scenario {
	const length = 8 * time.Second
	playing := func(guard func(*stage, chargeFunc) chargeFunc) func(*stage) result {
		return func(s *stage) result { return pay(s, keyed, guard) }
	}
	d := scenario{
		name: "lost", Title: "Lost replies, without an idempotency key",
		SetUp:  "100 payments a second. Each request takes the money, but one reply in ten is dropped.",
		length: length, outage: span{0, length},
		Figures: []*metric{doubleCharges, confirmed}, Charts: []*metric{doubleCharges, confirmed},
		targets: []target{atMost(doubleCharges, 0)},
		Contenders: []contender{
			naive.plays("Three attempts in a loop.", playing(func(_ *stage, next chargeFunc) chargeFunc {
				return func(ctx context.Context, p Payment) error { return retryByHand(3, next.of(p))(ctx) }
			})),
			failsafeGo.plays("Retry with a budget of 20%, which a hand-written check leaves out for a payment without a key.",
				playing(failsafePayments)),
			resilgen.plays("retry budget=20%, and idempotent key=p.Key.", playing(func(s *stage, next chargeFunc) chargeFunc {
				return must(NewResilientPayments(s.reg, next)).Charge
			})),
		},
	}
	if keyed {
		d.name, d.Title = "lost-key", "Lost replies, with an idempotency key"
		d.SetUp = "100 payments a second, each with a key that the provider takes only once. One reply in ten is dropped."
		d.targets = append(d.targets, atLeast(confirmed, 99))
	}
	return d
}

func failsafePayments(_ *stage, next chargeFunc) chargeFunc {
	retry := failsafeRetry(3).WithBudget(budget.NewBuilder().WithMaxRate(0.2).Build()).Build()
	limit := timeout.New[any](500 * time.Millisecond)
	return func(ctx context.Context, p Payment) error {
		if p.Key == "" {
			return withFailsafe(next.of(p), limit)(ctx)
		}
		return withFailsafe(next.of(p), retry, limit)(ctx)
	}
}

func pay(s *stage, keyed bool, guard func(*stage, chargeFunc) chargeFunc) result {
	s.set("charge", behaviour{Latency: 10 * time.Millisecond, Lose: 0.1})
	charge := guard(s, func(ctx context.Context, p Payment) error {
		// In the URL, because net/http itself repeats a request that has an Idempotency-Key header.
		_, err := send(ctx, s.client, http.MethodPost, urlOf(s.port, fmt.Sprintf("/route/charge?order=%d&key=%s", p.Order, p.Key)), nil)
		return err
	})
	count := func() float64 { return float64(s.ledger().DoubleCharges) }
	doubles := s.watch(count)
	all := s.load(100, func(ctx context.Context, n int) error {
		p := Payment{Order: n}
		if keyed {
			p.Key = fmt.Sprint("order-", n)
		}
		return charge(ctx, p)
	})
	return result{
		map[*metric]float64{doubleCharges: count(), confirmed: all.success()},
		map[*metric]series{doubleCharges: doubles(), confirmed: s.overTime(all, calls.success)},
	}
}
