package shape

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// nameOf returns the package path and name of a named type, or empty strings.
func nameOf(t types.Type) (path, name string) {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path(), named.Obj().Name()
	}
	return "", ""
}

// IsNamed reports whether t is a type that some package defines.
func IsNamed(t types.Type) bool {
	_, name := nameOf(t)
	return name != ""
}

// Is reports whether t is the named type path.name.
func Is(t types.Type, path, name string) bool {
	gotPath, gotName := nameOf(t)
	return gotPath == path && gotName == name
}

// IsPointerTo reports whether t is *path.name.
func IsPointerTo(t types.Type, path, name string) bool {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	return ok && Is(pointer.Elem(), path, name)
}

// TypeParamsOf returns the type parameters of a generic type or function, or nil.
func TypeParamsOf(t types.Type) *types.TypeParamList {
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok {
		return generic.TypeParams()
	}
	return nil
}

// IsError reports whether t is the type error.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// ImplementsError reports whether a value of type t is an error.
func ImplementsError(t types.Type) bool {
	return t.Underlying() != types.Typ[types.Invalid] && types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface))
}

// ReturnsError reports whether the last result of a function type is an error.
func ReturnsError(function types.Type) bool {
	results := function.Underlying().(*types.Signature).Results()
	return results.Len() > 0 && IsError(results.At(results.Len()-1).Type())
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// IsString reports whether t is string itself.
func IsString(t types.Type) bool { return types.Identical(t, types.Typ[types.String]) }

// IsContext reports whether t is context.Context itself.
func IsContext(t types.Type) bool { return Is(t, "context", "Context") }

// IsTypeParam reports whether t is a type parameter.
func IsTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// method returns the signature of an exported method of t or *t, or nil.
func method(t types.Type, name string) *types.Signature {
	if fn := gotype.Method(t, nil, name); fn != nil {
		return fn.Signature()
	}
	return nil
}

func hasMethod(t types.Type, name string) bool { return method(t, name) != nil }

// methodNames returns the sorted methods of an interface, or nil for another type.
func methodNames(t types.Type) (names []string) {
	if IsTypeParam(t) {
		return nil
	}
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for m := range iface.Methods() {
			names = append(names, m.Name())
		}
	}
	slices.Sort(names)
	return names
}

// ioMethods are the signatures that package io gives these names, without parameter names.
var ioMethods = map[string]string{
	"Read": "([]uint8)(int,error)", "Write": "([]uint8)(int,error)", "Close": "()(error)",
	"Seek": "(int64,int)(int64,error)", "ReadAt": "([]uint8,int64)(int,error)",
}

func hasIOMethod(t types.Type, name string) bool {
	sig := method(t, name)
	return sig != nil && !sig.Variadic() && plainTuple(sig.Params())+plainTuple(sig.Results()) == ioMethods[name]
}

func plainTuple(tuple *types.Tuple) string {
	text := "("
	for i := range tuple.Len() {
		if i > 0 {
			text += ","
		}
		if t := types.Unalias(tuple.At(i).Type()); types.Identical(t, types.NewSlice(types.Typ[types.Byte])) {
			text += "[]uint8"
		} else {
			text += t.String()
		}
	}
	return text + ")"
}

// onlyIOMethods reports whether t is an interface whose methods are all among names.
func onlyIOMethods(t types.Type, names ...string) bool {
	has := methodNames(t)
	return has != nil && !slices.ContainsFunc(has, func(name string) bool { return !slices.Contains(names, name) || !hasIOMethod(t, name) })
}

// yields returns the types that an iterator yields, or nil if t is none.
func yields(t types.Type) (values []types.Type) {
	seq, ok := t.Underlying().(*types.Signature)
	if !ok || seq.Params().Len() != 1 || seq.Results().Len() != 0 {
		return nil
	}
	yield, ok := seq.Params().At(0).Type().Underlying().(*types.Signature)
	if !ok || yield.Variadic() || yield.Params().Len() > 2 || yield.Results().Len() != 1 ||
		!types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool]) {
		return nil
	}
	for param := range yield.Params().Variables() {
		values = append(values, param.Type())
	}
	return values
}

func isChannel(t types.Type) bool {
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// element returns the element type of a slice, array or map, or nil.
func element(t types.Type) types.Type {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return t.Elem()
	case *types.Array:
		return t.Elem()
	case *types.Map:
		return t.Elem()
	}
	return nil
}

// Shares reports whether a copy of a value of type t still points at the caller's memory.
func Shares(t types.Type) bool {
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		return !onlyValues(param.Constraint())
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface:
		return true
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Array:
		return Shares(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if (field.Exported() || field.Embedded()) && Shares(field.Type()) {
				return true
			}
		}
	}
	return false
}

// onlyValues reports whether a constraint admits only types that share nothing.
func onlyValues(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.EmbeddedTypes()), onlyValues)
	case *types.Union:
		return !slices.ContainsFunc(slices.Collect(t.Terms()), func(term *types.Term) bool { return !onlyValues(term.Type()) })
	}
	return !Shares(t)
}

// IsInvalid reports whether a type error has left a hole in t, or in the fields
// that a signature's analysis looks at.
func IsInvalid(t types.Type) bool { return isInvalid(t, make(map[types.Type]bool), 0) }

func isInvalid(t types.Type, seen map[types.Type]bool, depth int) bool {
	if seen[t] || depth > fieldDepth {
		return false
	}
	seen[t] = true
	var parts []types.Type
	if named, ok := types.Unalias(t).(*types.Named); ok {
		parts = slices.Collect(named.TypeArgs().Types())
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Invalid
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			parts = append(parts, v.Type())
		}
	case *types.Interface:
		parts = slices.AppendSeq(parts, t.EmbeddedTypes())
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() && isInvalid(field.Type(), seen, depth+1) {
				return true
			}
		}
	}
	return slices.ContainsFunc(parts, func(part types.Type) bool { return isInvalid(part, seen, depth) })
}
