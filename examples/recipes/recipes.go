// Package recipes holds the policies that most clients need. The manual's guides explain them.
package recipes

import (
	"context"
	"errors"
)

//go:generate go tool resilgen

// These are the errors of Accounts: an answer, one that passes, and one that does not.
var (
	ErrNotFound = errors.New("not found")
	ErrBusy     = errors.New("busy")
	ErrCorrupt  = errors.New("the record is corrupt")
)

// Accounts has what every client should have.
//
//resil:timeout 2s
//resil:breaker
//resil:expect ErrNotFound
//resil:transient ErrBusy,503
//resil:failure ErrCorrupt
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

// Product is what the catalogue knows of one item.
type Product struct{ ID, Title string }

// Catalog goes on answering while its service is down.
//
//resil:timeout 500ms
//resil:breaker
//resil:expect ErrNotFound
type Catalog interface {
	//resil:readonly
	//resil:stale 10m for=everyone
	//resil:coalesce for=everyone
	Product(ctx context.Context, id string) (*Product, error)

	Delete(ctx context.Context, id string) error
}

// Suggestions is a dependency that a page can do without.
//
//resil:timeout 100ms
//resil:breaker
//resil:pool size=10
type Suggestions interface {
	//resil:readonly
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
