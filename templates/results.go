package templates

import "github.com/dave/jennifer/jen"

// deliver returns the results of the guarded call as the method declares them.
func (b *body) deliver(g *jen.Group, call jen.Code) {
	guard, err := b.Guard, jen.Id(b.err)
	switch {
	case guard.Form == Carried:
		g.Return(b.im.ref(pkgImpl, "Pack").Call(call))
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
		g.Add(b.im.ref(pkgImpl, "Tell")).Call(jen.Id(b.params[i]), err)
	}
	for _, failed := range guard.Failed {
		value := jen.Id(b.values()[failed.Result])
		g.If(b.im.ref(pkgImpl, "Missing").Call(value, err)).Block(jen.Add(value).Op("=").Add(b.failed(failed.StandIn, err)))
	}
	if guard.Form == Returned {
		g.Return(append(ids(b.values()), err)...)
		return
	}
	if guard.Failed == nil {
		statements := []jen.Code{
			jen.Comment("Only the library can build a failed result. It sends nothing under a context that has ended."),
			jen.Id(b.ctx).Op(":=").Add(b.im.ref(pkgImpl, "Refused")).Call(b.callerContext(), err),
		}
		statements = append(append(statements, b.copyContextHolder()...), jen.Return(b.implementation().Call(b.attemptArguments(false)...)))
		g.If(b.im.ref(pkgImpl, "Missing").Call(jen.Id(b.out), err)).Block(statements...)
	}
	g.Return(jen.Id(b.out))
}

// holding adds the statements that register an attempt's results and return them.
func (b *body) holding(statements []jen.Code) []jen.Code {
	for _, hold := range b.Guard.Holds {
		statements = append(statements, b.hold(hold))
	}
	err := jen.Id(b.err)
	if b.pushback != "" {
		err = selector(b.pushback, "Obey").Call(jen.Id(b.ctx), err)
	}
	if len(b.Guard.Values) == 0 {
		return append(statements, jen.Return(err))
	}
	return append(statements, jen.Return(jen.Id(b.out), err))
}

var holders = map[HoldKind]struct {
	pkg, name string
	wraps     bool
}{
	Keep:          {pkgImpl, "Keep", false},
	KeepLazy:      {pkgImpl, "KeepLazy", false},
	InnerResponse: {pkgHTTP, "Inspect", false},
	Response:      {pkgHTTP, "Hold", false},
	ReadCloser:    {pkgImpl, "HoldReadCloser", true},
	WriteCloser:   {pkgImpl, "HoldWriteCloser", true},
	Seq:           {pkgImpl, "HoldSeq", true},
	Seq2:          {pkgImpl, "HoldSeq2", true},
	Stream:        {pkgGRPC, "HoldStream", true},
	ServerStream:  {pkgGRPC, "HoldServerStream", true},
	ClientStream:  {pkgGRPC, "HoldClientStream", true},
	BidiStream:    {pkgGRPC, "HoldBidiStream", true},
}

func (b *body) hold(h Hold) jen.Code {
	value, guards := h.from(b.values()[h.Root])
	if h.StandIn != nil {
		return b.follow(h.StandIn, value)
	}
	holder := holders[h.Kind]
	statement := b.im.ref(holder.pkg, holder.name).Call(jen.Id(b.ctx), jen.Id(value))
	if holder.wraps {
		statement = jen.Id(value).Op("=").Add(statement)
	}
	return onlyIf(guards, statement)
}
