package templates

import (
	"fmt"
	"maps"

	"github.com/dave/jennifer/jen"
)

// fact is a call on a resilimpl.Method that tells it about this call's arguments.
type fact struct {
	guards []string
	method string
	arg    jen.Code
}

// prepare adds the statements that get the arguments ready, and returns the
// expression for the method's handle.
func (b *body) prepare(g *jen.Group) jen.Code {
	guard := b.Guard
	if guard.ContextField != nil {
		b.findContext(g)
	}
	if guard.HidesDeadline {
		b.caller = b.locals.claim("caller")
		g.Id(b.caller).Op(":=").Add(b.usableContext())
	}
	var facts []fact
	if guard.IdempotencyKey != nil {
		facts = append(facts, fact{nil, "IdempotentIf", b.isSet(*guard.IdempotencyKey)})
	}
	if guard.InTransaction != "" {
		facts = append(facts, fact{nil, "IdempotentIf", jen.Op("!").Add(selector(b.self, b.inTransaction))})
	}
	for _, per := range guard.Per {
		facts = append(facts, b.per(per))
	}
	if guard.Request != None {
		keeper := "Borrow"
		if b.async() {
			keeper = "NewRequest"
		}
		b.request = b.locals.claim("attempts")
		g.Id(b.request).Op(":=").Add(b.im.ref(pkgHTTP, keeper)).Call(jen.Id(b.params[guard.Request]))
		facts = append(facts, fact{nil, "Using", jen.Id(b.request)})
	}
	for _, arg := range guard.Arguments {
		facts = append(facts, b.argument(g, arg))
	}
	if b.async() {
		b.snapshot(g)
	}

	handle := selector(b.self, b.policies, b.handles[b.Name])
	if facts == nil {
		return handle
	}
	policy := b.locals.claim("policy")
	var conditional []jen.Code
	for _, f := range facts {
		if f.guards == nil {
			handle.Dot(f.method).Call(f.arg)
		} else {
			conditional = append(conditional, onlyIf(f.guards, jen.Id(policy).Op("=").Id(policy).Dot(f.method).Call(f.arg)))
		}
	}
	g.Id(policy).Op(":=").Add(handle)
	for _, statement := range conditional {
		g.Add(statement)
	}
	return jen.Id(policy)
}

// findContext declares the way to a context in a struct of parameters.
func (b *body) findContext(g *jen.Group) {
	field := b.Guard.ContextField
	b.field = b.locals.claim("contextField")
	inner := newScope(append(b.im.names(pkgContext), field.Struct)...)
	param, ctx := inner.claim("p"), inner.claim("ctx")
	expr, _ := field.from(param)
	get, set := jen.Id(expr), jen.Id(expr).Op("=").Id(ctx)
	if field.Steps == nil {
		get = selector(param, "Context").Call()
		set = jen.Op("*").Id(param).Op("=").Op("*").Add(selector(param, "WithContext")).Call(jen.Id(ctx))
	}
	holder := jen.Id(param).Op("*").Id(field.Struct)
	g.Comment("Each attempt gets a copy of " + b.params[field.Root] + ", so that the caller's keeps its own context.")
	g.Id(b.field).Op(":=").Add(b.im.ref(pkgArg, "ContextField")).Types(jen.Id(field.Struct)).Values(jen.Dict{
		jen.Id("Get"): jen.Func().Params(holder).Add(b.im.ref(pkgContext, "Context")).Values(jen.Return(get)),
		jen.Id("Set"): jen.Func().Params(holder, jen.Id(ctx).Add(b.im.ref(pkgContext, "Context"))).Values(set),
	})
}

// contextHolder returns a pointer to the struct of parameters.
func (b *body) contextHolder() jen.Code {
	if b.Guard.ContextField.ByValue {
		return jen.Op("&").Id(b.params[b.Guard.ContextField.Root])
	}
	return jen.Id(b.params[b.Guard.ContextField.Root])
}

// copyContextHolder returns the statements that make one attempt's copy of the struct of parameters.
func (b *body) copyContextHolder() []jen.Code {
	if b.Guard.ContextField == nil {
		return nil
	}
	call := selector(b.field, "Copy").Call(b.contextHolder())
	if b.Guard.Context == None && b.Guard.Request == None {
		call = selector(b.field, "With").Call(jen.Id(b.ctx), b.contextHolder())
	}
	return []jen.Code{jen.List(jen.Id(b.copied), jen.Id(b.merge)).Op(":=").Add(call), jen.Defer().Id(b.merge).Call()}
}

// snapshot copies what a detached attempt, or a hedge's loser, may read after its caller has left.
func (b *body) snapshot(g *jen.Group) {
	if i := b.Guard.CallOptions; i != None {
		g.Id(b.params[i]).Op("=").Add(b.im.ref(pkgSlices, "Clone")).Call(jen.Id(b.params[i]))
	}
	for _, i := range b.Guard.GRPCRequests {
		g.Id(b.params[i]).Op("=").Add(b.im.ref(pkgGRPC, "Clone")).Call(jen.Id(b.params[i]))
	}
	for _, i := range b.Guard.ConnectRequests {
		g.Id(b.params[i]).Op("=").Add(b.im.ref(pkgConnect, "Clone")).Call(jen.Id(b.params[i]))
	}
}

func (b *body) isSet(key Key) jen.Code {
	expr, guards := key.from(b.params[key.Root])
	condition := jen.Null()
	for _, guard := range guards {
		condition.Id(guard).Op("&&")
	}
	value := jen.Id(expr)
	switch key.Test {
	case NotEmptyString:
		return condition.Add(value).Op("!=").Lit("")
	case NotNumberZero:
		return condition.Add(value).Op("!=").Lit(0)
	case NotNil:
		return condition.Add(value).Op("!=").Nil()
	case NotEmpty:
		return condition.Len(value).Op(">").Lit(0)
	case Always:
		return condition.True()
	default:
		return condition.Add(b.im.ref(pkgArg, "NonZero")).Call(value)
	}
}

func (b *body) per(per Per) fact {
	f := fact{method: per.Unit + "Key"}
	if per.Func != "" {
		f.arg = b.im.ref(pkgArg, "KeyOf").Call(jen.Id(per.Func).Call(b.usableContext()))
		return f
	}
	var expr string
	expr, f.guards = per.Path.from(b.params[per.Path.Root])
	value := jen.Id(expr)
	if per.HostOf {
		value = b.im.ref(pkgHTTP, "Host").Call(value)
	}
	f.arg = b.im.ref(pkgArg, "KeyOf").Call(value)
	return f
}

func (b *body) argument(g *jen.Group, arg Argument) fact {
	expr, guards := arg.from(b.params[arg.Root])
	switch {
	case arg.Callback != nil:
		return fact{nil, "Using", jen.Id(b.watch(g, expr, arg))}
	case arg.Watcher == "":
		return fact{nil, "UsedUpIf", b.isSet(arg.Key)}
	case arg.ByAddress:
		expr = "&" + expr
	}
	args := one(jen.Id(expr))
	for _, token := range arg.Tokens {
		args = append(args, jen.Lit(token))
	}
	return fact{guards, "Using", b.im.function(arg.Watcher).Call(args...)}
}

// watch replaces a callback by one that notes its use, and returns the name of the note.
func (b *body) watch(g *jen.Group, callback string, arg Argument) string {
	watched := b.locals.claim("callback")
	inner := maps.Clone(b.locals)
	deliver := inner.claim("deliver")
	params := inner.claimParams(arg.Callback.Params)
	call := jen.Id(deliver).Call(arguments(*arg.Callback, ids(params))...)

	statements := []jen.Code{selector(watched, "Begin").Call(), jen.Defer().Id(watched).Dot("End").Call()}
	switch n := len(arg.Callback.Results); {
	case !arg.ReturnsError:
		statements = append(statements, returning(*arg.Callback, call))
	case n == 1:
		statements = append(statements, jen.Return(selector(watched, "Returned").Call(call)))
	default:
		var values []jen.Code
		for i := 1; i < n; i++ {
			values = append(values, jen.Id(inner.claim(fmt.Sprint("v", i))))
		}
		statements = append(statements,
			jen.List(jen.List(values...), jen.Id(b.err)).Op(":=").Add(call),
			jen.Return(jen.List(values...), selector(watched, "Returned").Call(jen.Id(b.err))))
	}
	g.Id(watched).Op(":=").Op("&").Add(b.im.ref(pkgArg, "Callback")).Values(flag("Replay", arg.Replay))
	g.If(jen.Id(deliver).Op(":=").Id(callback), jen.Id(deliver).Op("!=").Nil()).Block(
		jen.Id(callback).Op("=").Func().Add(signature(*arg.Callback, params)).Block(statements...))
	return watched
}
