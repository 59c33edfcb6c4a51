package templates

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func (w *wrapper) policyType() jen.Code {
	return documented(jen.Type().Id(w.Policies).StructFunc(func(g *jen.Group) {
		for _, m := range w.Methods {
			if m.Guard != nil {
				g.Id(w.handles[m.Name]).Add(w.im.ref(pkgImpl, "Method"))
			}
		}
	}), fmt.Sprintf("%s holds the state of each guarded method of [%s].", w.Policies, w.Interface))
}

// part is one field of a resilimpl.Policy.
type part struct {
	field string
	own   bool // the method does not have it from the interface
	value any  // what it is made from, to tell equal parts
	code  func() jen.Code
}

// policyDeclaration renders the policies. What methods have from the interface
// is written once, so that changing an annotation changes one line.
func (w *wrapper) policyDeclaration() jen.Code {
	needed := w.im.names(pkgTime, pkgResil, pkgImpl, pkgConnect, pkgGRPC, pkgHTTP, pkgRedis, pkgSQL)
	for _, m := range w.Methods {
		if m.Guard != nil {
			p := m.Guard.Policy
			for _, matcher := range slices.Concat(p.RetryOn, p.BreakerOn, p.StaleOn, p.FallbackOn, p.ExpectList, p.ErrorLists.Answers, p.ErrorLists.Transient, p.ErrorLists.Failures) {
				needed = append(needed, matcher.Expr)
			}
		}
	}
	locals := newScope(needed...)
	self, client := locals.claim("p"), locals.claim("client")

	type variable struct {
		name  string
		value any
	}
	shared := make(map[string]variable)
	var variables, methods []jen.Code
	if w.Budget == resilimpl.NoBudget {
		variables = append(variables, jen.Id(client).Dot("Budget").Call(w.im.ref(pkgImpl, "NoBudget")))
	} else if w.some(func(p Policy) bool { return p.Retry != nil || p.Hedge != nil }) {
		variables = append(variables, jen.Id(client).Dot("Budget").Call(w.percent(w.Budget)))
	}
	for _, m := range w.Methods {
		if m.Guard == nil {
			continue
		}
		var fields []jen.Code
		inline := false
		for _, part := range w.parts(m.Guard.Policy) {
			if _, declared := shared[part.field]; !declared && !part.own {
				shared[part.field] = variable{locals.claim(strings.ToLower(part.field)), part.value}
				variables = append(variables, jen.Id(shared[part.field].name).Op(":=").Add(part.code()))
			}
			if v := shared[part.field]; !part.own && reflect.DeepEqual(v.value, part.value) {
				fields = append(fields, field(part.field, jen.Id(v.name)))
			} else {
				fields, inline = append(fields, field(part.field, part.code())), true
			}
		}
		policy := w.im.ref(pkgImpl, "Policy").Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: inline}, fields...)
		methods = append(methods, jen.Id(self).Dot(w.handles[m.Name]).Op("=").Id(client).Dot("Method").Call(jen.Lit(m.Name), policy))
	}
	if variables != nil {
		variables = append(variables, jen.Empty())
	}
	return jen.Line().Func().Params(jen.Id(self).Op("*").Id(w.Policies)).Id(w.declare).
		Params(jen.Id(client).Op("*").Add(w.im.ref(pkgImpl, "Declaration"))).Block(append(variables, methods...)...)
}

func (w *wrapper) parts(p Policy) (parts []part) {
	add := func(name string, present bool, value any, code func() jen.Code) {
		if present {
			own := slices.ContainsFunc(p.Own, func(key string) bool { return strings.HasPrefix(key, strings.ToLower(name)) })
			parts = append(parts, part{name, own, value, code})
		}
	}
	addOwn := func(name string, present bool, code func() jen.Code) {
		if present {
			parts = append(parts, part{field: name, own: true, code: code})
		}
	}
	// The parts that the schema describes are the policy's structs, in its order.
	onLists := map[string][]Matcher{"Retry": p.RetryOn, "Breaker": p.BreakerOn, "Stale": p.StaleOn, "Fallback": p.FallbackOn}
	for f, value := range reflect.ValueOf(p.Policy).Fields() {
		if directive.Lookup(directive.Name(strings.ToLower(f.Name))) != nil && reflect.Indirect(value).Kind() == reflect.Struct {
			on := onLists[f.Name]
			made := []any{value.Interface(), on}
			if on != nil {
				made = append(made, p.ErrorLists.Transient)
			}
			add(f.Name, !value.IsZero(), made, func() jen.Code { return w.literal(value, on, p) })
		}
	}
	addOwn("Priority", p.Priority != resil.Normal, func() jen.Code { return w.constant(p.Priority) })
	add("Expect", p.ExpectList != nil, []any{p.ExpectList, p.ErrorLists.Transient}, func() jen.Code { return w.matchers(p.ExpectList, p) })
	lists := p.ErrorLists
	add("Errors", len(lists.Answers)+len(lists.Transient)+len(lists.Failures)+len(lists.Adapters) > 0, lists, func() jen.Code { return w.errorLists(lists) })
	addOwn("Lasting", p.Lasting, func() jen.Code { return jen.True() })
	addOwn("Own", p.Own != nil, func() jen.Code {
		return jen.Index().String().ValuesFunc(func(g *jen.Group) {
			for _, key := range p.Own {
				g.Lit(key)
			}
		})
	})
	return parts
}

func when(present bool, name string, value func() jen.Code) jen.Code {
	if !present {
		return jen.Null()
	}
	return field(name, value())
}

func flag(name string, set bool) jen.Code {
	return when(set, name, func() jen.Code { return jen.True() })
}
