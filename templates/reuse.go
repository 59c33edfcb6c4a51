package templates

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"
)

// Reuse is how a method with stale or coalesce keys its calls and copies its values.
type Reuse struct {
	For       string // the function that says who is asking; empty for everyone
	Arguments []ReusedArgument
	Results   []*Plan
	Cyclic    bool // a result may point back at itself
}

// ReusedArgument is a parameter other than the context.
type ReusedArgument struct {
	Index int
	Key   *Plan // nil for call options, which bypass stale and coalesce
	Copy  *Plan
}

// reusing returns a method with stale or coalesce, or nil.
func (w *wrapper) reusing() *Method {
	if i := slices.IndexFunc(w.Methods, func(m Method) bool { return m.Guard != nil && m.Guard.Reuse != nil }); i >= 0 {
		return &w.Methods[i]
	}
	return nil
}

// noteWrite returns the statement by which a method keeps later calls from joining earlier ones, if it needs one.
func (b *body) noteWrite() jen.Code {
	if b.Readonly || !b.coalesces {
		return jen.Null()
	}
	return jen.Defer().Id(b.self).Dot(b.reuse).Dot("Wrote").Call().Comment("// so that no later read joins an earlier one")
}

// read adds the statements that make the call's key, and returns the variable that describes the call to resilreuse.
func (b *body) read(g *jen.Group) jen.Code {
	reuse := b.Guard.Reuse
	key, read := b.locals.claim("key"), b.locals.claim("read")
	g.Id(key).Op(":=").Id(b.self).Dot(b.reuse).Dot("Key").Call()
	if reuse.For != "" {
		g.Id(key).Dot("For").Call(jen.Id(reuse.For).Call(b.callerContext()))
	}
	inner := maps.Clone(b.locals)
	keys, copies := planner{b.wrapper, key, b.locals}, planner{b.wrapper, inner.claim("c"), inner}
	var own []jen.Code
	for _, arg := range reuse.Arguments {
		param := place{expr: b.params[arg.Index]}
		switch {
		case arg.Index == b.Guard.CallOptions:
			g.Id(key).Dot("BypassIf").Call(b.im.ref(pkgGRPC, "ChangesAnswer").Call(param.value()))
			if b.Guard.Policy.Coalesce != nil {
				own = append(own, copies.copy(&Plan{Kind: Slice}, param)...)
			}
		case arg.Key == nil:
			g.Id(key).Dot("BypassIf").Call(jen.Len(param.value()).Op(">").Lit(0)).Comment("// an option may change the answer")
		default:
			for _, statement := range keys.key(arg.Key, param) {
				g.Add(statement)
			}
			own = append(own, copies.copy(arg.Copy, param)...)
		}
	}

	var statements []jen.Code
	if reuse.Cyclic {
		statements = one(selector(copies.tool, "ExpectCycles").Call())
	}
	for i, value := range b.values() {
		statements = append(statements, copies.copy(reuse.Results[i], place{expr: value})...)
	}
	result := b.tuple
	if result == "" {
		result = b.Guard.Values[0]
	}
	copier := func(used bool) jen.Code {
		return jen.Id(map[bool]string{true: copies.tool, false: "_"}[used]).Op("*").Add(b.im.ref(pkgReuse, "Copier"))
	}
	fields := []jen.Code{
		field("Key", jen.Id(key)),
		field("Copy", jen.Func().Params(copier(statements != nil), jen.Id(b.out).Id(result)).Id(result).Block(append(statements, jen.Return(jen.Id(b.out)))...)),
	}
	if own != nil {
		fields = append(fields, field("Own", jen.Func().Params(copier(true)).Block(own...)))
	}
	g.Id(read).Op(":=").Add(b.im.ref(pkgReuse, "Read")).Types(jen.Id(result)).Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, fields...)
	return jen.Id(read)
}
