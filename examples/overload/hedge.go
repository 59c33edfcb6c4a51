package overload

import "context"

// Profiles answers 95% of calls within 24ms, but a few take far longer.
//
//resil:timeout 2s
type Profiles interface {
	//resil:idempotent
	//resil:hedge 24ms
	Load(ctx context.Context) error
}
