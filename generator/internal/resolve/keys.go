package resolve

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// paramNames returns the method's parameters as the writer of a sees them. An
// interface may list an embedded method again under other names.
func (m *methodResolver) paramNames(a *scan.Annotation) []string {
	if len(a.Params) == m.Shape.Params().Len() {
		return a.Params
	}
	var names []string
	for i := range m.Shape.Params().Len() {
		names = append(names, model.ParamName(m.Shape, i))
	}
	return names
}

// param returns the index of the parameter that a names, or reports it and returns [shape.None].
func (m *methodResolver) param(a *scan.Annotation, name string) int {
	names := m.paramNames(a)
	i := slices.Index(names, name)
	if i < 0 || name == "_" {
		m.c.findings.Problem(a.Pos, directive.Unknown(fmt.Sprintf("%s has no parameter %s", m.Name, name), name, names, "name one of its parameters"))
		return shape.None
	}
	return i
}

// pathKey resolves param.Field.
func (m *methodResolver) pathKey(a *scan.Annotation, text string) *model.Key {
	ref, ok := scan.ParseReference(text)
	if !ok || ref.Pointer || ref.Path != "" {
		m.errorf(a, "write param or param.Field", "%s is not a parameter or a field of one", text)
		return nil
	}
	root := m.param(a, ref.Names[0])
	if root == shape.None {
		return nil
	}
	path, problem := m.Shape.Select(root, ref.Names[0], ref.Names[1:], m.c.Package.Types)
	if problem != nil {
		m.c.findings.Problem(a.Pos, problem)
		return nil
	}
	return &model.Key{Text: text, Path: path}
}

// hostKey resolves param.Host where the parameter is a URL in a string, or returns nil.
func (m *methodResolver) hostKey(a *scan.Annotation, text string) *model.Key {
	name, isHost := strings.CutSuffix(text, ".Host")
	root := slices.Index(m.paramNames(a), name)
	if !isHost || root < 0 || !shape.IsString(m.Shape.Params().At(root).Type()) {
		return nil
	}
	return &model.Key{Text: text, Path: shape.Path{Root: root, Type: types.Typ[types.String]}, HostOf: true}
}

// pointsAtKeys reports whether each pointer in t leads to a value that is a key
// itself, so that the runtime can follow it. Outer holds the pointers that led to t.
func pointsAtKeys(t types.Type, outer []types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		recursive := slices.ContainsFunc(outer, func(other types.Type) bool { return types.Identical(t, other) })
		return !recursive && shape.IsKey(t.Elem()) && pointsAtKeys(t.Elem(), append(outer, t))
	case *types.Array:
		return pointsAtKeys(t.Elem(), outer)
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return !pointsAtKeys(field.Type(), outer) })
	}
	return true
}
