package bench

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/afex/hystrix-go/hystrix"
	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/fallback"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
	"github.com/sony/gobreaker/v2"

	"github.com/resilgen/resilgen/runtime/resil"
)

// The numbers of Dependency's annotations, for the peers.
const (
	attemptTimeout = time.Second
	attempts       = 3
	backoff        = 100 * time.Millisecond
	poolSize       = 100
)

type call = func(ctx context.Context, id int) (int, error)

// selects answers at once, but looks at its context as a real client does.
func selects(ctx context.Context, id int) (int, error) {
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	default:
		return id, nil
	}
}

// derives makes a context of its own first, as net/http and gRPC do.
func derives(ctx context.Context, id int) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return selects(ctx, id)
}

// callee gives one function to every method.
type callee call

func (c callee) Get(ctx context.Context, id int) (int, error)     { return c(ctx, id) }
func (c callee) Untimed(ctx context.Context, id int) (int, error) { return c(ctx, id) }
func (c callee) Keyed(ctx context.Context, id int) (int, error)   { return c(ctx, id) }
func (c callee) Hedged(ctx context.Context, id int) (int, error)  { return c(ctx, id) }
func (c callee) Broken(ctx context.Context, id int) (int, error)  { return c(ctx, id) }
func (c callee) Crowded(ctx context.Context, id int) (int, error) { return c(ctx, id) }

func generated(tb testing.TB, next call) Dependency {
	wrapper, err := NewResilientDependency(resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler))), callee(next))
	if err != nil {
		tb.Fatal(err)
	}
	return wrapper
}

func starter(tb testing.TB) Starter {
	wrapper, err := NewResilientStarter(resil.NewRegistry(), callee(selects))
	if err != nil {
		tb.Fatal(err)
	}
	return wrapper
}

// floor is the least that a call with a timeout costs with the standard library.
func floor(next call) call {
	return func(ctx context.Context, id int) (int, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		return next(ctx, id)
	}
}

func failsafeExecutor(next call) call {
	executor := failsafe.With[int](
		fallback.NewWithResult(0),
		retrypolicy.NewBuilder[int]().WithMaxAttempts(attempts).WithBackoff(backoff, time.Second).WithJitterFactor(0.25).Build(),
		circuitbreaker.NewBuilder[int]().WithFailureRateThreshold(0.5, 20, 10*time.Second).WithDelay(30*time.Second).Build(),
		bulkhead.New[int](poolSize),
		timeout.New[int](attemptTimeout),
	)
	return func(ctx context.Context, id int) (int, error) {
		return executor.WithContext(ctx).GetWithExecution(func(e failsafe.Execution[int]) (int, error) { return next(e.Context(), id) })
	}
}

var errFull = errors.New("full")

func gobreakerByHand(next call) call {
	breaker := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{
		Interval: 10 * time.Second, Timeout: 30 * time.Second, MaxRequests: 5,
		ReadyToTrip: func(c gobreaker.Counts) bool { return c.Requests >= 20 && 2*c.TotalFailures >= c.Requests },
	})
	slots, timed := make(chan struct{}, poolSize), floor(next)
	return func(ctx context.Context, id int) (int, error) {
		for attempt := 1; ; attempt++ {
			v, err := breaker.Execute(func() (int, error) {
				select {
				case slots <- struct{}{}:
					defer func() { <-slots }()
					return timed(ctx, id)
				default:
					return 0, errFull
				}
			})
			if err == nil {
				return v, nil
			}
			if attempt == attempts {
				return 0, nil // the fallback
			}
			time.Sleep(backoff << (attempt - 1))
		}
	}
}

// hystrixCommand has no retry to configure, and gives the callee no deadline.
// It frees a slot only after its caller has gone on, so at this rate it needs many more.
func hystrixCommand(next call) call {
	hystrix.ConfigureCommand("bench", hystrix.CommandConfig{Timeout: int(attemptTimeout.Milliseconds()), MaxConcurrentRequests: 1000 * poolSize})
	return func(ctx context.Context, id int) (int, error) {
		results := make(chan int, 2) // from the run, the fallback, or both
		err := hystrix.DoC(ctx, "bench", func(ctx context.Context) error {
			v, err := next(ctx, id)
			results <- v
			return err
		}, func(context.Context, error) error {
			results <- 0
			return nil
		})
		return <-results, err
	}
}

// refusing returns a wrapper whose Broken has an open breaker and whose Crowded has a full pool.
func refusing(tb testing.TB) Dependency {
	entered, left := make(chan struct{}), make(chan struct{})
	wrapper := generated(tb, func(ctx context.Context, id int) (int, error) {
		if id == 0 {
			return 0, errFull
		}
		close(entered)
		<-ctx.Done()
		return 0, nil
	})
	_, _ = wrapper.Broken(tb.Context(), 0)
	go func() {
		defer close(left)
		_, _ = wrapper.Crowded(tb.Context(), 1)
	}()
	tb.Cleanup(func() { <-left })
	<-entered
	return wrapper
}
