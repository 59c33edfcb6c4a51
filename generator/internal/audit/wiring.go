package audit

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// Wiring is a wrapper that is never made, and what it should go round.
type Wiring struct {
	Client *model.Client
	// Interfaces are the types through which its calls are made today, its own included.
	Interfaces []types.Type
	// Methods are the hand-written ones that lead to those calls.
	Methods map[*types.Func]bool
	// Direct are the calls that are made on a concrete client.
	Direct []DirectCall
}

// DirectCall is a call that goes through no interface.
type DirectCall struct {
	Package *load.Package
	Expr    *ast.CallExpr
}

func (u *Wiring) addInterface(t types.Type) {
	if !slices.Contains(u.Interfaces, t) {
		u.Interfaces = append(u.Interfaces, t)
	}
}

func (u *Wiring) addCall(c *flow.Call) {
	if c.Callee != nil && c.Callee.On != nil && types.IsInterface(c.Callee.On) {
		u.addInterface(types.Unalias(c.Callee.On))
	} else if expr, ok := c.Expr.(*ast.CallExpr); ok {
		u.Direct = append(u.Direct, DirectCall{c.In.Pkg, expr})
	}
}

// checkWiring reports the annotated interfaces whose wrapper is never made.
func (a *auditor) checkWiring() {
	for _, w := range a.Wrappers {
		if w.Constructed || w.Client == nil {
			continue
		}
		a.report.Findings = append(a.report.Findings, Finding{
			Kind: Unwired, Pos: w.Client.Decl.Pos, Package: w.Client.Package.Path, Call: w.Constructor.Name(), Remedy: wrapperRemedy(w),
			Message: fmt.Sprintf("%s is annotated, but %s is never called", w.Client.Interface.Name(), w.Constructor.Name()),
		})
		a.wirings[w] = &Wiring{Client: w.Client, Interfaces: []types.Type{w.Client.Interface.Type()}, Methods: make(map[*types.Func]bool)}
		a.report.Unwired = append(a.report.Unwired, a.wirings[w])
		for _, f := range a.MayImplement(w) {
			a.unwired[f] = w
		}
	}
}
