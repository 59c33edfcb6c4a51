// Package recipes holds the policies that most clients need. The manual's page of concepts explains them.
package recipes

import (
	"context"
	"errors"
)

//go:generate go tool resilgen

// ErrNotFound is an answer, and no failure.
var ErrNotFound = errors.New("not found")

// Accounts has what every client should have.
//
//resil:timeout 2s
//resil:breaker
//resil:expect ErrNotFound
type Accounts interface {
	Owner(ctx context.Context, account string) (string, error)
}

// Orders retries what is safe to repeat.
//
//resil:timeout 300ms total=1s
//resil:retry
//resil:breaker
type Orders interface {
	//resil:idempotent
	Status(ctx context.Context, id string) (string, error)

	//resil:idempotent key=requestID
	Place(ctx context.Context, requestID, sku string) error

	Refund(ctx context.Context, id string) error
}

// Suggestions is a dependency that a page can do without.
//
//resil:timeout 100ms
//resil:breaker
//resil:pool size=10
type Suggestions interface {
	//resil:readonly
	//resil:stale 10m for=everyone
	//resil:fallback resil.Zero
	Related(ctx context.Context, sku string) ([]string, error)
}

// Mail keeps to a provider's quota.
//
//resil:timeout 5s
//resil:breaker
//resil:limit 50/s wait=2s
type Mail interface {
	Send(ctx context.Context, to, text string) error
}
