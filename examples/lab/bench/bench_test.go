package bench

import (
	"context"
	"errors"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

// The contexts of testing.B and testing.T can be cancelled, as a request's can.

func measure(b *testing.B, name string, do call, want error) {
	check := func(ctx context.Context, b *testing.B) {
		// A stack that fell back would return zero.
		if v, err := do(ctx, 7); (err == nil) != (want == nil) || err == nil && v != 7 {
			b.Error(v, err)
		}
	}
	if _, err := do(b.Context(), 7); !errors.Is(err, want) {
		b.Fatalf("%s gives %v, want %v", name, err, want)
	}
	b.Run("mode=serial/stack="+name, func(b *testing.B) {
		b.ReportAllocs()
		for ctx := b.Context(); b.Loop(); {
			check(ctx, b)
		}
	})
	b.Run("mode=parallel/stack="+name, func(b *testing.B) {
		b.ReportAllocs()
		b.RunParallel(func(pb *testing.PB) {
			ctx, cancel := context.WithCancel(b.Context())
			defer cancel()
			for pb.Next() {
				check(ctx, b)
			}
		})
	})
}

func BenchmarkSuccess(b *testing.B) {
	measure(b, "floor", floor(selects), nil)
	measure(b, "resilgen", generated(b, selects).Get, nil)
	measure(b, "resilgen-keyed", generated(b, selects).Keyed, nil)
	measure(b, "resilgen-hedged", generated(b, selects).Hedged, nil)
	measure(b, "resilgen-starter", starter(b).Get, nil)
	measure(b, "resilgen-starter-keyed", starter(b).Keyed, nil)
	measure(b, "resilgen-timeout-off", generated(b, selects).Untimed, nil)
	measure(b, "failsafe", failsafeExecutor(selects), nil)
	measure(b, "gobreaker", gobreakerByHand(selects), nil)
	measure(b, "hystrix", hystrixCommand(selects), nil)
}

func BenchmarkChildContext(b *testing.B) {
	measure(b, "floor", floor(derives), nil)
	measure(b, "resilgen", generated(b, derives).Get, nil)
}

func BenchmarkRefusal(b *testing.B) {
	wrapper := refusing(b)
	measure(b, "open-breaker", wrapper.Broken, resil.ErrOpen)
	measure(b, "full-pool", wrapper.Crowded, resil.ErrPoolFull)
}
