package templates

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"
)

// deliver returns the results of the guarded call as the method declares them.
func (b *body) deliver(g *jen.Group, call jen.Code) {
	guard, err := b.Guard, jen.Id(b.err)
	switch {
	case guard.Form == Carried:
		g.Return(b.im.ref(pkgResult, "WithError").Call(call))
		return
	case guard.Form == Scanned:
		g.Comment("The query is sent now. Its error shows in Scan, so any retry is made there.")
		g.Return(call)
		return
	case guard.NamedSeq != "":
		g.Return(jen.Id(guard.NamedSeq).Call(call))
		return
	case guard.Form == Yielded, guard.Form == Returned && b.tuple == "" && guard.Failed == nil && guard.Commands == nil:
		g.Return(call)
		return
	case guard.Values == nil:
		g.Add(err).Op(":=").Add(call)
	default:
		g.List(jen.Id(b.out), err).Op(":=").Add(call)
	}
	for _, i := range guard.Commands {
		g.Add(b.im.ref(pkgResult, "SetError")).Call(jen.Id(b.params[i]), err)
	}
	for _, failed := range guard.Failed {
		value := jen.Id(b.values()[failed.Result])
		g.If(b.im.ref(pkgResult, "IsMissing").Call(value, err)).Block(jen.Add(value).Op("=").Add(b.failed(failed.StandIn, err)))
	}
	if guard.Form == Returned {
		g.Return(append(ids(b.values()), err)...)
		return
	}
	if guard.Failed == nil {
		statements := []jen.Code{
			jen.Comment("Only the library can build a failed result. It sends nothing under a context that has ended."),
			jen.Id(b.ctx).Op(":=").Add(b.im.ref(pkgResult, "EndedContext")).Call(b.callerContext(), err),
		}
		statements = append(append(statements, b.copyContextHolder()...), jen.Return(b.implementation().Call(b.attemptArguments(false)...)))
		g.If(b.im.ref(pkgResult, "IsMissing").Call(jen.Id(b.out), err)).Block(statements...)
	}
	g.Return(jen.Id(b.out))
}

// holding returns the statements that tell the runtime about an attempt's results.
func (b *body) holding(concurrent bool) (statements []jen.Code) {
	guard := b.Guard
	if guard.Undos != nil {
		statements = append(statements, jen.Comment("A result that nobody gets has to be taken back."))
	}
	for _, undo := range guard.Undos {
		statements = append(statements, b.undo(undo, b.values()[undo.Root], undo.Steps, maps.Clone(b.locals)))
	}
	for _, i := range guard.Closable {
		if concurrent {
			statements = append(statements, b.im.ref(pkgResult, "CloseIfDiscarded").Call(jen.Id(b.ctx), jen.Id(b.values()[i])))
		}
	}
	for _, hold := range guard.Holds {
		statements = append(statements, b.hold(hold))
	}
	for _, note := range guard.Notes {
		statements = append(statements, b.im.function(note).Call(jen.Id(b.ctx)))
	}
	return statements
}

func (b *body) returnResults() []jen.Code {
	err := jen.Id(b.err)
	if b.pushback != "" {
		err = selector(b.pushback, "Obey").Call(jen.Id(b.ctx), err)
	}
	if len(b.Guard.Values) == 0 {
		return one(jen.Return(err))
	}
	return one(jen.Return(jen.Id(b.out), err))
}

func (b *body) hold(h Hold) jen.Code {
	value, guards := h.from(b.values()[h.Root])
	switch {
	case h.Follower != nil:
		return b.follow(h.Follower, value)
	case h.Committer != nil:
		return b.watchCommit(h.Committer, value)
	}
	statement := b.im.function(h.Func).Call(jen.Id(b.ctx), jen.Id(value))
	if h.Replaces {
		statement = jen.Id(value).Op("=").Add(statement)
	}
	return onlyIf(guards, statement)
}

// undo registers how to take back what the steps lead to from root.
func (b *body) undo(u Undo, root string, steps []Step, locals scope) jen.Code {
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.Each }); i >= 0 {
		collection, guards := Path{Steps: steps[:i]}.from(root)
		index := locals.claim("i")
		return onlyIf(guards, jen.For(jen.Id(index).Op(":=").Range().Id(collection)).Block(b.undo(u, collection+"["+index+"]", steps[i+1:], locals)))
	}
	value, guards := Path{Steps: steps}.from(root)
	// The value is taken now, before a stand-in replaces it.
	own := locals.claim("own")
	call, param := jen.Id(own), jen.Null()
	if u.Method != "" {
		call.Dot(u.Method)
	}
	if u.TakesContext {
		param = jen.Id(b.ctx)
	}
	call.Call(param.Clone())
	if u.Returns {
		call = jen.Id("_").Op("=").Add(call)
	}
	register := b.im.function(u.Func).Call(jen.Id(b.ctx), jen.Func().Params(param.Clone().Add(b.im.ref(pkgContext, "Context"))).Values(call))
	present := jen.Id(own).Op("!=").Nil()
	switch u.Test {
	case Always:
		present = jen.Id(b.err).Op("==").Nil()
	case NotZero:
		present = jen.Op("!").Add(b.im.ref(pkgImpl, "IsNil")).Call(jen.Id(own))
	default:
	}
	if u.ByAddress {
		value = "&" + value
	}
	return onlyIf(guards, jen.If(jen.Id(own).Op(":=").Id(value), present).Block(register))
}
