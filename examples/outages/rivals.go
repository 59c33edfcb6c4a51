package main

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
)

// retryByHand is the loop that most programs start with.
func retryByHand(attempts int, next callFunc) callFunc {
	return func(ctx context.Context) error {
		err := next(ctx)
		for n := 1; n < attempts && err != nil && sleep(ctx, 10*time.Millisecond) == nil; n++ {
			err = next(ctx)
		}
		return err
	}
}

func withTimeout(limit time.Duration, next callFunc) callFunc {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return next(ctx)
	}
}

// withFailsafe runs next under failsafe-go's policies, the first outermost.
func withFailsafe(next callFunc, policies ...failsafe.Policy[any]) callFunc {
	executor := failsafe.With(policies...)
	return func(ctx context.Context) error {
		return executor.WithContext(ctx).RunWithExecution(func(e failsafe.Execution[any]) error { return next(e.Context()) })
	}
}

// failsafeRetry pauses about as long as retry backoff=10ms.
func failsafeRetry(attempts int) retrypolicy.Builder[any] {
	return retrypolicy.NewBuilder[any]().WithMaxAttempts(attempts).
		WithBackoff(10*time.Millisecond, time.Second).WithJitterFactor(0.25).ReturnLastFailure()
}

// semaphore is a hand-written pool, whose queue has no bound.
type semaphore chan struct{}

func (s semaphore) run(ctx context.Context, next callFunc) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return next(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}
