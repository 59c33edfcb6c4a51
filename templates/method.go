package templates

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// sources returns the source texts that a guarded method's body repeats.
func (m Method) sources() []string {
	texts := append([]string{m.Guard.NamedSeq, m.Guard.Miss}, m.Guard.Values...)
	if field := m.Guard.ContextField; field != nil {
		texts = append(texts, field.Struct)
	}
	for _, hold := range m.Guard.Holds {
		if hold.Follower != nil {
			texts = append(texts, hold.Follower.Follower)
		}
		if hold.Committer != nil {
			texts = append(texts, hold.Committer.Committer)
		}
	}
	if m.Guard.Reuse != nil {
		texts = append(texts, m.Guard.Reuse.For)
	}
	for _, failed := range m.Guard.Failed {
		texts = append(texts, failed.StandIn.Failure)
	}
	for _, f := range m.Guard.Fallbacks {
		texts = append(texts, f.Func)
	}
	for _, per := range m.Guard.Per {
		texts = append(texts, per.Func)
	}
	for _, arg := range m.Guard.Arguments {
		if arg.Callback != nil {
			texts = append(texts, arg.Callback.Results...)
			for _, param := range arg.Callback.Params {
				texts = append(texts, param.Type)
			}
		}
	}
	return texts
}

// body renders one method.
type body struct {
	*wrapper
	Method
	locals scope
	params []string

	ctx      string // the attempt's context
	caller   string // the caller's, where the attempt's hides its name
	request  string // the *resilhttp.Request
	tuple    string // the struct type of several results
	pushback string // the resilgrpc.Pushback, while an attempt that has one is rendered
	out      string
	err      string

	progress             string // of a result with a stand-in
	forget               string // the function that forgets what a write may change
	field, copied, merge string // for a context in a struct of parameters
}

func (w *wrapper) method(m Method) jen.Code {
	needed := append(w.typeParamNames(), w.self)
	if m.Guard != nil {
		needed = slices.Concat(needed, m.sources(), w.im.names(pkgContext, pkgIter, pkgSlices, pkgResil, pkgImpl, pkgArg, pkgResult, pkgConnect, pkgGRPC, pkgHTTP))
	}
	if m.Guard != nil && m.Guard.Reuse != nil {
		needed = append(needed, w.planNames()...)
	}
	if m.Write != nil {
		needed = append(needed, w.im.names(pkgReuse)...)
	}
	b := &body{wrapper: w, Method: m, locals: newScope(needed...)}
	b.params = b.locals.claimParams(m.Params)

	declaration := jen.Add(w.funcOfSelf).Id(m.Name).Add(signature(m, b.params))
	if m.Guard == nil {
		call := selector(w.self, w.next, m.Name).Call(arguments(m, ids(b.params))...)
		return documented(declaration.BlockFunc(func(g *jen.Group) {
			b.declareForget(g)
			g.Add(b.noteWrite())
			g.Add(returning(m, call))
		}), fmt.Sprintf("%s forwards to [%s.%[1]s] unguarded.", m.Name, w.Interface))
	}
	doc := append([]string{fmt.Sprintf("%s calls [%s.%[1]s].", m.Name, w.Interface), ""}, ownDoc(m.Guard.Doc, w.sharedDoc)...)
	return documented(declaration.BlockFunc(b.guarded), doc...)
}

func signature(m Method, names []string) jen.Code {
	return jen.ParamsFunc(func(g *jen.Group) {
		for i, param := range m.Params {
			g.Id(names[i]).Id(param.Type)
		}
	}).Add(resultList(ids(m.Results)))
}

func resultList(results []jen.Code) jen.Code {
	if len(results) > 1 {
		return jen.Params(results...)
	}
	return jen.Add(results...)
}

// arguments spreads the last of args if m is variadic.
func arguments(m Method, args []jen.Code) []jen.Code {
	if m.Variadic {
		args[len(args)-1] = jen.Add(args[len(args)-1]).Op("...")
	}
	return args
}

func returning(m Method, call jen.Code) jen.Code {
	if len(m.Results) == 0 {
		return call
	}
	return jen.Return(call)
}

func (b *body) guarded(g *jen.Group) {
	guard := b.Guard
	if guard.Context != None {
		b.ctx = b.params[guard.Context]
	} else {
		b.ctx = b.locals.claim("ctx")
	}
	b.out, b.err = b.locals.claim("out"), b.locals.claim("err")
	b.progress, b.copied, b.merge = b.locals.claim("progress"), b.locals.claim("copied"), b.locals.claim("merge")
	b.declareForget(g)
	policy := b.prepare(g)
	if len(guard.Values) > 1 {
		b.tuple = b.locals.claim("results")
		g.Type().Id(b.tuple).StructFunc(func(fields *jen.Group) {
			for i, t := range guard.Values {
				fields.Id(tupleField(i)).Id(t)
			}
		})
	}

	args := []jen.Code{b.callerContext(), policy}
	if guard.Reuse != nil {
		args = append(args, b.read(g)...)
	}
	first := len(args)
	args = append(args, b.attempt())
	for _, f := range guard.Fallbacks {
		args = append(args, b.fallback(f))
	}
	if len(guard.Fallbacks) > 0 {
		for i := first; i < len(args); i++ {
			args[i] = jen.Line().Add(args[i])
		}
	}
	b.deliver(g, b.im.ref(b.entryPoint()).Call(args...))
}

func (b *body) implementation() *jen.Statement { return selector(b.self, b.next, b.Name) }

func tupleField(i int) string { return fmt.Sprint("v", i+1) }

// values returns where the results other than the error are kept.
func (b *body) values() (names []string) {
	for i := range b.Guard.Values {
		if b.tuple == "" {
			return []string{b.out}
		}
		names = append(names, b.out+"."+tupleField(i))
	}
	return names
}

func (b *body) async() bool { return b.Guard.Policy.Timeout.Detach || b.Guard.Policy.Hedge != nil }

func (b *body) entryPoint() (pkg, name string) {
	pkg, name = pkgImpl, "Call"
	switch {
	case b.Guard.Form == Yielded:
		return pkgResult, "Iterate"
	case b.Guard.Form == Scanned:
		return pkgResult, "Row"
	case b.Guard.Reuse != nil:
		pkg = pkgReuse
	case len(b.Guard.Values) == 0:
		name = "Do"
	}
	if b.async() {
		name += "Async"
	}
	return pkg, name
}

func (b *body) callerContext() jen.Code {
	switch {
	case b.Guard.Context != None:
		return jen.Id(b.ctx)
	case b.Guard.Request != None:
		return selector(b.params[b.Guard.Request], "Context").Call()
	case b.Guard.ContextField != nil:
		return selector(b.field, "Of").Call(b.contextHolder())
	}
	return b.im.ref(pkgContext, "Background").Call()
}

// usableContext is callerContext for the user's own function, which need not expect a nil one.
func (b *body) usableContext() jen.Code {
	if b.Guard.Context == None {
		return b.callerContext()
	}
	return b.im.ref(pkgImpl, "OrBackground").Call(b.callerContext())
}

func (b *body) fallback(f Fallback) jen.Code {
	switch {
	case f.Func != "":
		return b.closure(jen.Id(f.Func), false, true)
	case f.Receiver > 0:
		return b.closure(selector(b.self, b.receivers[f.Receiver-1], f.Method), false, true)
	case f.Method != "":
		return b.closure(selector(b.self, b.next, f.Method), false, true)
	case b.Guard.Form == Yielded:
		return b.im.ref(pkgResult, "Empty")
	case b.Guard.Miss != "" && b.Guard.Values == nil:
		return jen.Func().Params(b.im.ref(pkgContext, "Context")).Error().Values(jen.Return(jen.Id(b.Guard.Miss)))
	case b.Guard.Miss != "":
		return jen.Func().Params(b.im.ref(pkgContext, "Context")).Params(jen.Id(b.out).Id(cmp.Or(b.tuple, b.Guard.Values[0])), jen.Id("_").Error()).
			Values(jen.Return(jen.Id(b.out), jen.Id(b.Guard.Miss)))
	case len(b.Guard.Values) == 0:
		return b.im.ref(pkgImpl, "Succeed")
	case len(b.Guard.Values) == 1 && b.Guard.Failed != nil && b.Guard.Failed[0].CanBeEmpty:
		return jen.Func().Params(b.im.ref(pkgContext, "Context")).Params(jen.Id(b.Guard.Values[0]), jen.Error()).
			Values(jen.Return(jen.List(b.failed(b.Guard.Failed[0].StandIn, jen.Null()), jen.Nil())))
	}
	return b.im.ref(pkgResil, "Zero")
}

// attempt returns the function that calls the implementation once.
func (b *body) attempt() jen.Code {
	guard := b.Guard
	// The trailer of a stream comes after the attempt.
	if guard.CallOptions != None && guard.Context != None && guard.Form == Returned && !guard.Policy.Lasting && guard.Policy.MaxAttempts() > 1 {
		b.pushback = b.locals.claim("pushback")
		defer func() { b.pushback = "" }() // fallbacks are not retried
	}
	return b.closure(b.implementation(), b.async(), len(guard.Fallbacks) > 0)
}

// closure returns the function that makes one attempt by calling callee.
func (b *body) closure(callee *jen.Statement, concurrent, compact bool) jen.Code {
	guard := b.Guard
	call := callee.Call(b.attemptArguments(concurrent)...)
	param, held := jen.Id(b.ctx), b.holding(concurrent)
	if guard.Context == None && guard.Request == None && guard.ContextField == nil && held == nil && (!concurrent || guard.CallOptions == None) {
		param = jen.Null()
	}
	function := jen.Func().Params(param.Add(b.im.ref(pkgContext, "Context")))

	statements := b.copyContextHolder()
	if b.Write != nil {
		statements = append(statements, b.noteWrite()) // here, since a call that is refused changes nothing
	}
	if b.pushback != "" {
		statements = append(statements, jen.Var().Id(b.pushback).Add(b.im.ref(pkgGRPC, "Pushback")))
	}
	outputs := jen.List(append(ids(b.values()), jen.Id(b.err))...)
	if guard.Form == Inside && !guard.AsksErr {
		call = jen.List(call, jen.Error().Call(jen.Nil()))
	} else if guard.ErrMethod != "" {
		call = b.im.ref(pkgResult, "ErrorBy").Call(call,
			jen.Func().Params(jen.Id(b.out).Id(guard.Values[0])).Error().Values(jen.Return(selector(b.out, guard.ErrMethod).Call())))
	} else if guard.Form == Inside || guard.Form == Carried {
		call = b.im.ref(pkgResult, "ErrorOf").Call(call)
	}
	switch {
	case guard.Form == Yielded:
		seq := b.im.ref(pkgIter, "Seq2").Types(jen.Id(guard.Values[0]), jen.Error())
		function.Add(seq)
		if guard.NamedSeq != "" {
			call = jen.Add(seq).Call(call)
		}
	case guard.Form == Scanned:
		function.Id(guard.Values[0])
	case b.tuple != "":
		function.Params(jen.Id(b.out).Id(b.tuple), jen.Id(b.err).Error())
		return function.Block(slices.Concat(statements, one(outputs.Op("=").Add(call)), held, b.returnResults())...)
	default:
		function.Add(resultList(append(ids(guard.Values), jen.Error())))
		if held != nil || b.pushback != "" {
			return function.Block(slices.Concat(statements, one(outputs.Op(":=").Add(call)), held, b.returnResults())...)
		}
	}
	if statements == nil && compact {
		return function.Values(jen.Return(call))
	}
	return function.Block(append(statements, jen.Return(call))...)
}

func (b *body) attemptArguments(concurrent bool) []jen.Code {
	guard, args := b.Guard, ids(b.params)
	if i := guard.Request; i != None && guard.Context == None {
		args[i] = selector(b.request, "With").Call(jen.Id(b.ctx))
	} else if i != None {
		args[i] = selector(b.request, "Copy").Call()
	}
	if field := guard.ContextField; field != nil && field.ByValue {
		args[field.Root] = jen.Op("*").Id(b.copied)
	} else if field != nil {
		args[field.Root] = jen.Id(b.copied)
	}
	if i := guard.Context; i != None && concurrent && slices.Contains(guard.Policy.ErrorLists.Adapters, path.Base(pkgConnect)) {
		args[i] = b.im.ref(pkgConnect, "Isolate").Call(args[i])
	}
	if i := guard.Context; guard.HidesDeadline {
		args[i] = b.im.ref(pkgResult, "HideDeadline").Call(args[i], jen.Id(b.caller))
	}
	if i := guard.CallOptions; i != None && concurrent {
		args[i] = b.im.ref(pkgGRPC, "Isolate").Call(jen.Id(b.ctx), args[i])
	}
	if i := guard.CallOptions; b.pushback != "" {
		args[i] = selector(b.pushback, "Watch").Call(args[i])
	}
	for _, i := range guard.GRPCRequests {
		if concurrent { // an interceptor may write to it
			args[i] = b.im.ref(pkgGRPC, "Clone").Call(args[i])
		}
	}
	for _, i := range guard.ConnectRequests {
		// A connect client adds to the request's headers, which would pile up over attempts, and change its key.
		if concurrent {
			args[i] = b.im.ref(pkgConnect, "Clone").Call(args[i])
		} else if guard.Policy.Retry != nil || guard.Fallbacks != nil || guard.Reuse != nil {
			args[i] = b.im.ref(pkgConnect, "Copy").Call(args[i])
		}
	}
	return arguments(b.Method, args)
}

// from returns the expression that the path leads to, and the conditions under
// which it can be evaluated.
func (p Path) from(root string) (expr string, guards []string) {
	expr = root
	for _, step := range p.Steps {
		if step.ViaPointer {
			guards = append(guards, expr+" != nil")
		}
		if step.Field == "" {
			expr = "*" + expr
		} else {
			expr += "." + step.Field
		}
	}
	return expr, guards
}

func onlyIf(guards []string, statement jen.Code) jen.Code {
	if guards == nil {
		return statement
	}
	return jen.If(jen.Id(strings.Join(guards, " && "))).Block(statement)
}
