package render

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/templates"
)

func (r renderer) reuse(m *model.Method) *templates.Reuse {
	view := new(templates.Reuse)
	if who := m.Reuse.For.Func; who != nil {
		view.For = r.Object(who)
	}
	recursive := func(n *layout.Node) bool { return n.Recursive }
	for _, arg := range m.Reuse.Arguments {
		reused := templates.ReusedArgument{Index: arg.Index, Key: r.plan(layout.Key, arg.Key)}
		// The bytes of a string are counted, but need no copy.
		if arg.Copy.Any(func(n *layout.Node) bool {
			return n.Kind >= layout.Cloned && n.Kind <= layout.Slice || n.Kind == layout.Map
		}) {
			reused.Copy = r.plan(layout.Copy, arg.Copy)
		}
		view.Arguments = append(view.Arguments, reused)
	}
	for _, result := range m.Reuse.Results {
		view.Results = append(view.Results, r.plan(layout.Copy, result))
		view.Cyclic = view.Cyclic || result.Any(recursive)
	}
	return view
}

var planKinds = map[layout.Kind]templates.PlanKind{
	layout.Basic: templates.Basic, layout.Bytes: templates.Bytes, layout.Time: templates.Time, layout.Text: templates.Text,
	layout.Opaque: templates.Opaque, layout.Cloned: templates.Cloned, layout.BigInt: templates.BigInt, layout.Message: templates.Message,
	layout.Connect: templates.ConnectRequest, layout.Pointer: templates.Pointer, layout.Slice: templates.Slice, layout.Array: templates.Array,
	layout.Map: templates.Map, layout.Struct: templates.Struct, layout.Declared: templates.Declared,
}

func (r renderer) plan(job layout.Job, n *layout.Node) *templates.Plan {
	if n == nil {
		return nil
	}
	if known := r.extras.plans[n]; known != nil {
		return known
	}
	view := &templates.Plan{Kind: planKinds[n.Kind], Name: n.Method, Recursive: n.Recursive}
	r.extras.plans[n] = view
	switch _, isPointer := n.Type.(*types.Pointer); n.Kind {
	case layout.Basic:
		view.Name, view.Type = keyMethod(n.Type)
	case layout.Time:
		if view.Name = "Time"; !shape.Is(n.Type, "time", "Time") {
			view.Type = r.extras.imports.Name("time", "time") + ".Time"
		}
	case layout.Cloned:
		view.ByPointer = isPointer
	case layout.Connect:
		if shape.IsPointerTo(n.Type, shape.Connect, "Response") {
			view.Kind = templates.ConnectResponse
		}
	case layout.Declared:
		view.Name, view.Type = r.declare([...]string{layout.Key: "key", layout.Copy: "copy"}[job], n.Type), r.Type(n.Type)
		r.extras.functions[job] = append(r.extras.functions[job], view)
	default:
	}
	view.Key, view.Elem = r.plan(job, n.Key), r.plan(job, n.Elem)
	for _, field := range n.Fields {
		view.Fields = append(view.Fields, templates.PlanField{Name: field.Name, Plan: r.plan(job, field.Node)})
	}
	return view
}

// keyMethod returns the method of resilreuse.Key for a basic type, and the conversion that it needs, if any.
func keyMethod(t types.Type) (name, conversion string) {
	name, kind := "Int", types.Int64
	switch info := t.Underlying().(*types.Basic).Info(); {
	case info&types.IsBoolean != 0:
		name, kind = "Bool", types.Bool
	case info&types.IsString != 0:
		name, kind = "String", types.String
	case info&types.IsUnsigned != 0:
		name, kind = "Uint", types.Uint64
	case info&types.IsFloat != 0:
		name, kind = "Float", types.Float64
	case info&types.IsComplex != 0:
		name, kind = "Complex", types.Complex128
	}
	if types.Identical(t, types.Typ[kind]) {
		return name, ""
	}
	return name, types.Typ[kind].Name()
}
