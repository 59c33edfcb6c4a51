package templates

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"
)

// Reuse is how a method with stale or coalesce keys its calls and copies its values.
type Reuse struct {
	For       string // the function that says who is asking; empty for everyone
	Metadata  bool   // the context may hold gRPC's
	Arguments []ReusedArgument
	Subjects  []Subject // one for each way in which a write says what it is about
	Data      []int     // the parameters by whose values a write may forget the answer
	Results   []*Plan
}

// ReusedArgument is a parameter other than the context.
type ReusedArgument struct {
	Index    int
	Key      *Plan // nil for call options, which bypass stale and coalesce
	Writable bool  // an attempt could change what it points at
}

// Subject is the values that say which record a call is about. Without any, it may be about all.
type Subject struct {
	Names  string
	Values []Path
}

// Write is what a method makes stale forget.
type Write struct {
	Forgets []Forgetting
	Data    []int // the parameters that may name other records than the subjects do
}

// Forgetting is the methods that forget what they have answered about a subject.
type Forgetting struct {
	Subject
	Reads []string
}

func (w *wrapper) reuses() bool {
	return slices.ContainsFunc(w.Methods, func(m Method) bool { return m.Guard != nil && m.Guard.Reuse != nil })
}

// reusedState returns the address of what all calls of a method with stale or coalesce share.
func (b *body) reusedState(method string) jen.Code {
	return jen.Op("&").Add(selector(b.self, b.policies, b.reused[method]))
}

// subject returns an expression for s, after adding the statements that it needs.
func (b *body) subject(g *jen.Group, s Subject) jen.Code {
	if s.Values == nil {
		return b.im.ref(pkgReuse, "Anything")
	}
	args := one(jen.Lit(s.Names))
	var guards []string
	for _, path := range s.Values {
		value, needed := path.from(b.params[path.Root])
		args, guards = append(args, jen.Id(value)), append(guards, needed...)
	}
	subject := b.im.ref(pkgReuse, "SubjectOf").Call(args...)
	if guards == nil {
		return subject
	}
	about := b.locals.claim("about")
	g.Id(about).Op(":=").Add(b.im.ref(pkgReuse, "Anything"))
	g.Add(onlyIf(slices.Compact(guards), jen.Id(about).Op("=").Add(subject)))
	return jen.Id(about)
}

// declareForget adds the function that a write calls around each attempt.
func (b *body) declareForget(g *jen.Group) {
	if b.Write == nil {
		return
	}
	b.forget = b.locals.claim("forget")
	g.Comment("No read after this write gets an answer from before it.")
	g.Id(b.forget).Op(":=").Func().Params().BlockFunc(func(g *jen.Group) {
		forgets := b.Write.Forgets
		if forgets == nil {
			forgets = make([]Forgetting, 1) // for coalesce alone
		}
		var selective []jen.Code // the reads that have kept some answers
		for _, f := range forgets {
			var reads []jen.Code
			for _, read := range f.Reads {
				reads = append(reads, b.reusedState(read))
			}
			about := b.subject(g, f.Subject)
			g.Add(selector(b.self, b.reuse, "Wrote")).Call(append(one(about), reads...)...)
			if f.Values != nil {
				selective = append(selective, reads...)
			}
		}
		if selective != nil {
			g.Add(selector(b.self, b.reuse, "Named")).Call(append(one(b.valuesOf(b.Write.Data)), selective...)...)
		}
	})
}

func (b *body) valuesOf(params []int) jen.Code {
	return b.im.ref(pkgReuse, "ValuesOf").CallFunc(func(g *jen.Group) {
		for _, i := range params {
			g.Id(b.params[i])
		}
	})
}

func (b *body) noteWrite() jen.Code {
	if b.Write == nil {
		return jen.Null()
	}
	return b.writing(jen.Id(b.forget))
}

func (w *wrapper) writing(forget jen.Code) jen.Code {
	return jen.Defer().Add(w.im.ref(pkgReuse, "Write")).Call(forget).Call()
}

// read adds the statements that make the call's key, and returns the arguments that describe the call to resilreuse.
func (b *body) read(g *jen.Group) []jen.Code {
	reuse := b.Guard.Reuse
	key, read := b.locals.claim("key"), b.locals.claim("read")
	g.Id(key).Op(":=").Add(selector(b.self, b.reuse, "Key")).Call(b.reusedState(b.Name))
	if reuse.For != "" {
		g.Id(key).Dot("For").Call(jen.Id(reuse.For).Call(b.usableContext()))
	}
	if reuse.Metadata {
		g.Id(key).Dot("Header").Call(b.im.ref(pkgGRPC, "Metadata").Call(b.callerContext()))
	}
	for _, s := range reuse.Subjects {
		about := b.subject(g, s)
		g.Id(key).Dot("About").Call(about)
	}
	if reuse.Subjects != nil {
		g.Id(key).Dot("Has").Call(b.valuesOf(reuse.Data))
	}
	keys := planner{b.wrapper, key, b.locals}
	var writable []jen.Code
	for _, arg := range reuse.Arguments {
		param := place{expr: b.params[arg.Index]}
		switch {
		case arg.Index == b.Guard.CallOptions:
			g.Id(key).Dot("BypassIf").Call(b.im.ref(pkgGRPC, "ChangesAnswer").Call(param.value()))
		case arg.Key == nil:
			g.Id(key).Dot("BypassIf").Call(jen.Len(param.value()).Op(">").Lit(0)).Comment("// an option may change the answer")
		case arg.Writable:
			writable = append(writable, keys.key(arg.Key, param)...)
		default:
			for _, statement := range keys.key(arg.Key, param) {
				g.Add(statement)
			}
		}
	}

	var fields []jen.Code
	if writable != nil {
		fields = append(fields, field("Writable", jen.Func().Params(jen.Id(key).Op("*").Add(b.im.ref(pkgReuse, "Key"))).Block(writable...)))
	}
	result := b.tuple
	if result == "" {
		result = b.Guard.Values[0]
	}
	if copyResults := b.copyResults(result); copyResults != nil {
		fields = append(fields, field("Copy", copyResults))
	}
	g.Id(read).Op(":=").Add(b.im.ref(pkgReuse, "Read")).Types(jen.Id(result)).Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: fields != nil}, fields...)
	return ids([]string{key, read})
}

// copyResults returns the function that copies a value of type result, or nil if assignment does that.
func (b *body) copyResults(result string) jen.Code {
	inner := maps.Clone(b.locals)
	copies := planner{b.wrapper, inner.claim("c"), inner}
	var statements []jen.Code
	for i, value := range b.values() {
		statements = append(statements, copies.copy(b.Guard.Reuse.Results[i], place{expr: value})...)
	}
	if statements == nil {
		return nil
	}
	return jen.Func().Params(jen.Id(copies.tool).Op("*").Add(b.im.ref(pkgReuse, "Copier")), jen.Id(b.out).Id(result)).Id(result).
		Block(append(statements, jen.Return(jen.Id(b.out)))...)
}
