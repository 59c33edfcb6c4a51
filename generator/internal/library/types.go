package library

import "go/types"

// This file has what descriptions say of types, where their shape does not show it.

// IsEager reports whether a package hands a result out only once the server has answered.
func IsEager(importPath string) bool {
	l := Declaring(importPath)
	return l != nil && listed(l.eager, l.qualifier(importPath))
}

// IsBound reports whether a value of the type breaks when the context of the call that returned it ends.
func IsBound(importPath, name string) bool {
	l := Declaring(importPath)
	return l != nil && listed(l.bound, l.qualifier(importPath)+"."+name)
}

// IsConsumed reports whether a call may recycle an argument of the type, so that it serves only once.
func IsConsumed(importPath, name string) bool {
	l := Declaring(importPath)
	return l != nil && listed(l.consumes, l.qualifier(importPath)+"."+name)
}

// Miss returns the error by which a command of type t says that there is no value, or nil.
func Miss(t types.Type) types.Object {
	if name := libraryType(t); name != nil {
		return name.Pkg().Scope().Lookup(Declaring(name.Pkg().Path()).miss)
	}
	return nil
}
