package templates

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"
)

// StandIn is an interface result that the file implements: to follow the
// implementation's value, to carry a failure in place of one, or to see its commit.
type StandIn struct {
	Type string
	// These name the three implementations. Each is empty if no method needs it.
	Follower, Failure, Committer string
	Sees                         []string // constants of resilresult
	Methods                      []StandInMethod
}

// StandInMethod is one method of a [StandIn].
type StandInMethod struct {
	Method
	// Tells is the method of resilresult.Progress that its last result goes through, or empty.
	Tells string
	// Ends says that Tells takes an error even if the method returns none.
	Ends bool
	// Waits says that its time is the dependency's, and not the caller's.
	Waits    bool
	Commits  bool
	Failures []FailedValue // one for each result
}

// FailedValue is what a method of a failed result returns. With no field set, it is the error.
type FailedValue struct {
	Expr      string
	StandIn   *StandIn // a result that carries the error in turn
	ChannelOf string   // a closed channel
}

func (w *wrapper) standIns() (declarations []jen.Code) {
	for _, s := range w.StandIns {
		members := newScope()
		for _, m := range s.Methods {
			members[m.Name] = true
		}
		if s.Follower != "" {
			declarations = append(declarations, w.follower(s, members.claim("next"), members.claim("progress"))...)
		}
		if s.Committer != "" {
			declarations = append(declarations, w.committer(s, members.claim("next"), members.claim("forget"))...)
		}
		if s.Failure != "" {
			declarations = append(declarations, w.failure(s, members.claim("err"))...)
		}
	}
	return declarations
}

func (w *wrapper) follower(s *StandIn, next, progress string) []jen.Code {
	structure := jen.Type().Add(w.generic(s.Follower)).Struct(
		jen.Id(next).Id(s.Type), jen.Id(progress).Op("*").Add(w.im.ref(pkgResult, "Progress")))
	all := []jen.Code{documented(structure, fmt.Sprintf("%s stands in for a result of type %s, so that the wrapper sees how it ends.", s.Follower, s.Type))}
	for _, m := range s.Methods {
		locals := newScope(w.typeParamNames()...)
		self := locals.claim("s")
		params := locals.claimParams(m.Params)
		call := selector(self, next, m.Name).Call(arguments(m.Method, ids(params))...)
		tell := selector(self, progress, m.Tells)
		declaration := jen.Func().Params(jen.Id(self).Op("*").Add(w.instance(s.Follower))).Id(m.Name).Add(signature(m.Method, params))
		var statements []jen.Code
		if m.Waits {
			statements = append(statements, jen.Defer().Id(self).Dot(progress).Dot("Enter").Call().Dot("Leave").Call())
		}
		switch {
		case m.Tells == "":
			declaration.Values(returning(m.Method, call))
		case m.Ends && (len(m.Results) == 0 || m.Results[0] != "error"):
			declaration.Block(append(statements, jen.Defer().Id(self).Dot(progress).Dot(m.Tells+"Quietly").Call(), returning(m.Method, call))...)
		default:
			declaration.Block(append(statements, passingLast(locals, len(m.Results), call, tell)...)...)
		}
		all = append(all, jen.Line().Add(declaration))
	}
	return all
}

func (w *wrapper) committer(s *StandIn, next, forget string) []jen.Code {
	structure := jen.Type().Add(w.generic(s.Committer)).Struct(jen.Id(next).Id(s.Type), jen.Id(forget).Func().Params())
	all := []jen.Code{documented(structure, fmt.Sprintf("%s stands in for a %s, so that no answer from before its commit is served after it.", s.Committer, s.Type))}
	for _, m := range s.Methods {
		locals := newScope(append(w.typeParamNames(), w.im.names(pkgReuse)...)...)
		self := locals.claim("s")
		params := locals.claimParams(m.Params)
		call := returning(m.Method, selector(self, next, m.Name).Call(arguments(m.Method, ids(params))...))
		declaration := jen.Func().Params(jen.Id(self).Op("*").Add(w.instance(s.Committer))).Id(m.Name).Add(signature(m.Method, params))
		if m.Commits {
			declaration.Block(w.writing(selector(self, forget)), call)
		} else {
			declaration.Values(call)
		}
		all = append(all, jen.Line().Add(declaration))
	}
	return all
}

// watchCommit puts a stand-in in place of the transaction in the variable called value.
func (b *body) watchCommit(s *StandIn, value string) jen.Code {
	return jen.If(jen.Op("!").Add(b.im.ref(pkgImpl, "IsNil")).Call(jen.Id(value))).Block(
		jen.Id(value).Op("=").Op("&").Add(b.instance(s.Committer)).Values(jen.Id(value), jen.Id(b.forget)))
}

// passingLast returns the results of call, the last of them through the function pass.
func passingLast(locals scope, results int, call jen.Code, pass *jen.Statement) []jen.Code {
	if results == 1 {
		return []jen.Code{jen.Return(pass.Call(call))}
	}
	var values []jen.Code
	for i := range results {
		values = append(values, jen.Id(locals.claim(tupleField(i))))
	}
	first, last := jen.List(values[:results-1]...), values[results-1]
	return []jen.Code{jen.List(first, last).Op(":=").Add(call), jen.Return(first, pass.Call(last))}
}

func (w *wrapper) failure(s *StandIn, field string) []jen.Code {
	structure := jen.Type().Add(w.generic(s.Failure)).Struct(jen.Id(field).Error())
	all := []jen.Code{documented(structure, fmt.Sprintf("%s is the %s of a call that got none: it is empty, and carries the error.", s.Failure, s.Type)), jen.Line()}
	for _, m := range s.Methods {
		needed := append(w.typeParamNames(), w.im.names(pkgResult)...)
		for _, f := range m.Failures {
			needed = append(needed, f.Expr, f.ChannelOf)
		}
		self := newScope(needed...).claim("f")
		err := selector(self, field)
		var values []jen.Code
		for _, f := range m.Failures {
			switch {
			case f.Expr != "":
				values = append(values, jen.Id(f.Expr))
			case f.StandIn != nil:
				values = append(values, w.failed(f.StandIn, err))
			case f.ChannelOf != "":
				values = append(values, w.im.ref(pkgResult, "ClosedChannel").Types(jen.Id(f.ChannelOf)).Call())
			default:
				values = append(values, err)
			}
		}
		body := jen.Null()
		if values != nil {
			body = jen.Return(values...)
		}
		all = append(all, jen.Func().Params(jen.Id(self).Add(w.instance(s.Failure))).Id(m.Name).
			Add(signature(m.Method, make([]string, len(m.Params)))).Values(body))
	}
	return all
}

func (w *wrapper) failed(s *StandIn, err jen.Code) jen.Code { return w.instance(s.Failure).Values(err) }

// follow puts a stand-in in place of the result in the variable called value.
func (b *body) follow(s *StandIn, value string) jen.Code {
	var sees []string
	for _, name := range s.Sees {
		sees = append(sees, b.im.Name(pkgResult, "resilresult")+"."+name)
	}
	progress := jen.Id(b.progress)
	follow := b.im.ref(pkgResult, "Follow").Call(jen.Id(b.ctx), jen.Id(value), jen.Id(b.err), jen.Id(strings.Join(sees, "|")))
	return jen.If(jen.Add(progress).Op(":=").Add(follow), jen.Add(progress).Op("!=").Nil()).Block(
		jen.Id(value).Op("=").Op("&").Add(b.instance(s.Follower)).Values(jen.Id(value), progress))
}
