package resolve

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// reuseResolver resolves stale and coalesce.
type reuseResolver struct{ *methodResolver }

// resolveReuse resolves stale and coalesce.
func (m reuseResolver) resolveReuse() {
	var first *scan.Annotation
	for _, name := range []directive.Name{directive.Stale, directive.Coalesce} {
		a := m.applyReuse(name)
		if a == nil {
			continue
		}
		scope := m.lastWith(name, "for")
		if !scope.Has("for") {
			m.errorf(a, "add for=everyone if the answer is the same whoever asks, or name a func(context.Context) string that says who does",
				"%s needs for=, so that one caller's answer cannot reach another", name)
			continue
		}
		who, ok := m.whoAsks(scope)
		switch {
		case !ok:
		case first == nil:
			first, m.Reuse = a, &model.Reuse{For: who}
		case who.Func != m.Reuse.For.Func:
			m.errorf(scope, "give both the same for=", "%s is stale for=%s, but coalesce for=%s", m.Name, m.Reuse.For.Text, who.Text)
		}
	}
	if on := lastGiving(sinceOff(m.Sources[directive.Stale]), "on"); on != nil {
		m.StaleOn = m.errorList(on, on.Keys["on"].List)
	}
	if first != nil {
		m.planResults(first)
		m.planArguments(first)
	}
}

// applyReuse returns the strongest directive of that name, if it applies. A
// default or a pattern passes over methods that are not readonly.
func (m reuseResolver) applyReuse(name directive.Name) *scan.Annotation {
	a := m.stack.top(name)
	switch {
	case a == nil:
	case a.Off || a.Broken:
		m.use(a)
	case m.Readonly:
		m.inherit(sinceOff(m.stack.all(name)))
		return a
	case m.named(a) && !m.unsure:
		m.use(a)
		m.errorf(a, "add //resil:readonly if it changes nothing", "%s has %s but is not readonly: a caller would be told of a write that was never sent", m.Name, name)
	}
	return nil
}

func (m reuseResolver) whoAsks(a *scan.Annotation) (_ model.Key, ok bool) {
	text := a.Keys["for"].Text
	if strings.EqualFold(text, "everyone") {
		return model.Key{Text: "everyone"}, true
	}
	obj, ref := m.c.lookup(a, text, "everyone")
	switch {
	case obj == nil:
	case len(ref.Names) > 0 || ref.Pointer || !isFunc(obj, shape.IsContext, types.String):
		m.errorf(a, "say for=everyone, or name such a function", "for=%s is not a func(context.Context) string", text)
	case m.Shape.Context == shape.None:
		m.errorf(a, "add a context, or say for=everyone", "for=%s needs a context, and %s has none", text, m.Name)
	default:
		return model.Key{Text: text, Func: obj}, true
	}
	return model.Key{}, false
}

func (m reuseResolver) describeProblem(whole types.Type, p *layout.Problem) string {
	if types.Identical(whole, p.Type) {
		return fmt.Sprintf("its type, %s, %s", m.c.show(whole), p.Why)
	}
	where := m.c.show(whole)
	if p.Path != nil {
		where += ", in " + strings.Join(p.Path, ".")
	}
	return fmt.Sprintf("its type, %s, holds the type %s, which %s", where, m.c.show(p.Type), p.Why)
}

func (m reuseResolver) reportTypeError() {
	m.c.findings = append(m.c.findings, m.c.typeError(m.c.Package, m.Pos, m.Name)...)
}

func (m reuseResolver) planResults(a *scan.Annotation) {
	const advice = "return plain data, or give the type a Clone method"
	if len(m.Shape.Values) == 0 {
		m.refuse(a, "return the answer", "there is no result to keep or share")
	}
	for _, t := range m.Shape.Values {
		node, problem := m.c.copies.Plan(t)
		switch {
		case problem != nil && problem.Endless:
			m.reportTypeError()
		case problem != nil:
			m.refuse(a, advice, "a result cannot be copied: %s", m.describeProblem(t, problem))
		case m.Shape.Error != shape.Returned:
			m.refuse(a, "return the error beside it", "the result, a %s, carries its own error", m.c.show(t))
		case m.Shape.Lasting != nil:
			m.refuse(a, "return plain data", "a result, of type %s, outlives the call", m.c.show(t))
		default:
			m.Reuse.Results = append(m.Reuse.Results, node)
			continue
		}
		return
	}
}

func (m reuseResolver) planArguments(a *scan.Annotation) {
	for i := range m.Shape.Params().Len() {
		t, name := m.Shape.Params().At(i).Type(), model.ParamName(m.Shape, i)
		if i == m.Shape.Context {
			continue
		}
		arg := model.ReusedArgument{Index: i}
		var problem *layout.Problem
		arg.Key, problem = m.c.keys.Plan(t)
		switch {
		case problem != nil && problem.Endless:
			m.reportTypeError()
		case problem != nil && m.Shape.IsOptions(i):
			arg.Key = nil
		case problem != nil:
			m.refuse(a, "take plain data", "%s cannot be part of a key: %s", name, m.describeProblem(t, problem))
		case shape.IsForOutput(t):
			m.refuse(a, "return the answer as a result", "%s, a %s, would not be filled in for a caller who gets another's answer", name, m.c.show(t))
		}
		m.Reuse.Arguments = append(m.Reuse.Arguments, arg)
	}
}

// checkReuseApplies reports an interface's stale or coalesce that no method can take.
func (c *clientResolver) checkReuseApplies(a *scan.Annotation) {
	if !slices.ContainsFunc(c.Methods, func(m *model.Method) bool { return m.Readonly && a.Methods == nil }) && !c.effective[effect{a, ""}] {
		c.findings.Errorf(a.Pos, "add //resil:readonly to the methods that change nothing, or remove "+string(a.Name),
			"%s applies to readonly methods alone, and reaches none", a.Name)
	}
}
