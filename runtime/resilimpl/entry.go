package resilimpl

import "context"

// Call runs attempt under m's policy, on the caller's goroutine, and then the
// fallbacks if it has failed. None of the functions escapes to the heap.
func Call[T any](ctx context.Context, m Method, attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return run(ctx, &m, attempt, nil, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
}

// CallAsync is [Call] for a method with detach or hedge, whose attempts run on
// their own goroutines.
func CallAsync[T any](ctx context.Context, m Method, attempt func(context.Context) (T, error), fallbacks ...func(context.Context) (T, error)) (T, error) {
	return run(ctx, &m, nil, attempt, len(fallbacks), func(ctx context.Context, i int) (T, error) { return fallbacks[i](ctx) })
}

// Do is [Call] for a method that returns only an error.
func Do(ctx context.Context, m Method, attempt func(context.Context) error, fallbacks ...func(context.Context) error) error {
	_, err := run(ctx, &m, func(ctx context.Context) (none, error) { return none{}, attempt(ctx) }, nil,
		len(fallbacks), func(ctx context.Context, i int) (none, error) { return none{}, fallbacks[i](ctx) })
	return err
}

// DoAsync is [CallAsync] for a method that returns only an error.
func DoAsync(ctx context.Context, m Method, attempt func(context.Context) error, fallbacks ...func(context.Context) error) error {
	_, err := run(ctx, &m, nil, func(ctx context.Context) (none, error) { return none{}, attempt(ctx) },
		len(fallbacks), func(ctx context.Context, i int) (none, error) { return none{}, fallbacks[i](ctx) })
	return err
}

// Succeed is [resil.Zero] for a method that returns only an error.
func Succeed(context.Context) error { return nil }

type none = struct{}
