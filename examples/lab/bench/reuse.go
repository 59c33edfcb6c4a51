package bench

import "context"

// Product is a small result.
type Product struct {
	ID   int
	Name string
	Tags []string
}

// Catalog has one method three times, to show what stale and coalesce add.
//
//resil:timeout 1s
//resil:method Plain,Stale,Coalesced readonly
type Catalog interface {
	Plain(ctx context.Context, id int) (*Product, error)

	//resil:stale 10m for=everyone
	Stale(ctx context.Context, id int) (*Product, error)

	//resil:coalesce for=everyone
	Coalesced(ctx context.Context, id int) (*Product, error)
}
