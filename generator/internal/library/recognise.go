package library

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// qualifier returns what the description calls a package of the library's own, or "".
func (l *Library) qualifier(importPath string) string {
	for _, listed := range listingsOf(importPath) {
		if listed.in == l && listed.Own {
			return listed.Qualifier
		}
	}
	return ""
}

// Declaring returns the library that a package is part of, or nil.
func Declaring(importPath string) *Library {
	for _, listed := range listingsOf(importPath) {
		if listed.Own {
			return listed.in
		}
	}
	return nil
}

// ErrorPackages returns the packages whose errors the description names.
func (l *Library) ErrorPackages() (packages []Package) {
	var named []string
	for _, a := range l.Annotations {
		for _, ref := range a.References() {
			named = append(named, ref.Names[0])
		}
	}
	for _, m := range l.Matches {
		qualifier, _, _ := strings.Cut(strings.TrimPrefix(m.Type, "*"), ".")
		named = append(named, qualifier)
	}
	for _, p := range l.Packages {
		if slices.Contains(named, p.Qualifier) {
			packages = append(packages, p)
		}
	}
	return packages
}

// HasNamedErrors reports whether some description names errors of this package.
func HasNamedErrors(importPath string) bool {
	return slices.ContainsFunc(listingsOf(importPath), func(listed listing) bool { return slices.Contains(listed.in.ErrorPackages(), listed.Package) })
}

// Of returns the libraries that a method shows by its types, or by the package
// that declares it. Imports are those of its declaration if that is generated
// or foreign, and otherwise nil: what people import says nothing of one method.
func Of(method *types.Func, imports []string) []*Library {
	var found []*Library
	if method.Pkg() != nil {
		for _, listed := range listingsOf(method.Pkg().Path()) {
			if listed.Own && listed.in.types == nil {
				found = append(found, listed.in)
			}
		}
	}
	for _, imported := range imports {
		for _, listed := range listingsOf(imported) {
			if listed.in.generated && listed.Package == listed.in.Packages[0] {
				found = append(found, listed.in)
			}
		}
	}
	note := func(name *types.TypeName, inField bool) {
		l := Declaring(name.Pkg().Path())
		if l == nil {
			return
		}
		// A field of a result, such as a time of the library's own type, shows less than the result would.
		if l.types == nil && !inField || slices.Contains(l.types, l.qualifier(name.Pkg().Path())+"."+name.Name()) {
			found = append(found, l)
		}
	}
	mentions(method.Signature(), func(name *types.TypeName) { note(name, false) })
	for result := range method.Signature().Results().Variables() {
		fields(result.Type(), fieldDepth, func(name *types.TypeName) { note(name, true) })
	}
	return Distinct(found)
}

// mentions visits the named types that t is written with.
func mentions(t types.Type, visit func(*types.TypeName)) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.Obj().Pkg() != nil {
			visit(t.Obj())
		}
		for arg := range t.TypeArgs().Types() {
			mentions(arg, visit)
		}
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				mentions(v.Type(), visit)
			}
		}
	case interface{ Elem() types.Type }:
		mentions(t.Elem(), visit)
	}
}

// fieldDepth reaches the *http.Response in a result's response.
const fieldDepth = 2

// fields visits the named types of the exported fields of a struct, or of a pointer to one.
func fields(t types.Type, depth int, visit func(*types.TypeName)) {
	seen := make(map[types.Type]bool)
	for level := []types.Type{types.Unalias(gotype.Pointee(t))}; depth > 0; depth-- {
		var next []types.Type
		for _, t := range level {
			structure, ok := t.Underlying().(*types.Struct)
			if !ok {
				continue
			}
			for field := range structure.Fields() {
				if held := types.Unalias(gotype.Pointee(field.Type())); field.Exported() && !seen[held] {
					seen[held], next = true, append(next, held)
					mentions(held, visit)
				}
			}
		}
		level = next
	}
}
