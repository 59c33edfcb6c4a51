// Package bench measures generated wrappers beside other resilience stacks.
package bench

import "context"

//go:generate go tool resilgen

// Starter has what init writes.
//
//resil:timeout 1s
//resil:breaker
type Starter interface {
	Get(ctx context.Context, id int) (int, error)

	//resil:breaker per=id
	Keyed(ctx context.Context, id int) (int, error)
}

// Dependency is what every stack calls.
//
//resil:timeout 1s
//resil:retry
//resil:breaker
//resil:pool
type Dependency interface {
	// Get has all five policies.
	//
	//resil:idempotent
	//resil:fallback resil.Zero
	Get(ctx context.Context, id int) (int, error)

	// Untimed has all but the timeout.
	//
	//resil:idempotent
	//resil:fallback resil.Zero
	//resil:timeout off
	Untimed(ctx context.Context, id int) (int, error)

	// Keyed has a breaker for each id.
	//
	//resil:idempotent
	//resil:fallback resil.Zero
	//resil:breaker per=id
	Keyed(ctx context.Context, id int) (int, error)

	// Hedged has an automatic hedge beside the five.
	//
	//resil:idempotent
	//resil:fallback resil.Zero
	//resil:hedge
	Hedged(ctx context.Context, id int) (int, error)

	// Broken is for measuring the refusal of an open breaker.
	//
	//resil:breaker min=1 cooldown=1h
	Broken(ctx context.Context, id int) (int, error)

	// Crowded is for measuring the refusal of a full pool.
	//
	//resil:timeout 1h
	//resil:pool size=1
	Crowded(ctx context.Context, id int) (int, error)
}
