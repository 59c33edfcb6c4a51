package overload

import "context"

// Query is one tenant's search.
type Query struct {
	Tenant string
	Text   string
}

// Search gives each tenant its own rate, breaker and part of the pool.
//
//resil:timeout 500ms
//resil:limit 100/s per=q.Tenant keys=1000
//resil:breaker per=q.Tenant keys=1000
//resil:pool size=50 per=q.Tenant each=10
type Search interface {
	Find(ctx context.Context, q Query) error
}
