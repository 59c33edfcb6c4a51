package render

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/templates"
)

// ofOneMethod are the labels of what a method's comment always says itself: whether it is repeated or reused, and its worst case.
var ofOneMethod = []string{"retry", "hedge", "coalesce", "stale", "forgets", "fallback", "not seen", "again if", "at worst"}

func (r renderer) guard(m *model.Method) *templates.Guard {
	method := m.Shape
	g := &templates.Guard{
		Context: method.Context, Request: method.Request, CallOptions: method.CallOptions,
		Policy: templates.Policy{
			Policy: m.Policy, Idempotent: m.Idempotent, ErrorLists: r.errorLists(m),
			StaleOn: r.matchers(m.StaleOn),
			RetryOn: r.matchers(m.RetryOn), BreakerOn: r.matchers(m.BreakerOn), FallbackOn: r.matchers(m.FallbackOn), ExpectList: r.matchers(m.Expect),
		},
	}
	for _, line := range m.Describe() {
		g.Doc = append(g.Doc, templates.DocLine{Label: line.Label, Text: line.Text, Shareable: !slices.Contains(ofOneMethod, line.Label)})
	}
	for i := range method.Params().Len() {
		if method.IsConnectRequest(i) {
			g.ConnectRequests = append(g.ConnectRequests, i)
		}
	}
	r.results(g, m)
	if m.Reuse != nil {
		g.Reuse = r.reuse(m)
	}
	g.GRPCRequests = m.Cloned
	g.InTransaction = templates.Func(m.InTransaction())
	g.Commands, g.ErrMethod = method.Commands, method.ErrMethod
	if miss := method.Miss(); miss != nil && slices.ContainsFunc(m.Fallbacks, func(f model.Fallback) bool { return f.Kind == model.Zero }) {
		g.Miss = r.Object(miss)
	}
	g.HidesDeadline = method.Context != shape.None && m.Policy.Timeout.Attempt > 0 &&
		slices.ContainsFunc(library.WithBases(m.Libraries), func(l *library.Library) bool { return l.NoDeadline })
	if field := m.Shape.ContextField; field != nil {
		holder := m.Shape.Params().At(field.Root).Type()
		g.ContextField = &templates.ContextField{Path: path(*field), ByValue: true}
		if pointer, ok := holder.Underlying().(*types.Pointer); ok {
			holder, g.ContextField.ByValue = pointer.Elem(), false
		}
		g.ContextField.Struct = r.Type(holder)
	}
	if m.Key != nil && (m.Policy.Retry != nil || m.Policy.Hedge != nil) {
		g.IdempotencyKey = &templates.Key{Path: path(m.Key.Path), Test: testFor(m.Key.Path.Type)}
	}
	for _, unit := range []struct {
		directive directive.Name
		name      string
	}{{directive.Breaker, "Breaker"}, {directive.Limit, "Limit"}, {directive.Pool, "Pool"}} {
		if key := m.Per[unit.directive]; key != nil && key.Func != nil {
			g.Per = append(g.Per, templates.Per{Unit: unit.name, Func: r.Object(key.Func)})
		} else if key != nil {
			g.Per = append(g.Per, templates.Per{Unit: unit.name, Path: path(key.Path), HostOf: key.HostOf})
		}
	}
	for _, consumed := range m.Consumed {
		g.Arguments = append(g.Arguments, r.argument(m, consumed))
	}
	for _, f := range m.Fallbacks {
		g.Fallbacks = append(g.Fallbacks, r.fallback(m, f))
	}
	return g
}

func path(p shape.Path) templates.Path {
	view := templates.Path{Root: p.Root}
	for _, step := range p.Steps {
		view.Steps = append(view.Steps, templates.Step(step))
	}
	return view
}

func testFor(t types.Type) templates.Test {
	if _, isParam := types.Unalias(t).(*types.TypeParam); isParam {
		return templates.NotZero
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Info()&types.IsString != 0 {
			return templates.NotEmptyString
		}
		if t.Info()&types.IsNumeric != 0 {
			return templates.NotNumberZero
		}
	case *types.Slice, *types.Map:
		return templates.NotEmpty
	case *types.Pointer, *types.Interface, *types.Signature, *types.Chan:
		return templates.NotNil
	}
	return templates.NotZero
}

func (r renderer) argument(m *model.Method, c shape.Consumed) templates.Argument {
	arg := templates.Argument{Key: templates.Key{Path: path(c.Path), Test: testFor(c.Type)}}
	switch c.Kind {
	case shape.Reader:
		arg.Watcher, arg.ByAddress = "resilarg.Reader", true
	case shape.Writer:
		arg.Watcher, arg.ByAddress = "resilarg.Writer", true
	case shape.Callback, shape.Replayed:
		arg.Replay = c.Kind == shape.Replayed
		sig := c.Type.Underlying().(*types.Signature)
		callback := r.function(sig)
		arg.Callback, arg.ReturnsError = &callback, shape.ReturnsError(sig)
	case shape.Anything, shape.Filled:
		arg.Watcher, arg.Tokens = "resilarg.Unchanged", tokensIn(c.Type, m.Libraries)
		// A reader among its fields has a watcher of its own, which puts a view there.
		for _, part := range m.Consumed {
			if part.Root == c.Root && part.Kind == shape.Reader {
				arg.Tokens = append(arg.Tokens, part.Steps[len(part.Steps)-1].Field)
			}
		}
	default:
		// A struct or an array may hold what is used up, and need not be comparable.
		if arg.Test == templates.NotZero {
			arg.Test = templates.Always
		}
	}
	return arg
}

// tokensIn returns those fields of a t into which the libraries write an idempotency token.
func tokensIn(t types.Type, libraries []*library.Library) (fields []string) {
	for _, l := range library.WithBases(libraries) {
		for _, name := range l.Tokens {
			if found, _, _ := types.LookupFieldOrMethod(t, true, nil, name); found != nil {
				fields = append(fields, name)
			}
		}
	}
	return fields
}
