// Package bench measures generated wrappers beside other resilience stacks.
package bench

import "context"

//go:generate go tool resilgen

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
