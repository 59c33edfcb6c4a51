package overload

import "context"

// Orders keeps ten of its fifty slots out of the reach of reports.
//
//resil:timeout 1s
//resil:pool size=50 reserve=20%
type Orders interface {
	//resil:priority critical
	Checkout(ctx context.Context) error

	//resil:priority low
	Report(ctx context.Context) error
}
