package bench

import (
	"context"
	"strconv"
	"testing"

	"golang.org/x/sync/singleflight"

	"github.com/resilgen/resilgen/runtime/resil"
)

type productCall func(ctx context.Context, id int) (*Product, error)

func (c productCall) Plain(ctx context.Context, id int) (*Product, error)     { return c(ctx, id) }
func (c productCall) Stale(ctx context.Context, id int) (*Product, error)     { return c(ctx, id) }
func (c productCall) Coalesced(ctx context.Context, id int) (*Product, error) { return c(ctx, id) }

func (c productCall) id(ctx context.Context, id int) (int, error) {
	product, err := c(ctx, id)
	return product.ID, err
}

// singleFlight lets each caller leave at its own deadline, as coalesce does. It copies nothing.
func singleFlight(next call) call {
	var group singleflight.Group
	return func(ctx context.Context, id int) (int, error) {
		select {
		case r := <-group.DoChan(strconv.Itoa(id), func() (any, error) { return next(context.WithoutCancel(ctx), id) }):
			return r.Val.(int), r.Err
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func BenchmarkReuse(b *testing.B) {
	product := &Product{7, "A kettle", []string{"kitchen", "steel"}}
	next := productCall(func(ctx context.Context, id int) (*Product, error) {
		_, err := selects(ctx, id)
		return product, err
	})
	catalog, err := NewResilientCatalog(resil.NewRegistry(), next)
	if err != nil {
		b.Fatal(err)
	}
	plain := productCall(catalog.Plain).id
	measure(b, "floor", floor(next.id), nil)
	measure(b, "resilgen", plain, nil)
	measure(b, "stale", productCall(catalog.Stale).id, nil)
	measure(b, "coalesce", productCall(catalog.Coalesced).id, nil)
	measure(b, "singleflight", singleFlight(plain), nil)
}
