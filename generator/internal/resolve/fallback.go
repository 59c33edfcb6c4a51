package resolve

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
)

// fallbackResolver resolves fallback.
type fallbackResolver struct{ *methodResolver }

func (m fallbackResolver) resolveFallback() {
	a := m.winner(directive.Fallback)
	if a == nil {
		return
	}
	m.markOwn(a)
	m.apply(a.Directive, a)
	policy := new(*m.Policy.Fallback) // other methods have the same one
	policy.Writes, m.Policy.Fallback = !m.Idempotent || m.Key != nil, policy
	m.FallbackOn = m.errorList(a, a.Keys["on"].List)
	for i, text := range a.Value.List {
		if f, ok := m.fallback(a, text); ok {
			m.Fallbacks = append(m.Fallbacks, f)
			if f.Kind == model.Zero && m.Shape.Error == shape.Inside && (m.Shape.Failed[0] == nil || !m.Shape.Failed[0].CanBeEmpty()) {
				m.errorf(a, "name a function that builds one", "resil.Zero cannot answer for %s: there is no empty %s", m.Name, m.c.show(m.Shape.Values[0]))
			}
			if f.Kind == model.Zero && i < len(a.Value.List)-1 {
				m.errorf(a, "move it to the end", "resil.Zero always answers, so it must be last in its list")
			}
		}
	}

	switch {
	case m.unsure:
	case policy.Writes && !a.Has("on"):
		why := "is not idempotent"
		if m.Idempotent {
			why = "is idempotent only by key"
		}
		m.errorf(a, "add on=resil.Rejected to fall back only when nothing was sent, or list the errors that mean so",
			"%s %s, so its fallback must say on=: after a timeout the write may have happened", m.Name, why)
	case policy.Timeout > 0 && !m.Shape.HasContext():
		m.errorf(a, "remove timeout=", "timeout= has no effect: the fallbacks of %s have no context", m.Name)
	case policy.Timeout > 0 && m.Policy.Lasting && m.Policy.Timeout.Attempt == 0:
		m.errorf(a, "remove timeout=, or give the method a timeout with covers=", "timeout= would cut off the result of %s, which outlives the call", m.Name)
	}
}

func (m fallbackResolver) fallback(a *scan.Annotation, text string) (model.Fallback, bool) {
	f := model.Fallback{Text: text}
	var siblings []string
	for sibling := range m.c.iface.Methods() {
		siblings = append(siblings, sibling.Name())
		if sibling.Name() == text {
			f.Object = sibling
		}
	}
	if text == m.Name {
		m.errorf(a, "use //resil:retry to try again, or name another method", "%s cannot be its own fallback", m.Name)
		return f, false
	}
	if f.Object != nil {
		return f, m.hasSignature(a, text, f.Object.Type())
	}

	obj, ref := m.c.lookup(a, text, siblings...)
	if obj == nil {
		return f, false
	}
	_, isType := obj.(*types.TypeName)
	_, callable := obj.Type().Underlying().(*types.Signature)
	switch {
	case obj.Pkg().Path() == load.RuntimePath && obj.Name() == "Zero" && len(ref.Names) == 0:
		f.Kind = model.Zero
		return f, true
	case isType && len(ref.Names) == 1:
		return m.receiverFallback(a, f, obj, ref.Names[0])
	case callable && !isType && len(ref.Names) == 0 && !ref.Pointer:
		f.Kind, f.Object, f.Generic = model.Function, obj, shape.TypeParamsOf(obj.Type()).Len() > 0
		t, ok := m.instantiate(a, text, obj.Type())
		return f, ok && m.hasSignature(a, text, t)
	}
	m.errorf(a, "name another method, a function, Type.Method or resil.Zero", "%s cannot be a fallback", text)
	return f, false
}

func (m fallbackResolver) receiverFallback(a *scan.Annotation, f model.Fallback, owner types.Object, name string) (model.Fallback, bool) {
	receiver, ok := m.instantiate(a, f.Text, owner.Type())
	if !ok {
		return f, false
	}
	pkg := m.c.Package.Types
	_, isStruct := receiver.Underlying().(*types.Struct)
	if byValue, _, _ := types.LookupFieldOrMethod(receiver, false, pkg, name); isStruct || byValue == nil && !types.IsInterface(receiver) {
		receiver = types.NewPointer(receiver)
	}
	found, _, _ := types.LookupFieldOrMethod(receiver, false, pkg, name)
	if _, isMethod := found.(*types.Func); !isMethod {
		var known []string
		for selection := range types.NewMethodSet(receiver).Methods() {
			known = append(known, selection.Obj().Name())
		}
		m.c.findings.Problem(a.Pos, directive.Unknown(fmt.Sprintf("%s has no method %s", owner.Name(), name), name, known, "declare it"))
		return f, false
	}
	f.Kind, f.Object, f.Receiver = model.Receiver, found, receiver
	return f, m.hasSignature(a, f.Text, found.Type())
}

// instantiate gives a generic function or type the interface's own type parameters.
func (m fallbackResolver) instantiate(a *scan.Annotation, text string, t types.Type) (types.Type, bool) {
	if shape.TypeParamsOf(t).Len() == 0 {
		return t, true
	}
	var args []types.Type
	for param := range m.c.TypeParams.TypeParams() {
		args = append(args, param)
	}
	if len(args) == shape.TypeParamsOf(t).Len() {
		if instance, err := types.Instantiate(nil, t, args, true); err == nil {
			return instance, true
		}
	}
	m.errorf(a, "give it the same type parameters as the interface, or name an instance of it", "%s is generic, and does not take the type parameters of %s", text, m.c.Interface.Name())
	return nil, false
}

func (m fallbackResolver) hasSignature(a *scan.Annotation, text string, t types.Type) bool {
	ok := types.Identical(t.Underlying(), m.Shape.Signature)
	if !ok {
		m.errorf(a, "give it the method's exact signature", "the fallback %s is %s, but %s is %s", text, m.c.show(t.Underlying()), m.Name, m.c.show(m.Shape.Signature))
	}
	return ok
}

// receiversOf returns the types whose methods are fallbacks, each once, in the order of the constructor's parameters.
func receiversOf(methods []*model.Method, pkg *types.Package) (receivers []types.Type) {
	for _, m := range methods {
		for _, f := range m.Fallbacks {
			if f.Kind == model.Receiver && !slices.ContainsFunc(receivers, func(t types.Type) bool { return types.Identical(t, f.Receiver) }) {
				receivers = append(receivers, f.Receiver)
			}
		}
	}
	speller := &spell.Speller{Package: pkg}
	slices.SortFunc(receivers, func(a, b types.Type) int {
		return cmp.Or(cmp.Compare(model.ReceiverName(a), model.ReceiverName(b)), cmp.Compare(speller.Type(a), speller.Type(b)))
	})
	return receivers
}
