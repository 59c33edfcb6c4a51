package drill

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// rewriteWrappers has each constructor in a generated file add a layer, and lets the probe shorten the pauses between retries.
func (r *rewriter) rewriteWrappers() {
	for _, client := range r.clients {
		if r.pkg.PkgPath != client.Package.Path {
			continue
		}
		names := scan.GeneratedNames(client.Interface.Name())
		for _, decl := range r.syntax.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			switch {
			case !ok:
			case decl.Name.Name == names.Constructor:
				r.insert(decl.Body.Lbrace+1, fmt.Sprintf(" %s = %s%s(%[1]s);", decl.Type.Params.List[1].Names[0].Name, layerFunc, client.Interface.Name()))
			case r.receiver(decl) == client.Package.Path+"."+names.Policies:
				for n := range ast.Preorder(decl.Body) {
					if call, ok := n.(*ast.CallExpr); ok && strings.HasSuffix(types.ExprString(call.Fun), ".Method") && len(call.Args) == 2 {
						r.insert(call.Args[1].Pos(), fmt.Sprintf("%s(%q+%s, ", r.qualify(r.probePath, "Hurry"), clientKey(client)+".", types.ExprString(call.Args[0])))
						r.insert(call.Args[1].End(), ")")
					}
				}
			}
		}
	}
}

// rewriteSites gives a wrapper and a layer to each value that becomes a client's interface.
func (r *rewriter) rewriteSites() {
	wrap := func(by string, expr ast.Expr, to types.Type) {
		client := r.clientFor(to)
		if client == nil || by == assertedFunc && client.TypeParams.Len() > 0 { // its type arguments cannot be inferred
			return
		}
		r.pass(expr, client.Package.Path, by+client.Interface.Name())
	}
	for _, site := range conversion.Find(r.pkg.TypesInfo, r.syntax) {
		if site.Results == 1 {
			wrap(wrapFunc, site.Expr, site.To)
		}
	}
	ast.PreorderStack(r.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if assertion, ok := n.(*ast.TypeAssertExpr); ok {
			// A mock that returns another mock takes it out of an empty interface.
			if assertion.Type != nil {
				wrap(assertedFunc, assertion.X, r.pkg.TypesInfo.TypeOf(assertion.Type))
			}
			// An added wrapper must not hide a value's own type, or its optional methods.
			if r.clientFor(r.pkg.TypesInfo.TypeOf(assertion.X)) != nil {
				r.pass(assertion.X, r.probePath, "Plain")
			}
		}
		// A generated or foreign client becomes its interface in its own constructor, which cannot import the wrapper.
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return true
		}
		switch stack[len(stack)-1].(type) {
		case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
			return true
		}
		fn, made := typeutil.StaticCallee(r.pkg.TypesInfo, call), r.pkg.TypesInfo.TypeOf(call)
		if name := gotype.Name(made); fn != nil && name != nil && fn.Pkg() == name.Pkg() &&
			!slices.ContainsFunc(r.clients, func(c *model.Client) bool { return sameType(c.Interface, name) }) {
			wrap(wrapFunc, call, made)
		}
		return true
	})
}

// clientFor returns the client whose wrapper can stand where a value becomes an interface in the file, or nil.
func (r *rewriter) clientFor(to types.Type) *model.Client {
	name := gotype.Name(to)
	if name == nil || !types.IsInterface(to) {
		return nil
	}
	var embedding *model.Client
	for _, client := range r.clients {
		if !r.canImport(client) {
			continue
		}
		if sameType(client.Interface, name) {
			return client
		}
		declared := client.Interface.Type().Underlying().(*types.Interface)
		embeds := slices.ContainsFunc(slices.Collect(declared.EmbeddedTypes()), func(t types.Type) bool { return sameType(gotype.Name(t), name) })
		if embeds && embedding == nil && declared.NumMethods() == to.Underlying().(*types.Interface).NumMethods() {
			embedding = client
		}
	}
	return embedding
}

// sameType goes by names, because the model and the tests were type-checked apart.
func sameType(a, b *types.TypeName) bool {
	return a != nil && a.Name() == b.Name() && a.Pkg().Path() == b.Pkg().Path()
}

func (r *rewriter) canImport(client *model.Client) bool {
	home := client.Package
	switch {
	case client.File.Test:
		return strings.HasSuffix(r.path, "_test.go") && filepath.Dir(r.path) == home.Dir.Path && (r.pkg.PkgPath == home.Path || r.pkg.PkgPath == home.Path+"_test")
	case r.pkg.PkgPath == home.Path:
		return true
	}
	return home.Name != "main" && load.CanImport(r.pkg.PkgPath, home.Path) && !slices.Contains(r.imports[home.Path], r.pkg.PkgPath)
}
