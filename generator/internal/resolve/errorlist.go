package resolve

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// errorResolver resolves expect, transient and failure.
type errorResolver struct{ *methodResolver }

var (
	errorType  = types.Universe.Lookup("error").Type()
	statusText = regexp.MustCompile(`^(?i:[345](\d\d|xx))$`)
)

// isFunc reports whether obj is a plain function, or a variable that holds one, from param to result.
func isFunc(obj types.Object, param func(types.Type) bool, result types.BasicKind) bool {
	_, isType := obj.(*types.TypeName)
	sig, ok := obj.Type().Underlying().(*types.Signature)
	return ok && !isType && sig.TypeParams() == nil && sig.Params().Len() == 1 && sig.Results().Len() == 1 &&
		param(sig.Params().At(0).Type()) && types.Identical(sig.Results().At(0).Type(), types.Typ[result])
}

// transient is what a retry is on by default.
var transient = model.ErrorRef{Text: "resil.Transient", Kind: model.Predicate, Object: runtimePredicate(load.RuntimePath, "Transient")}

// errorRefs resolves the entries of an error list, and leaves out those that it reports.
func (c *clientResolver) errorRefs(a *scan.Annotation, texts []string) (refs []model.ErrorRef) {
	for _, text := range texts {
		if ref, ok := c.errorRef(a, text); ok {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (c *clientResolver) errorRef(a *scan.Annotation, text string) (model.ErrorRef, bool) {
	if ref, ok := statusRef(text); ok {
		return ref, true
	}
	if text[0] >= '0' && text[0] <= '9' {
		c.findings.Errorf(a.Pos, "write 300 to 599, or a class like 5xx", "%s is not the HTTP status of a failure", text)
		return model.ErrorRef{}, false
	}
	obj, parsed := c.lookup(a, text)
	if obj == nil {
		return model.ErrorRef{}, false
	}
	ref, ok := objectRef(text, obj, parsed.Pointer)
	fix := "name an error variable or type, a func(error) bool, a gRPC or connect code, or an HTTP status"
	switch _, isType := obj.(*types.TypeName); {
	case len(parsed.Names) > 0:
	case ref.IsRuntime("Rejected") && a.Name != directive.Fallback && a.Name != directive.Stale:
		c.findings.Errorf(a.Pos, "remove it: a wrapper's own refusals are never retried and never an answer", "resil.Rejected has an effect only in the on= of fallback or stale")
		return ref, false
	case ok:
		return ref, true
	case isType && shape.TypeParamsOf(obj.Type()).Len() > 0:
		fix = "name an alias of one instance of this generic type"
	case isType && shape.ImplementsError(types.NewPointer(obj.Type())):
		fix = "write *" + text + ": the pointer has the Error method"
	}
	c.findings.Errorf(a.Pos, fix, "%s is not an error", text)
	return ref, false
}

// statusRef reads a status or a class of statuses in digits.
func statusRef(text string) (ref model.ErrorRef, ok bool) {
	if !statusText.MatchString(text) {
		return ref, false
	}
	if status, err := strconv.Atoi(text); err == nil {
		return model.ErrorRef{Text: text, Kind: model.Status, Status: status}, true
	}
	return model.ErrorRef{Text: strings.ToLower(text), Kind: model.StatusClass, Status: int(text[0] - '0')}, true
}

// objectRef says how a package-level object matches errors, if it can.
func objectRef(text string, obj types.Object, pointer bool) (ref model.ErrorRef, ok bool) {
	ref = model.ErrorRef{Text: text, Object: obj, Pointer: pointer}
	_, isType := obj.(*types.TypeName)
	value, isConst := obj.(*types.Const)
	switch t := obj.Type(); {
	case isType && shape.TypeParamsOf(t).Len() == 0 && (pointer && shape.ImplementsError(types.NewPointer(t)) || !pointer && shape.ImplementsError(t)):
		ref.Kind = model.ErrorType
	case isType || pointer:
		return ref, false
	case shape.ImplementsError(t):
		ref.Kind = model.Sentinel
	case isFunc(obj, shape.IsError, types.Bool):
		ref.Kind = model.Predicate
	case isConst && shape.Is(t, shape.GRPC+"/codes", "Code") && constant.Sign(value.Val()) != 0:
		ref.Kind = model.GRPCCode
	case isConst && shape.Is(t, shape.Connect, "Code"):
		ref.Kind = model.ConnectCode
	case isConst && obj.Pkg().Path() == "net/http" && statusText.MatchString(value.Val().String()):
		ref.Kind = model.Status
		ref.Status, _ = strconv.Atoi(value.Val().String())
	default:
		return ref, false
	}
	return ref, true
}

// errorList resolves an on= list for this method.
func (m *methodResolver) errorList(a *scan.Annotation, texts []string) []model.ErrorRef {
	refs := m.c.errorRefs(a, texts)
	for _, ref := range refs {
		redirect := ref.Kind == model.Status && ref.Status < 400 || ref.Kind == model.StatusClass && ref.Status < 4
		if redirect && m.Shape.HasResponse() {
			m.errorf(a, "list statuses from 400 up", "%s would have no effect: a response with that status is a success", ref.Text)
		}
	}
	return refs
}

func sameError(a, b model.ErrorRef) bool {
	return a.Kind == b.Kind && a.Status == b.Status && a.Pointer == b.Pointer && a.Test == b.Test && (sameObject(a.Object, b.Object) || a.Kind == model.Status)
}

// sameObject goes by name, because one of the two may be a [runtimePredicate].
func sameObject(a, b types.Object) bool {
	return a == b || a != nil && b != nil && a.Name() == b.Name() && a.Pkg().Path() == b.Pkg().Path()
}

func has(list []model.ErrorRef, ref model.ErrorRef) bool {
	return slices.ContainsFunc(list, func(other model.ErrorRef) bool { return sameError(ref, other) })
}

// union returns list with those of more that it lacks.
func union(list, more []model.ErrorRef) []model.ErrorRef {
	for _, ref := range more {
		if !has(list, ref) {
			list = append(slices.Clip(list), ref)
		}
	}
	return list
}

// resolveErrors works out which errors are answers, and which say that the dependency is unwell.
func (m errorResolver) resolveErrors() {
	answers, answersByName := m.describedList(annotation.Expect)
	m.Answers = union(answers, answersByName)
	m.Transient, m.Failures = m.unwellList(annotation.Transient, answersByName), m.unwellList(annotation.Failure, answersByName)
	for _, a := range m.errorDirectives(annotation.Expect) {
		refs := m.c.errorRefs(a, a.Value.List)
		if slices.Contains(m.c.defaults[:len(m.c.defaults)-1].all(annotation.Expect), a) {
			m.Answers = union(m.Answers, refs) // a profile's, which gives way as a library's does
			continue
		}
		m.Expect = union(m.Expect, refs)
		for _, ref := range refs {
			m.checkNotListed(a, ref)
		}
	}
}

// unwellList returns the transient errors or the failures, without what a library calls this method's answers.
func (m errorResolver) unwellList(name directive.Name, answers []model.ErrorRef) []model.ErrorRef {
	list := slices.DeleteFunc(slices.Clone(union(m.describedList(name))), func(ref model.ErrorRef) bool { return has(answers, ref) })
	for _, a := range m.errorDirectives(name) {
		list = union(list, m.errorList(a, a.Value.List))
	}
	return list
}

// errorDirectives returns the expect, transient or failure directives that add up to the method's list.
func (m errorResolver) errorDirectives(name directive.Name) []*scan.Annotation {
	last := len(m.stack) - 1
	embedded := slices.DeleteFunc(slices.Clone(m.errorLists), func(a *scan.Annotation) bool { return a.Name != name })
	all := slices.Concat(m.stack[:last].all(name), embedded, m.stack[last:].all(name))
	live := sinceOff(all)
	for _, a := range all[max(0, len(all)-len(live)-1):] {
		m.use(a)
	}
	return slices.DeleteFunc(live, func(a *scan.Annotation) bool { return a.Broken })
}

// checkNotListed reports an expected error that the same author also calls a failure.
func (m errorResolver) checkNotListed(expect *scan.Annotation, ref model.ErrorRef) {
	const fix = "remove it from one list: an expected error is an answer, not a failure"
	for name, list := range map[directive.Name][]model.ErrorRef{directive.Retry: m.RetryOn, directive.Breaker: m.BreakerOn, directive.Fallback: m.FallbackOn, directive.Stale: m.StaleOn} {
		if has(list, ref) {
			m.errorf(m.lastWith(name, "on"), fix, "%s is both in expect, at %s, and in the on= list of %s", ref.Text, m.c.place(expect.Pos), name)
		}
	}
	for _, a := range slices.Concat(m.Sources[annotation.Transient], m.Sources[annotation.Failure]) {
		// A method's expect may overrule its interface's list, and an interface's a profile's.
		if isOn(a) && !a.Broken && a.OfMethod() == expect.OfMethod() && has(m.c.errorRefs(a, a.Value.List), ref) &&
			slices.Contains(m.c.Decl.All(), a) {
			m.errorf(a, fix, "%s is both in expect, at %s, and in %s", ref.Text, m.c.place(expect.Pos), a.Name)
		}
	}
}

// lastWith returns the directive from which the method has a key, or its last one of that name.
func (m *methodResolver) lastWith(name directive.Name, key string) *scan.Annotation {
	sources := m.Sources[name]
	for _, a := range slices.Backward(sources) {
		if a.Has(key) {
			return a
		}
	}
	return sources[len(sources)-1]
}
