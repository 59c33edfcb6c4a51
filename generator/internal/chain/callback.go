package chain

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// slot is a callback parameter of a guarded method.
type slot struct {
	method *model.Method
	index  int
}

// isReplayed reports whether the callback can run more than once. Without replay=, its first run ends the retries.
func (s slot) isReplayed() bool {
	return s.method.Policy.MaxAttempts() > 1 &&
		slices.ContainsFunc(s.method.Consumed, func(c shape.Consumed) bool { return c.Root == s.index && c.Kind == shape.Replayed })
}

// runsDuringCall is false where a result outlives the call, as a subscription does, and the callback may too.
func (s slot) runsDuringCall() bool { return len(s.method.Shape.Lasting) == 0 }

// callback is a function that is passed to a guarded method.
type callback struct {
	slot
	call call // of the function, as if by the one that passes it
}

// callbacksIn returns the callbacks that one call passes.
func (g *graph) callbacksIn(made *flow.Call) (found []callback) {
	args := made.Expr.(*ast.CallExpr).Args
	for i, passed := range made.Passed() {
		meanings := g.meaningsOf(passed)
		if meanings == nil {
			continue
		}
		for _, s := range g.slotsOf(made, i, nil) {
			for _, c := range meanings {
				c.caller, c.pos, c.passes, c.background = made.In.Declared(), args[min(i, len(args)-1)].Pos(), true, !s.runsDuringCall()
				found = append(found, callback{s, c})
			}
		}
	}
	return found
}

// slotsOf returns where argument i of a call ends up: in a guarded method, at once or through helpers that pass it on.
func (g *graph) slotsOf(made *flow.Call, i int, seen []*flow.Function) (slots []slot) {
	if made.Callee == nil {
		return nil
	}
	c, _ := g.classify(*made.Callee)
	helper := c.callee
	switch {
	case c.guarded != nil:
		return []slot{{c.guarded, min(i, c.guarded.Shape.Params().Len()-1)}}
	case helper == nil || slices.Contains(seen, helper) || i >= helper.Signature.Params().Len():
		return nil
	}
	for _, inner := range callsWithin(helper) {
		for j, passed := range inner.Passed() {
			if uses(passed, helper.Signature.Params().At(i)) {
				slots = append(slots, g.slotsOf(inner, j, append(seen, helper))...)
			}
		}
	}
	return slots
}

// callsWithin returns the calls that are written in f, those of its literals and goroutines included.
func callsWithin(f *flow.Function) []*flow.Call {
	calls := slices.Clip(f.Calls)
	for _, inner := range f.Nested {
		calls = append(calls, callsWithin(inner)...)
	}
	return calls
}

// uses reports whether a function value is the parameter, or a literal that calls it or passes it on.
func uses(value flow.Origins, param *types.Var) bool {
	isParam := func(o flow.Origins) bool { return slices.Contains(o.Inputs, param) }
	for _, literal := range value.Literals {
		for _, made := range callsWithin(literal) {
			if isParam(made.Called()) || slices.ContainsFunc(made.Passed(), isParam) {
				return true
			}
		}
	}
	return isParam(value)
}

// checkCallbacks checks what is called from the callbacks that a call passes to guarded methods.
func (c *checker) checkCallbacks(made *flow.Call) {
	for _, passed := range c.callbacksIn(made) {
		paths := []path{nil}
		if passed.call.callee != nil {
			paths = c.reach(passed.call.callee)
		}
		for _, rest := range paths {
			whole := append(path{passed.call}, rest...)
			if whole.last().guarded == nil {
				continue
			}
			c.checkNesting(passed.method, whole)
			if passed.isReplayed() {
				c.checkWrite(passed.method, whole)
			}
		}
	}
}
