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

// describedName returns the library that declares a type, or nil, and what its description calls that type.
func describedName(name *types.TypeName) (*Library, string) {
	if name == nil || Declaring(name.Pkg().Path()) == nil {
		return nil, ""
	}
	l := Declaring(name.Pkg().Path())
	return l, l.qualifier(name.Pkg().Path()) + "." + name.Name()
}

// WhyResultWaits returns the reason that a method with these results waits for something to happen, or "".
func WhyResultWaits(results []types.Type) string {
	for _, t := range results {
		if l, name := describedName(libraryType(t)); l != nil && l.waits[name] != "" {
			return l.waits[name]
		}
	}
	return ""
}

// AlsoAskedFor returns the further interfaces for which a library asks a value of
// this one. It leaves out those that the version in use does not declare.
func AlsoAskedFor(iface *types.TypeName) (asked []types.Type) {
	l, name := describedName(iface)
	if l == nil {
		return nil
	}
	for _, other := range l.asksFor[name] {
		if declared := iface.Pkg().Scope().Lookup(other); declared != nil {
			asked = append(asked, declared.Type())
		}
	}
	return asked
}

// InspectionOf says why no wrapper may satisfy an interface, or returns nil.
func InspectionOf(iface *types.TypeName) *Inspection {
	l, name := describedName(iface)
	if l == nil {
		return nil
	}
	for _, inspection := range l.Inspected {
		if inspection.Qualifier+"."+inspection.Type == name {
			return &inspection
		}
	}
	return nil
}
