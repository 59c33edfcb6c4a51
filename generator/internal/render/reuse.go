package render

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/templates"
)

func (r renderer) reuse(m *model.Method) *templates.Reuse {
	view := &templates.Reuse{Data: m.Shape.DataParams()}
	if who := m.Reuse.For.Func; who != nil {
		view.For = r.Object(who)
	}
	// gRPC sends the metadata in a context whether or not the method shows its types.
	view.Metadata = m.Shape.Context != shape.None && slices.Contains(r.errorLists(m).Adapters, "resilgrpc")
	for _, arg := range m.Reuse.Arguments {
		view.Arguments = append(view.Arguments, templates.ReusedArgument{Index: arg.Index, Key: r.plan(layout.Key, arg.Key), Writable: isWritable(arg.Key)})
	}
	for _, result := range m.Reuse.Results {
		view.Results = append(view.Results, r.plan(layout.Copy, result))
	}
	for _, other := range m.Client.Methods {
		if other.Write == nil {
			continue
		}
		for _, f := range other.Write.Forgets {
			s := subject(f.Names, f.InRead)
			if f.Read == m && f.Names != "" && !slices.ContainsFunc(view.Subjects, func(known templates.Subject) bool { return reflect.DeepEqual(known, s) }) {
				view.Subjects = append(view.Subjects, s)
			}
		}
	}
	return view
}

// isWritable reports whether an attempt that is given a value could change what its caller has.
func isWritable(n *layout.Node) bool {
	if n == nil {
		return false
	}
	switch n.Kind {
	case templates.Basic, templates.Time, templates.Opaque:
		return false
	case templates.Array, templates.Struct, templates.Declared:
		// A type can hold itself only through one of the others, so this ends.
		return isWritable(n.Elem) || slices.ContainsFunc(n.Fields, func(field layout.Field) bool { return isWritable(field.Node) })
	default:
		return true
	}
}

func subject(names string, values []shape.Path) templates.Subject {
	s := templates.Subject{Names: names}
	for _, value := range values {
		s.Values = append(s.Values, path(value))
	}
	return s
}

// write puts together the reads that forget the same subject.
func write(w *model.Write) *templates.Write {
	if w == nil {
		return nil
	}
	view := &templates.Write{Data: w.Data}
	for _, f := range w.Forgets {
		i := slices.IndexFunc(view.Forgets, func(known templates.Forgetting) bool { return known.Names == f.Names })
		if i < 0 {
			i, view.Forgets = len(view.Forgets), append(view.Forgets, templates.Forgetting{Subject: subject(f.Names, f.InWrite)})
		}
		view.Forgets[i].Reads = append(view.Forgets[i].Reads, f.Read.Name)
	}
	return view
}

func (r renderer) plan(job layout.Job, n *layout.Node) *templates.Plan {
	if n == nil {
		return nil
	}
	if known := r.extras.plans[n]; known != nil {
		return known
	}
	view := &templates.Plan{Kind: n.Kind, Name: n.Method}
	r.extras.plans[n] = view
	switch _, isPointer := n.Type.(*types.Pointer); n.Kind {
	case templates.Basic:
		view.Name, view.Type = keyMethod(n.Type)
	case templates.Time:
		view.Name = "Time"
		if isPointer {
			view.Name = "Location"
		} else if !shape.Is(n.Type, "time", "Time") {
			view.Type = r.extras.imports.Name("time", "time") + ".Time"
		}
	case templates.Cloned:
		view.ByPointer = isPointer
	case templates.Declared:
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
		name, kind = "Opaque", types.Complex128
	}
	if types.Identical(t, types.Typ[kind]) {
		return name, ""
	}
	return name, types.Typ[kind].Name()
}
