package flow

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// Origins is what a function value is, as far as the code near it shows. Unlike a call's
// targets, it mixes in nothing that other callers pass or that other structs hold.
type Origins struct {
	Literals []*Function
	Named    []Callee // functions and method values
	// Inputs are the parameters and fields at which the trail stops.
	Inputs []*types.Var
}

// Called returns the origins of the function value that c calls. A call with a Callee has none.
func (c *Call) Called() Origins { return originsOf(c.function) }

// Passed returns the origins of each of c's arguments. One that is no function has none.
func (c *Call) Passed() []Origins {
	all := make([]Origins, len(c.args))
	for i, arg := range c.args {
		_, isFunction := gotype.Underlying(paramType(c.Signature, i)).(*types.Signature)
		if isFunction {
			all[i] = originsOf(arg)
		}
	}
	return all
}

// originsOf goes back along assignments, and into the results of the functions that are called.
func originsOf(start *node) (o Origins) {
	var seen []*node
	for pending := []*node{start}; len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if n == nil || n.shared || slices.Contains(seen, n) {
			continue
		}
		seen = append(seen, n)
		switch v := n.origin; {
		case n.input != nil:
			o.Inputs = append(o.Inputs, n.input)
		case v != nil && v.literal != nil:
			o.Literals = append(o.Literals, v.literal)
		case v != nil && v.named != nil:
			o.Named = append(o.Named, *v.named)
		default:
			pending = append(pending, n.from...)
		}
	}
	return o
}
