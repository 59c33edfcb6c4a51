package chain

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// wiring is what the code says about which types stand behind which clients.
// Having the right methods is weak evidence: small interfaces are satisfied by accident.
type wiring struct {
	// arguments are the static types in each call of a client's constructor.
	arguments map[*model.Client][][]types.Type
	// claimed are the clients that a type is passed to, or declared to implement.
	claimed map[*types.TypeName][]*model.Client
	// candidates are the concrete types of the hand-written files.
	candidates []*types.TypeName
}

// wrapped is the position of the implementation among a constructor's arguments.
const wrapped = 1

func (g *graph) findWiring() wiring {
	w := wiring{arguments: make(map[*model.Client][][]types.Type), claimed: make(map[*types.TypeName][]*model.Client)}
	claim := func(t types.Type, client *model.Client) {
		if t != nil && client != nil && gotype.Name(t) != nil {
			w.claimed[gotype.Name(t)] = append(w.claimed[gotype.Name(t)], client)
		}
	}
	for _, wrapper := range g.program.Wrappers {
		for _, made := range wrapper.Constructions {
			var args []types.Type
			for _, arg := range made.Expr.(*ast.CallExpr).Args {
				args = append(args, made.In.Pkg.Info.TypeOf(arg))
			}
			if len(args) > wrapped {
				w.arguments[wrapper.Client] = append(w.arguments[wrapper.Client], args)
				claim(args[wrapped], wrapper.Client)
			}
		}
	}
	for _, pkg := range g.program.Packages {
		if !hasBodies(pkg) {
			continue
		}
		for _, file := range pkg.Files {
			generated := file.Generated()
			for node := range ast.Preorder(file.Syntax) {
				switch node := node.(type) {
				case *ast.TypeSpec:
					obj, ok := pkg.Info.Defs[node.Name].(*types.TypeName)
					if ok && !obj.IsAlias() && !types.IsInterface(obj.Type()) && !generated {
						w.candidates = append(w.candidates, obj)
					}
				case *ast.ValueSpec:
					if declared := pkg.Info.TypeOf(node.Type); declared != nil && len(node.Values) == 1 {
						claim(pkg.Info.TypeOf(node.Values[0]), g.clients[gotype.Name(declared)])
					}
				}
			}
		}
	}
	return w
}

// passedAs returns the concrete types given as one argument of a client's
// constructor, and whether those are all that it is ever given.
func (w wiring) passedAs(client *model.Client, position int) (passed []*types.TypeName, complete bool) {
	complete = len(w.arguments[client]) > 0
	for _, args := range w.arguments[client] {
		if position >= len(args) || args[position] == nil || gotype.Name(args[position]) == nil || types.IsInterface(args[position]) {
			complete = false
		} else if t := gotype.Name(args[position]); !slices.Contains(passed, t) {
			passed = append(passed, t)
		}
	}
	return passed, complete
}

// implementations returns the types that stand, or probably stand, behind a client.
func (g *graph) implementations(client *model.Client) []*types.TypeName {
	found, complete := g.wiring.passedAs(client, wrapped)
	if complete {
		return found
	}
	for _, t := range g.wiring.candidates {
		claims := g.wiring.claimed[t]
		isFallback := slices.ContainsFunc(client.Receivers, func(receiver types.Type) bool { return gotype.Name(receiver) == t })
		if !slices.Contains(found, t) && (claims == nil && !isFallback || slices.Contains(claims, client)) &&
			implements(t, client.Interface.Type()) && !g.decorates(t, client) {
			found = append(found, t)
		}
	}
	return found
}

// decorates reports whether t passes calls on to the same interface. It then
// sits above the wrapper as likely as below it.
func (g *graph) decorates(t *types.TypeName, client *model.Client) bool {
	return slices.ContainsFunc(client.Methods, func(m *model.Method) bool {
		fn := g.methodOf(t, m.Func)
		return fn != nil && slices.ContainsFunc(g.reach(fn), func(p path) bool { return p.last().guarded == m })
	})
}

func implements(t *types.TypeName, iface types.Type) bool {
	methods := iface.Underlying().(*types.Interface)
	generic := shape.TypeParamsOf(iface).Len() > 0 || shape.TypeParamsOf(t.Type()).Len() > 0
	for want := range methods.Methods() {
		have := gotype.Method(t.Type(), want.Pkg(), want.Name())
		if have == nil {
			return false
		}
		// Which instance is meant is not known, so generic signatures are compared by size.
		a, b := have.Signature(), want.Signature()
		sameSize := a.Params().Len() == b.Params().Len() && a.Results().Len() == b.Results().Len()
		if !types.Identical(a, b) && (!sameSize || !generic) {
			return false
		}
	}
	return methods.NumMethods() > 0
}

// methodOf returns t's method with the name and size of want, if its body is loaded.
func (g *graph) methodOf(t *types.TypeName, want types.Object) *flow.Function {
	method := gotype.Method(t.Type(), want.Pkg(), want.Name())
	if method == nil || method.Signature().Params().Len() != want.Type().(*types.Signature).Params().Len() {
		return nil
	}
	return g.program.Body(method)
}

// fallbackBodies returns the functions that a fallback stands for.
func (g *graph) fallbackBodies(client *model.Client, f model.Fallback, implementations []*types.TypeName) (bodies []*flow.Function) {
	var owners []*types.TypeName
	switch {
	case f.Kind == model.Sibling:
		owners = implementations
	case f.Kind == model.Receiver && types.IsInterface(f.Receiver):
		owners = g.receiverTypes(client, f.Receiver, implementations)
	default:
		if fn, ok := f.Object.(*types.Func); ok {
			bodies = append(bodies, g.program.Body(fn))
		}
	}
	for _, t := range owners {
		bodies = append(bodies, g.methodOf(t, f.Object))
	}
	return slices.DeleteFunc(bodies, func(fn *flow.Function) bool { return fn == nil })
}

// receiverTypes returns what stands behind a fallback receiver of interface type, if that is clear.
func (g *graph) receiverTypes(client *model.Client, receiver types.Type, implementations []*types.TypeName) []*types.TypeName {
	if passed, _ := g.wiring.passedAs(client, wrapped+1+client.ReceiverIndex(receiver)); passed != nil {
		return passed
	}
	others := slices.DeleteFunc(slices.Clone(g.wiring.candidates), func(t *types.TypeName) bool {
		return slices.Contains(implementations, t) || !implements(t, receiver)
	})
	if len(others) == 1 {
		return others
	}
	return nil
}
