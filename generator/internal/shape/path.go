package shape

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Path leads from a parameter or result to a value inside it.
type Path struct {
	Root  int // the index of the parameter or result
	Steps []Step
	Type  types.Type // of the value
}

// Step selects a field. Without one it follows a pointer, or stands for each element of a collection.
type Step struct {
	Field      string
	ViaPointer bool // what it starts from may be nil
	Each       bool
}

// Text returns the path as Go would write it, from a root with this name.
func (p Path) Text(root string) string {
	for _, step := range p.Steps {
		if step.Field != "" {
			root += "." + step.Field
		}
	}
	return root
}

func (p Path) then(field string, t types.Type) Path {
	return Path{p.Root, append(slices.Clip(p.Steps), Step{Field: field, ViaPointer: isPointer(p.Type)}), t}
}

// fields returns the paths to the fields of a struct, or of a pointer to one,
// that code in pkg can name. The fields of an embedded struct that it cannot
// name are promoted.
func (p Path) fields(pkg *types.Package) (paths []Path) {
	structure, ok := gotype.Pointee(p.Type).Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for field := range structure.Fields() {
		if field.Name() != "_" && (field.Exported() || field.Pkg() == pkg) {
			paths = append(paths, p.then(field.Name(), field.Type()))
		} else if field.Embedded() && !isPointer(field.Type()) {
			for _, inner := range (Path{Type: field.Type()}).fields(pkg) {
				name := inner.Steps[0].Field
				if found, _, _ := types.LookupFieldOrMethod(p.Type, true, pkg, name); found != nil && found.Type() == inner.Type {
					paths = append(paths, p.then(name, inner.Type))
				}
			}
		}
	}
	return paths
}

// Select follows field names from parameter root, as code in pkg would. A
// pointer to a number or string at the end is followed too: optional fields are
// written so, and it is the value that matters.
func (s *Shape) Select(root int, rootName string, fields []string, pkg *types.Package) (Path, *directive.Problem) {
	path := Path{Root: root, Type: s.Params().At(root).Type()}
	for _, name := range fields {
		found, index, _ := types.LookupFieldOrMethod(path.Type, true, pkg, name)
		if _, isField := found.(*types.Var); !isField {
			var known []string
			for _, field := range path.fields(pkg) {
				known = append(known, field.Steps[len(field.Steps)-1].Field)
			}
			otherwise := "name a field of the parameter"
			if len(known) > 0 {
				otherwise = "it has " + strings.Join(known, ", ")
			}
			return path, directive.Unknown(fmt.Sprintf("%s has no field %s", path.Text(rootName), name), name, known, otherwise)
		}
		// Embedded pointers on the way are spelt out, because each may be nil.
		holder := path.Type
		for n, i := range index {
			field := gotype.Pointee(holder).Underlying().(*types.Struct).Field(i)
			holder = field.Type()
			if n < len(index)-1 && !isPointer(holder) {
				continue
			}
			if !field.Exported() && field.Pkg() != pkg {
				return path, &directive.Problem{
					Message: fmt.Sprintf("%s.%s is behind an unexported pointer that may be nil", path.Text(rootName), name), Fix: "name another field",
				}
			}
			path = path.then(field.Name(), holder)
		}
	}
	if _, basic := gotype.Pointee(path.Type).Underlying().(*types.Basic); basic && isPointer(path.Type) {
		path = path.then("", gotype.Pointee(path.Type))
	}
	return path, nil
}

// IsKey reports whether values of type t can be compared without the risk of a panic.
func IsKey(t types.Type) bool {
	if IsTypeParam(t) {
		return types.Comparable(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Interface:
		return false
	case *types.Array:
		return IsKey(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return !IsKey(field.Type()) })
	}
	return types.Comparable(t)
}

// Scalars returns the ways to the values that can name a record: parameter i
// itself if it is a string, a number or the like, and otherwise such fields of it.
func (s *Shape) Scalars(i int, pkg *types.Package) (paths []Path) {
	param := Path{Root: i, Type: s.Params().At(i).Type()}
	parts := []Path{param}
	if _, isStruct := gotype.Pointee(param.Type).Underlying().(*types.Struct); isStruct {
		parts = param.fields(pkg)
	}
	for _, part := range parts {
		switch value := gotype.Pointee(part.Type); {
		case !isScalar(value):
		case isPointer(part.Type):
			paths = append(paths, part.then("", value))
		default:
			paths = append(paths, part)
		}
	}
	return paths
}

func isScalar(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsString|types.IsInteger) != 0
	case *types.Array:
		return isScalar(u.Elem()) // a UUID
	}
	return IsTypeParam(t) && !Shares(t)
}
