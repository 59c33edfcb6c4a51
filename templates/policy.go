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
		if w.reuses() {
			g.Line().Id(w.sharedReuse).Add(w.im.ref(pkgReuse, "Client"))
		}
		for _, m := range w.Methods {
			if name := w.reused[m.Name]; name != "" {
				g.Id(name).Add(w.im.ref(pkgReuse, "Method"))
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

// policyDeclaration renders the policies. What methods have from the interface, and a
// policy that several have, is written once, so that changing an annotation changes one line.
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

	shared := &sharedParts{locals: locals, byField: make(map[string]sharedPart)}
	if w.Budget == resilimpl.NoBudget {
		shared.statements = append(shared.statements, selector(client, "Budget").Call(w.im.ref(pkgImpl, "NoBudget")))
	} else if w.some(func(p Policy) bool { return p.Retry != nil || p.Hedge != nil }) {
		shared.statements = append(shared.statements, selector(client, "Budget").Call(w.percent(w.Budget)))
	}
	var named []jen.Code
	policies := make(map[string]jen.Code) // by method
	for _, group := range w.groupByPolicy() {
		policy := w.policyLiteral(group[0].Guard.Policy, shared)
		if len(group) > 1 {
			name := locals.claim("as" + group[0].Name)
			named, policy = append(named, jen.Id(name).Op(":=").Add(policy)), jen.Id(name)
		}
		for _, m := range group {
			policies[m.Name] = policy
		}
	}
	shared.statements = append(shared.statements, named...)
	var methods []jen.Code
	for _, m := range w.Methods {
		if m.Guard != nil {
			methods = append(methods, selector(self, w.handles[m.Name]).Op("=").Add(selector(client, "Method")).Call(jen.Lit(m.Name), policies[m.Name]))
		}
	}
	if shared.statements != nil {
		shared.statements = append(shared.statements, jen.Empty())
	}
	return jen.Line().Func().Params(jen.Id(self).Op("*").Id(w.Policies)).Id(w.declare).
		Params(jen.Id(client).Op("*").Add(w.im.ref(pkgImpl, "Declaration"))).Block(append(shared.statements, methods...)...)
}

// groupByPolicy puts the guarded methods that have the same policy together, in the order of the first of each.
func (w *wrapper) groupByPolicy() (groups [][]Method) {
	for _, m := range w.Methods {
		if m.Guard == nil {
			continue
		}
		i := slices.IndexFunc(groups, func(group []Method) bool { return reflect.DeepEqual(&group[0].Guard.Policy, &m.Guard.Policy) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}

// sharedParts are the variables that hold what methods have from the interface.
type sharedParts struct {
	locals     scope
	byField    map[string]sharedPart
	statements []jen.Code
}

type sharedPart struct {
	name  string
	value any
}

// policyLiteral renders p, and adds to shared what it is the first to inherit.
func (w *wrapper) policyLiteral(p Policy, shared *sharedParts) jen.Code {
	var fields []jen.Code
	inline := false
	for _, part := range w.parts(p) {
		variable, declared := shared.byField[part.field]
		if !declared && !part.own {
			variable = sharedPart{shared.locals.claim(strings.ToLower(part.field)), part.value}
			shared.byField[part.field] = variable
			shared.statements = append(shared.statements, jen.Id(variable.name).Op(":=").Add(part.code()))
		}
		if !part.own && reflect.DeepEqual(variable.value, part.value) {
			fields = append(fields, field(part.field, jen.Id(variable.name)))
		} else {
			fields, inline = append(fields, field(part.field, part.code())), true
		}
	}
	return w.im.ref(pkgImpl, "Policy").Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: inline}, fields...)
}

// describedParts are the policy's structs that the schema describes, in the policy's order.
var describedParts = slices.DeleteFunc(slices.Collect(reflect.TypeFor[resilimpl.Policy]().Fields()), func(f reflect.StructField) bool {
	isStruct := f.Type.Kind() == reflect.Struct || f.Type.Kind() == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct
	return !isStruct || directive.Lookup(directive.Name(strings.ToLower(f.Name))) == nil
})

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
	onLists := map[string][]Matcher{"Retry": p.RetryOn, "Breaker": p.BreakerOn, "Stale": p.StaleOn, "Fallback": p.FallbackOn}
	for _, f := range describedParts {
		if value := reflect.ValueOf(&p.Policy).Elem().FieldByIndex(f.Index); !value.IsZero() {
			on := onLists[f.Name]
			made := []any{value.Interface(), on}
			if on != nil {
				made = append(made, p.ErrorLists.Transient)
			}
			add(f.Name, true, made, func() jen.Code { return w.literal(value, on, p) })
		}
	}
	addOwn("Priority", p.Priority != resil.Normal, func() jen.Code { return w.constant(p.Priority) })
	add("Expect", p.ExpectList != nil, []any{p.ExpectList, p.ErrorLists.Transient}, func() jen.Code { return w.matchers(p.ExpectList, p) })
	lists := p.ErrorLists
	add("Errors", len(lists.Answers)+len(lists.Transient)+len(lists.Failures)+len(lists.Adapters) > 0, lists, func() jen.Code { return w.errorLists(lists) })
	addOwn("Lasting", p.Lasting, func() jen.Code { return jen.True() })
	addOwn("Partial", p.Partial, func() jen.Code { return jen.True() })
	addOwn("NeverHeld", p.NeverHeld, func() jen.Code { return jen.True() })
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
