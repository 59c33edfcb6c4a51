package audit

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// isLifeCycle reports whether a call only closes a described library's client, or checks its connection
// at the start. No policy should refuse those. What the program calls its own functions plays no part.
func isLifeCycle(c *flow.Call, t flow.Target) bool {
	if t.Fn.Pkg() == nil || library.Declaring(t.Fn.Pkg().Path()) == nil {
		return false
	}
	return cleansUp(t.Fn) || shape.ChecksHealth(t.Fn.Name()) && c.In.RunsOnce(true)
}

func cleansUp(fn *types.Func) bool { return shape.Of(fn.Signature(), fn.Pkg()).CleansUp(fn.Name()) }
