// Package gotype answers the small questions about Go's types that every stage asks.
// It imports no other stage, and takes nil for the type of code that does not compile.
package gotype

import "go/types"

// Pointee returns what t points at, or t if it is no pointer.
func Pointee(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok {
		return t
	}
	return pointer.Elem()
}

// Name returns the declaration of a package's named type or of a pointer to one, or nil.
func Name(t types.Type) *types.TypeName {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		named, ok = types.Unalias(Pointee(t)).(*types.Named)
	}
	if !ok || named.Obj().Pkg() == nil {
		return nil
	}
	return named.Origin().Obj()
}

// FuncName returns "pkg.F" or "pkg.Type.Method".
func FuncName(fn *types.Func) string {
	name, receiver := fn.Name(), fn.Signature().Recv()
	if receiver != nil && Name(receiver.Type()) != nil {
		name = Name(receiver.Type()).Name() + "." + name
	}
	return fn.Pkg().Name() + "." + name
}

// Underlying returns the underlying type of t, or nil for nil.
func Underlying(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	return t.Underlying()
}

// Method returns the method of t or of a pointer to it, or nil. Pkg is needed for an unexported name.
func Method(t types.Type, pkg *types.Package, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, pkg, name)
	method, _ := found.(*types.Func)
	return method
}
