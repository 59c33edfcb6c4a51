package templates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// guardConstructor renders what the policy of some connections gets in place of a wrapper.
func (w *wrapper) guardConstructor() jen.Code {
	pkg := runtimeRoot + w.GuardPackage
	locals := newScope(append(w.im.names(pkgResil, pkgImpl, pkg), w.Policies)...)
	reg, opts, policies, err := locals.claim("reg"), locals.claim("opts"), locals.claim("policies"), locals.claim("err")

	methods := make(jen.Dict)
	for _, m := range w.Methods {
		methods[jen.Id(m.Name)] = selector(policies, w.handles[m.Name])
	}
	declaration := jen.Func().Id(w.Constructor).
		Params(jen.Id(reg).Op("*").Add(w.im.ref(pkgResil, "Registry")), jen.Id(opts).Op("...").Add(w.im.ref(pkgResil, "Option"))).
		Params(jen.Op("*").Add(w.im.ref(pkg, "Guard")), jen.Error()).Block(
		jen.List(jen.Id(policies), jen.Id(err)).Op(":=").Add(w.im.ref(pkgImpl, "Register")).
			Call(jen.Id(reg), jen.Lit(w.Name), jen.Parens(jen.Op("*").Id(w.Policies)).Dot(w.declare), jen.Id(opts).Op("...")),
		jen.If(jen.Id(err).Op("!=").Nil()).Block(jen.Return(jen.Nil(), jen.Id(err))),
		jen.Return(w.im.ref(pkg, "NewGuard").Call(w.im.ref(pkg, "Methods").Values(methods)), jen.Nil()))
	summary := fmt.Sprintf("%s registers [%s] as %q, and returns the guard of its connections.", w.Constructor, w.Interface, w.Name)
	mention := documented(jen.Var().Id("_").Id(w.Interface), "Nothing implements the policy, so a linter would otherwise take it for unused.")
	return jen.Add(documented(declaration, append([]string{summary}, w.describeTogether()...)...)).Line().Add(mention)
}

// describeTogether says each policy once, under the methods that have it.
func (w *wrapper) describeTogether() (lines []string) {
	for left := slices.Clone(w.Methods); len(left) > 0; {
		doc := left[0].Guard.Doc
		var names []string
		left = slices.DeleteFunc(left, func(m Method) bool {
			same := slices.Equal(m.Guard.Doc, doc)
			if same {
				names = append(names, m.Name)
			}
			return same
		})
		lines = append(lines, "", strings.Join(names, ", ")+":", "")
		for _, line := range doc {
			lines = append(lines, line.String())
		}
	}
	return lines
}
