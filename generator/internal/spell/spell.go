// Package spell writes types as Go source for one package, or says why that
// package cannot name them.
//
// A [Speller] takes a type and gives its text. It goes on after a type that it cannot name, and keeps
// the first reason in Err. So the caller must check Err before it uses any of the text.
package spell

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// Speller writes types for code in Package.
type Speller struct {
	Package *types.Package
	// Qualify returns the name under which another package is imported. If it
	// is nil, packages go by their own names.
	Qualify func(*types.Package) string
	// TypeParams renames type parameters.
	TypeParams map[*types.TypeParam]string
	// Err is the first reason that a type could not be named.
	Err error
}

// CanName reports whether code in pkg can refer to obj.
func CanName(pkg *types.Package, obj types.Object) bool {
	switch owner := obj.Pkg(); owner {
	case nil:
		return pkg.Scope().Lookup(obj.Name()) == nil
	case pkg:
		return true
	default:
		return obj.Exported() && owner.Name() != "main" && load.CanImport(pkg.Path(), owner.Path())
	}
}

// CanSpell reports whether code in pkg can write the type t.
func CanSpell(pkg *types.Package, t types.Type) bool {
	speller := Speller{Package: pkg}
	speller.Type(t)
	return speller.Err == nil
}

// Object returns the qualified name of a package-level object.
func (s *Speller) Object(obj types.Object) string {
	switch owner := obj.Pkg(); {
	case owner == nil || owner == s.Package:
		return obj.Name()
	case s.Qualify == nil:
		return owner.Name() + "." + obj.Name()
	default:
		return s.Qualify(owner) + "." + obj.Name()
	}
}

func (s *Speller) fail(format string, args ...any) {
	if s.Err == nil {
		s.Err = fmt.Errorf(format, args...)
	}
}

// Type returns t as source. Aliases are kept where they can be named, since an
// alias may be the only way to an internal type.
func (s *Speller) Type(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		if !CanName(s.Package, t.Obj()) {
			return s.Type(t.Rhs())
		}
		return s.Object(t.Obj()) + s.arguments(t.TypeArgs())
	case *types.Named:
		return s.named(t)
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return s.Object(types.Unsafe.Scope().Lookup("Pointer"))
		}
		if s.Package.Scope().Lookup(t.Name()) != nil {
			s.fail("this package hides the predeclared type %s", t.Name())
		}
		return t.Name()
	case *types.TypeParam:
		if name, ok := s.TypeParams[t]; ok {
			return name
		}
		return t.Obj().Name()
	case *types.Pointer:
		return "*" + s.Type(t.Elem())
	case *types.Slice:
		return "[]" + s.Type(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.Type(t.Elem()))
	case *types.Map:
		return "map[" + s.Type(t.Key()) + "]" + s.Type(t.Elem())
	case *types.Chan:
		return s.channel(t)
	case *types.Signature:
		return "func" + s.Signature(t)
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		return s.iface(t)
	case *types.Union:
		return s.union(t)
	}
	s.fail("%s is not a type that resilgen knows", t)
	return ""
}

func (s *Speller) named(t *types.Named) string {
	if CanName(s.Package, t.Obj()) {
		return s.Object(t.Obj()) + s.arguments(t.TypeArgs())
	}
	// A package may export an alias for an internal type that its methods name directly.
	for _, pkg := range append([]*types.Package{s.Package}, s.Package.Imports()...) {
		for _, name := range pkg.Scope().Names() {
			if alias, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok && alias.IsAlias() &&
				CanName(s.Package, alias) && types.Identical(alias.Type(), t) {
				return s.Object(alias)
			}
		}
	}
	s.fail("the type %s cannot be named here", t)
	return t.Obj().Name()
}

func (s *Speller) arguments(list *types.TypeList) string {
	if list.Len() == 0 {
		return ""
	}
	var args []string
	for t := range list.Types() {
		args = append(args, s.Type(t))
	}
	return "[" + strings.Join(args, ", ") + "]"
}

func (s *Speller) channel(t *types.Chan) string {
	elem := s.Type(t.Elem())
	if strings.HasPrefix(elem, "<-") && t.Dir() != types.RecvOnly {
		elem = "(" + elem + ")"
	}
	return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + elem
}

// Param returns the type of parameter i, with dots if it is variadic.
func (s *Speller) Param(sig *types.Signature, i int) string {
	t := sig.Params().At(i).Type()
	if sig.Variadic() && i == sig.Params().Len()-1 {
		return "..." + s.Type(t.(*types.Slice).Elem())
	}
	return s.Type(t)
}

// Signature returns the parameter and result types of a function.
func (s *Speller) Signature(sig *types.Signature) string {
	var params, results []string
	for i := range sig.Params().Len() {
		params = append(params, s.Param(sig, i))
	}
	for result := range sig.Results().Variables() {
		results = append(results, s.Type(result.Type()))
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

// member checks a field or method of an unnamed type, whose identity includes its package.
func (s *Speller) member(obj types.Object) {
	if !obj.Exported() && obj.Pkg() != s.Package {
		s.fail("an unnamed type has the unexported member %s of package %s", obj.Name(), obj.Pkg().Name())
	}
}

func (s *Speller) structure(t *types.Struct) string {
	var fields []string
	names := ""
	for i := range t.NumFields() {
		field := t.Field(i)
		s.member(field)
		// Fields that were declared together stay so, or nested structs would double at each level.
		_, isNamed := field.Type().(interface{ Obj() *types.TypeName })
		if next := i + 1; !isNamed && !field.Embedded() && next < t.NumFields() && t.Field(next).Type() == field.Type() && t.Tag(next) == t.Tag(i) {
			names += field.Name() + ", "
			continue
		}
		text := s.Type(field.Type())
		if !field.Embedded() {
			text, names = names+field.Name()+" "+text, ""
		}
		if tag := t.Tag(i); tag != "" && strconv.CanBackquote(tag) {
			text += " `" + tag + "`"
		} else if tag != "" {
			text += " " + strconv.Quote(tag)
		}
		fields = append(fields, text)
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (s *Speller) iface(t *types.Interface) string {
	var members []string
	for embedded := range t.EmbeddedTypes() {
		members = append(members, s.Type(embedded))
	}
	// In a type parameter list, "P *T" and "P (T)" would read as expressions.
	if t.IsImplicit() && !strings.ContainsAny(members[0][:1], "*(") {
		return members[0]
	}
	for method := range t.ExplicitMethods() {
		s.member(method)
		members = append(members, method.Name()+s.Signature(method.Signature()))
	}
	if len(members) == 0 && s.Package.Scope().Lookup("any") == nil {
		return "any"
	}
	return "interface{" + strings.Join(members, "; ") + "}"
}

func (s *Speller) union(t *types.Union) string {
	var terms []string
	for term := range t.Terms() {
		text := s.Type(term.Type())
		if term.Tilde() {
			text = "~" + text
		}
		terms = append(terms, text)
	}
	return strings.Join(terms, " | ")
}

// Zero returns the zero value of t as source.
func (s *Speller) Zero(t types.Type) string {
	if _, isParam := types.Unalias(t).(*types.TypeParam); isParam {
		return "*new(" + s.Type(t) + ")"
	}
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return s.Type(t) + "{}"
	case *types.Basic:
		switch {
		case u.Info()&types.IsString != 0:
			return `""`
		case u.Info()&types.IsBoolean != 0:
			return "false"
		case u.Info()&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}
