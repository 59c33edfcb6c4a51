package templates

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// errorLists renders a resilimpl.Errors.
func (w *wrapper) errorLists(e ErrorLists) jen.Code {
	list := func(name string, matchers []Matcher) jen.Code {
		return when(len(matchers) > 0, name, func() jen.Code { return w.matcherList(matchers) })
	}
	adapters := when(e.Adapters != nil, "Adapters", func() jen.Code {
		return jen.Index().Op("*").Add(w.im.ref(pkgImpl, "Adapter")).ValuesFunc(func(g *jen.Group) {
			for _, name := range e.Adapters {
				g.Add(w.im.ref(runtimeRoot+name, "Adapter"))
			}
		})
	})
	return w.im.ref(pkgImpl, "Errors").Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true},
		list("Answers", e.Answers), list("Transient", e.Transient), list("Failures", e.Failures), adapters)
}

// matchers renders an error list, with what else resil.Transient stands for spelt out.
func (w *wrapper) matchers(list []Matcher, p Policy) jen.Code {
	transient := w.im.names(pkgResil)[0] + ".Transient"
	if i := slices.IndexFunc(list, func(m Matcher) bool { return m.Expr == transient }); i >= 0 {
		more := slices.DeleteFunc(slices.Clone(p.ErrorLists.Transient), func(m Matcher) bool { return slices.Contains(list, m) })
		list = slices.Concat(list[:i+1], more, list[i+1:])
	}
	return w.matcherList(list)
}

// fewMatchers is how many entries still read well on one line.
const fewMatchers = 3

func (w *wrapper) matcherList(list []Matcher) jen.Code {
	options := jen.Options{Open: "{", Close: "}", Separator: ",", Multi: len(list) > fewMatchers}
	return jen.Index().Add(w.im.ref(pkgImpl, "Matcher")).CustomFunc(options, func(g *jen.Group) {
		for _, m := range list {
			g.Add(w.matcher(m))
		}
	})
}

func (w *wrapper) matcher(m Matcher) jen.Code {
	predicate := func(param string) *jen.Statement { return jen.Func().Params(jen.Id(param).Error()).Bool() }
	switch {
	case m.Test != "" && m.IsType:
		return predicate("chain").Block(
			jen.Var().Id("err").Id(m.Expr),
			jen.Return(w.im.ref(pkgErrors, "As").Call(jen.Id("chain"), jen.Op("&").Id("err")).Op("&&").Parens(jen.Id(m.Test))))
	case m.Test != "":
		says := func(text string) *jen.Statement {
			return w.im.ref(pkgStrings, "Contains").Call(selector("err", "Error").Call(), jen.Lit(text))
		}
		condition := says(m.Test)
		for text := range strings.Lines(m.Unless) {
			condition.Op("&&").Line().Op("!").Add(says(strings.TrimSuffix(text, "\n")))
		}
		return predicate("err").Values(jen.Return(condition))
	case m.Func == "":
		return jen.Id(m.Expr)
	case m.IsType:
		return w.im.function(m.Func).Types(jen.Id(m.Expr))
	}
	return w.im.function(m.Func).Call(jen.Id(m.Expr))
}
