package resolve

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

var (
	errorType  = types.Universe.Lookup("error").Type()
	statusText = regexp.MustCompile(`^(?i:[345](\d\d|xx))$`)
)

func isError(t types.Type) bool {
	return t.Underlying() != types.Typ[types.Invalid] && types.Implements(t, errorType.Underlying().(*types.Interface))
}

// isFunc reports whether obj is a plain function, or a variable that holds one, from param to result.
func isFunc(obj types.Object, param func(types.Type) bool, result types.BasicKind) bool {
	_, isType := obj.(*types.TypeName)
	sig, ok := obj.Type().Underlying().(*types.Signature)
	return ok && !isType && sig.TypeParams() == nil && sig.Params().Len() == 1 && sig.Results().Len() == 1 &&
		param(sig.Params().At(0).Type()) && types.Identical(sig.Results().At(0).Type(), types.Typ[result])
}

// transient returns the default error list of a retry.
func (c *clientResolver) transient() []model.ErrorRef {
	runtime, err := c.program.Import(nil, load.RuntimePath)
	if err != nil {
		return nil // the load has reported it
	}
	return []model.ErrorRef{{Text: "resil.Transient", Kind: model.Predicate, Object: runtime.Scope().Lookup("Transient")}}
}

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
	ref := model.ErrorRef{Text: text, Kind: model.Status}
	if statusText.MatchString(text) {
		var err error
		if ref.Status, err = strconv.Atoi(text); err != nil {
			ref.Kind, ref.Status, ref.Text = model.StatusClass, int(text[0]-'0'), strings.ToLower(text)
		}
		return ref, true
	}
	if text[0] >= '0' && text[0] <= '9' {
		c.findings.Errorf(a.Pos, "write 300 to 599, or a class like 5xx", "%s is not the HTTP status of a failure", text)
		return ref, false
	}
	obj, parsed := c.lookup(a, text)
	if obj == nil {
		return ref, false
	}
	ref.Object, ref.Pointer = obj, parsed.Pointer
	fix := "name an error variable or type, a func(error) bool, a gRPC or connect code, or an HTTP status"
	_, isType := obj.(*types.TypeName)
	value, isConst := obj.(*types.Const)
	switch t := obj.Type(); {
	case len(parsed.Names) > 0:
	case isType && shape.TypeParamsOf(t).Len() > 0:
		fix = "name an alias of one instance of this generic type"
	case isType && (parsed.Pointer && isError(types.NewPointer(t)) || !parsed.Pointer && isError(t)):
		ref.Kind = model.ErrorType
		return ref, true
	case isType && isError(types.NewPointer(t)):
		fix = "write *" + text + ": the pointer has the Error method"
	case isType || parsed.Pointer:
	case isError(t):
		ref.Kind = model.Sentinel
		return ref, true
	case ref.IsRuntime("Rejected") && a.Name != directive.Fallback:
		c.findings.Errorf(a.Pos, "remove it: a wrapper's own refusals are never retried and never an answer", "resil.Rejected has an effect only in a fallback's on=")
		return ref, false
	case isFunc(obj, shape.IsError, types.Bool):
		ref.Kind = model.Predicate
		return ref, true
	case isConst && shape.Is(t, shape.GRPC+"/codes", "Code") && constant.Sign(value.Val()) != 0:
		ref.Kind = model.GRPCCode
		return ref, true
	case isConst && shape.Is(t, shape.Connect, "Code"):
		ref.Kind = model.ConnectCode
		return ref, true
	case isConst && obj.Pkg().Path() == "net/http" && statusText.MatchString(value.Val().String()):
		ref.Status, _ = strconv.Atoi(value.Val().String())
		return ref, true
	}
	c.findings.Errorf(a.Pos, fix, "%s is not an error", text)
	return ref, false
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
	return a.Kind == b.Kind && a.Status == b.Status && a.Pointer == b.Pointer && (a.Object == b.Object || a.Kind == model.Status)
}

func (m *methodResolver) resolveExpect() {
	inherited, own := m.layers(directive.Expect)
	layers := append(append([]*scan.Annotation{inherited}, m.expects...), own)
	if own != nil && own.Off {
		layers = []*scan.Annotation{own}
	}
	for _, a := range layers {
		if a == nil {
			continue
		}
		if m.use(a); a.Off || a.Broken {
			continue
		}
		for _, ref := range m.c.errorRefs(a, a.Value.List) {
			same := func(other model.ErrorRef) bool { return sameError(ref, other) }
			if !slices.ContainsFunc(m.Expect, same) {
				m.Expect = append(m.Expect, ref)
			}
			for name, list := range map[directive.Name][]model.ErrorRef{directive.Retry: m.RetryOn, directive.Fallback: m.FallbackOn} {
				if slices.ContainsFunc(list, same) {
					m.errorf(m.lastWith(name, "on"), "remove it from one list: an expected error is an answer, not a failure",
						"%s is both in expect, at %s, and in the on= list of %s", ref.Text, m.c.place(a.Pos), name)
				}
			}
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
