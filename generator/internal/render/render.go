// Package render describes resolved clients to the templates.
//
// It takes the clients of one source file, which must have resolved without an error, and gives the
// source of their generated file. It turns types into text, and the model into the plain views of
// package templates. It decides no policy and reports no finding, so an error from it is a fault in
// resilgen.
package render

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/templates"
)

// File returns the generated source for the clients of one source file. Previous is what was generated before, or nil.
func File(clients []*model.Client, previous []byte) ([]byte, error) {
	view, err := describe(clients)
	if err != nil {
		return nil, err
	}
	view.Previous = previous
	return templates.Render(view)
}

// FailedResults returns the types that [File] declares to carry a failure in place of a missing result, by method and
// by the index of that result. Each is a struct of one error, with the type parameters of its client.
func FailedResults(clients []*model.Client) (map[*model.Method]map[int]string, error) {
	view, err := describe(clients)
	names := make(map[*model.Method]map[int]string)
	for i, client := range view.Clients {
		for j, method := range client.Methods {
			if method.Guard == nil {
				continue
			}
			byResult := make(map[int]string)
			for _, failed := range method.Guard.Failed {
				byResult[failed.Result] = failed.StandIn.Failure
			}
			names[clients[i].Methods[j]] = byResult
		}
	}
	return names, err
}

func describe(clients []*model.Client) (templates.File, error) {
	pkg, source := clients[0].Package, clients[0].File
	taken := slices.Collect(maps.Keys(pkg.Dir.Declared(pkg.Name)))
	typeParams := make(map[*types.TypeParam]string)
	for _, client := range clients {
		for param := range client.TypeParams.TypeParams() {
			name := param.Obj().Name()
			if name == "_" {
				name = "Unused" + strconv.Itoa(param.Index()+1)
			}
			typeParams[param], taken = name, append(taken, name)
		}
	}
	view := templates.File{Package: pkg.Name, Imports: templates.NewImports(taken)}
	if source.Constraint != nil {
		view.Constraint = source.Constraint.String()
	}
	r := renderer{Speller: &spell.Speller{
		Package: pkg.Types, TypeParams: typeParams,
		Qualify: func(other *types.Package) string { return view.Imports.Name(other.Path(), other.Name()) },
	}}
	for _, client := range clients {
		view.Clients = append(view.Clients, r.client(client, view.Imports))
	}
	return view, r.Err
}

type renderer struct {
	*spell.Speller
	extras *extras
}

// extras are the declarations that one client's methods need, in the order of their first use.
type extras struct {
	suffix  string // "OfInventory"
	imports *templates.Imports

	standInTypes []types.Type
	standIns     []*templates.StandIn
	plans        map[*layout.Node]*templates.Plan
	functions    [2][]*templates.Plan // by layout.Job
}

// declare takes the name for one of the extras, which is about the type t.
func (r renderer) declare(prefix string, t types.Type) string {
	name := "Result"
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		name = named.Obj().Name()
	}
	return r.extras.imports.Declare(prefix, name, r.extras.suffix)
}

func (r renderer) client(c *model.Client, imports *templates.Imports) templates.Client {
	names := scan.GeneratedNames(c.Interface.Name())
	view := templates.Client{
		Name: c.Name, Interface: c.Interface.Name(), Budget: c.Budget,
		Wrapper: names.Wrapper, Constructor: names.Constructor, Policies: names.Policies,
	}
	r.extras = &extras{plans: make(map[*layout.Node]*templates.Plan), suffix: strings.TrimPrefix(names.Policies, "policies"), imports: imports}
	view.TypeParams = TypeParams(r.Speller, c.TypeParams)
	if c.Connection != nil {
		view.GuardPackage = c.Connection.Package
	}
	for _, receiver := range c.Receivers {
		view.Receivers = append(view.Receivers, templates.Param{Name: model.ReceiverName(receiver), Type: r.Type(receiver)})
	}
	for _, m := range c.Methods {
		method := templates.Method{Name: m.Name}
		if c.Connection == nil { // a guard has no such method, and must not import what its signature names
			method = Method(r.Speller, m.Name, m.Shape)
		}
		method.Forwarded, method.Write = m.Forwarded, write(m.Write)
		if m.Guarded() {
			method.Guard = r.guard(m)
		}
		view.Methods = append(view.Methods, method)
	}
	view.StandIns, view.KeyFunctions, view.CopyFunctions = r.extras.standIns, r.extras.functions[layout.Key], r.extras.functions[layout.Copy]
	return view
}

// TypeParams describes a list of type parameters.
func TypeParams(s *spell.Speller, list *types.TypeParamList) (params []templates.Param) {
	for param := range list.TypeParams() {
		params = append(params, templates.Param{Name: s.Type(param), Type: s.Type(param.Constraint())})
	}
	return params
}

// Method describes a method's name and signature.
func Method(s *spell.Speller, name string, method *shape.Shape) templates.Method {
	view := renderer{Speller: s}.signature(method.Signature, func(i int) string { return model.ParamName(method, i) })
	view.Name = name
	return view
}

// function describes the signature of a callback, or of a result's method.
func (r renderer) function(sig *types.Signature) templates.Method {
	return r.signature(sig, func(i int) string {
		if name := sig.Params().At(i).Name(); name != "" && name != "_" {
			return name
		}
		return fmt.Sprint("arg", i+1)
	})
}

func (r renderer) signature(sig *types.Signature, paramName func(int) string) templates.Method {
	view := templates.Method{Variadic: sig.Variadic()}
	for i := range sig.Params().Len() {
		view.Params = append(view.Params, templates.Param{Name: paramName(i), Type: r.Param(sig, i)})
	}
	for result := range sig.Results().Variables() {
		view.Results = append(view.Results, r.Type(result.Type()))
	}
	return view
}

// matcherFuncs has no entry for a predicate, which is a matcher already.
var matcherFuncs = map[model.ErrorKind]templates.Func{
	model.Sentinel: "resilimpl.Is", model.ErrorType: "resilimpl.As", model.Status: "resilimpl.Status", model.StatusClass: "resilimpl.StatusClass",
	model.GRPCCode: "resilgrpc.Code", model.ConnectCode: "resilconnect.Code",
}

func (r renderer) errorLists(m *model.Method) templates.ErrorLists {
	lists := templates.ErrorLists{Answers: r.matchers(m.Answers), Transient: r.matchers(m.Transient), Failures: r.matchers(m.Failures)}
	for _, l := range library.WithBases(m.Libraries) {
		if l.Check != "" {
			lists.Checks = append(lists.Checks, templates.Func(l.Check))
		}
		if l.Adapter != "" {
			lists.Adapters = append(lists.Adapters, l.Adapter)
		}
	}
	return lists
}

func (r renderer) matchers(refs []model.ErrorRef) (list []templates.Matcher) {
	for _, ref := range refs {
		expr := strconv.Itoa(ref.Status)
		if ref.Object != nil {
			expr = r.Object(ref.Object)
		}
		if ref.Pointer {
			expr = "*" + expr
		}
		list = append(list, templates.Matcher{Func: matcherFuncs[ref.Kind], Expr: expr, IsType: ref.Kind == model.ErrorType, Test: ref.Test, Unless: ref.Unless})
	}
	return list
}

func (r renderer) fallback(m *model.Method, f model.Fallback) (view templates.Fallback) {
	switch f.Kind {
	case model.Sibling:
		view.Method = f.Object.Name()
	case model.Receiver:
		view.Method, view.Receiver = f.Object.Name(), 1+m.Client.ReceiverIndex(f.Receiver)
	case model.Function:
		view.Func = r.Object(f.Object)
		if f.Generic {
			var args []string
			for param := range m.Client.TypeParams.TypeParams() {
				args = append(args, r.Type(param))
			}
			view.Func += fmt.Sprintf("[%s]", strings.Join(args, ", "))
		}
	case model.Zero:
	}
	return view
}
