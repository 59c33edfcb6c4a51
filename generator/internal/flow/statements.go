package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// reader turns one file into flows and calls. It visits each expression once.
type reader struct {
	*Program
	file      *load.File
	info      *types.Info
	top       *Function // the file's initialisers
	in        *Function
	statement token.Pos
	placeOf   map[ast.Node]*Place
	renewed   map[*types.Var]*node // the parameters that have been given another value
}

// declare adds a file's functions, so that all are known before any is read.
func (p *Program) declare(pkg *load.Package, file *load.File) *reader {
	top := &Function{Name: pkg.Name + ".init", Pkg: pkg, Generated: file.Generated()}
	r := &reader{Program: p, file: file, info: pkg.Info, top: top, renewed: make(map[*types.Var]*node)}
	p.Functions = append(p.Functions, top)
	r.placeOf = make(map[ast.Node]*Place)
	for _, found := range connection.In(pkg.Info, file.Syntax) {
		r.placeOf[found.Node] = &Place{Place: found}
		if !top.Generated {
			p.places = append(p.places, r.placeOf[found.Node])
		}
	}
	for _, decl := range file.Syntax.Decls {
		decl, ok := decl.(*ast.FuncDecl)
		if !ok || decl.Body == nil {
			continue
		}
		if object, ok := pkg.Info.Defs[decl.Name].(*types.Func); ok {
			f := &Function{
				Name: gotype.FuncName(object), Pkg: pkg, Object: object, Decl: decl, Signature: object.Signature(),
				Generated: top.Generated, accepted: r.acceptance(decl.Pos()),
			}
			p.Functions, p.bodies[object] = append(p.Functions, f), f
			for param := range f.Signature.Params().Variables() {
				p.input(param)
			}
			if decl.Recv != nil {
				c := p.channel(object.Name(), f.Signature)
				p.serve(c, f)
				c.methods = append(c.methods, f)
			}
		}
	}
	return r
}

// acceptance returns the unguarded directive that is about the line of one of the positions, or nil.
func (r *reader) acceptance(positions ...token.Pos) *scan.Acceptance {
	for _, a := range r.file.Acceptances {
		for _, pos := range positions {
			if r.Fset.Position(pos).Line == a.Line {
				return a
			}
		}
	}
	return nil
}

// acceptedAt returns the unguarded directive that is about an expression, its statement or its function, or nil.
func (r *reader) acceptedAt(e ast.Expr) *scan.Acceptance {
	return cmp.Or(r.acceptance(e.Pos(), r.statement), r.in.accepted)
}

func (r *reader) read() {
	for _, decl := range r.file.Syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); !ok {
			r.walk(r.top, decl)
		} else if object, ok := r.info.Defs[fn.Name].(*types.Func); ok && fn.Body != nil {
			r.walk(r.bodies[object], fn.Body)
		}
	}
}

// nested adds a literal or a goroutine of the current function.
func (r *reader) nested(signature *types.Signature) *Function {
	f := &Function{Name: r.in.Name, Pkg: r.in.Pkg, Signature: signature, Parent: r.in, Generated: r.in.Generated, accepted: r.in.accepted}
	r.Functions, r.in.Nested = append(r.Functions, f), append(r.in.Nested, f)
	return f
}

func (r *reader) walk(in *Function, root ast.Node) {
	defer func(outer *Function, statement token.Pos) { r.in, r.statement = outer, statement }(r.in, r.statement)
	r.in = in
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n.(type) {
		case ast.Stmt, ast.Spec:
			r.statement = n.Pos()
		}
		switch n := n.(type) {
		case *ast.AssignStmt:
			values := r.evalAll(n.Rhs)
			for i, left := range n.Lhs {
				r.renew(left, stack[len(stack)-1])
				r.store(left, at(values, i))
			}
		case *ast.ValueSpec:
			values := r.evalAll(n.Values)
			for i, name := range n.Names {
				if n.Values != nil {
					r.store(name, at(values, i))
				} else if v, ok := r.info.Defs[name].(*types.Var); ok && isStruct(v.Type()) && !r.isOwn(v.Type()) {
					zero := &value{kind: libraryValue, typ: v.Type()}
					r.madeAt(n, zero)
					r.noteProxy(name, zero)
					r.store(name, r.holding(zero))
				}
			}
		case *ast.ReturnStmt:
			for i, result := range r.evalAll(n.Results) {
				if i < in.Signature.Results().Len() {
					assign(r.variable(in.Signature.Results().At(i)), result)
				}
			}
		case *ast.SendStmt:
			r.store(n.Chan, r.eval(n.Value))
		case *ast.ForStmt:
			in.loops, in.Endless = append(in.loops, n), in.Endless || n.Cond == nil
			return true
		case *ast.RangeStmt:
			in.loops = append(in.loops, n)
			r.rangeOver(n)
		case *ast.GoStmt:
			goroutine := r.nested(nil)
			goroutine.Goroutine = true
			r.walk(goroutine, n.Call)
		case *ast.TypeSpec:
		case ast.Expr:
			r.eval(n)
		default:
			return true
		}
		return false
	})
}

func (r *reader) rangeOver(loop *ast.RangeStmt) {
	elements := r.eval(loop.X)
	switch t := r.info.TypeOf(loop.X); gotype.Underlying(t).(type) {
	case *types.Chan:
		r.in.Waits, r.in.Endless = true, true
	case *types.Signature:
		elements = r.holding(unseen)
	}
	r.store(loop.Key, elements)
	r.store(loop.Value, elements)
	r.walk(r.in, loop.Body)
}

// renew forgets what a local variable or a parameter held, if the assignment is in the block
// that declares it and so always happens, as in client = wrap(client).
func (r *reader) renew(left ast.Expr, block ast.Node) {
	name, _ := left.(*ast.Ident)
	v, ok := r.info.Uses[name].(*types.Var)
	if _, isBlock := block.(*ast.BlockStmt); ok && isBlock && v.Parent() != nil && v.Parent().End() == block.End() && types.IsInterface(v.Type()) {
		if v.Kind() == types.ParamVar {
			r.renewed[v] = new(node) // the callers that are read later must still fill the parameter itself
		} else if old := r.variables[v.Pos()]; v.Kind() == types.LocalVar && old != nil && old.fed {
			r.variables[v.Pos()] = new(node)
		}
	}
}

// store assigns to a variable, a field or an element.
func (r *reader) store(left ast.Expr, from *node) {
	switch left := ast.Unparen(left).(type) {
	case *ast.Ident:
		if v, ok := r.info.ObjectOf(left).(*types.Var); ok {
			assign(cmp.Or(r.renewed[v], r.variable(v)), from)
		} else if left.Name != "_" { // the variable of a type switch has no object
			r.variables[left.Pos()] = join(from)
		}
	case *ast.SelectorExpr:
		base := r.eval(left.X)
		switch v, ok := r.info.Uses[left.Sel].(*types.Var); {
		case ok && r.IsHandWritten(v):
			assign(r.input(v), from)
		case ok && v.IsField():
			r.stores = append(r.stores, store{base, from, v.Name()})
			r.handOver(left, from, v.Type())
		case ok:
			r.stores = append(r.stores, store{r.global(v), from, ""})
		}
	case *ast.IndexExpr:
		r.store(left.X, join(from, r.eval(left.Index)))
	case *ast.StarExpr:
		r.store(left.X, from)
	case nil:
	default:
		r.eval(left)
	}
}

func at(nodes []*node, i int) *node {
	if i < len(nodes) {
		return nodes[i]
	}
	return nil
}

func isStruct(t types.Type) bool {
	_, ok := gotype.Underlying(t).(*types.Struct)
	return ok
}
