package overload

import "context"

// Renderer has a capacity that changes as its machines come and go.
//
//resil:timeout 2s
//resil:pool size=150 adaptive
type Renderer interface {
	Render(ctx context.Context) error
}
