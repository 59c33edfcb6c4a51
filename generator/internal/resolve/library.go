package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// readPresets returns the libraries that the interface and its profiles name with preset=.
func (c *clientResolver) readPresets() (presets []*library.Library) {
	for _, a := range c.defaults.all(annotation.Client) {
		for _, name := range a.Keys["preset"].List {
			l := library.Named(name)
			if l == nil {
				known := library.Names(library.All())
				c.findings.Problem(a.Pos, directive.Unknown(fmt.Sprintf("%q is not one of %s", name, directive.OneOf(known)), name, known, "use one of those"))
				continue
			}
			presets = append(presets, l)
			own := slices.DeleteFunc(l.ErrorPackages(), func(p library.Package) bool { return !p.Own })
			if len(own) > 0 && c.errorPackages(own[0], true) == nil {
				c.findings.Errorf(a.Pos, "run go get "+c.program.ErrorPackages(c.Package, own[0], true)[0],
					"preset=%s names the errors of %s, which this module cannot import", l.Name, l.Title)
			}
		}
	}
	return presets
}

// allLibraries returns the libraries of all the methods, with those that they are like.
func (c *clientResolver) allLibraries() []*library.Library {
	var all []*library.Library
	for fn := range c.iface.Methods() {
		all = append(all, c.librariesOf(fn)...)
	}
	return library.WithBases(library.Distinct(append(all, c.presets...)))
}

// librariesOf returns the libraries that a method shows, or that preset= names.
func (c *clientResolver) librariesOf(fn *types.Func) []*library.Library {
	return library.Distinct(append(library.Of(fn, c.program.GeneratorImports(c.Package, fn)), c.presets...))
}

func (c *clientResolver) errorPackages(wanted library.Package, preset bool) (loaded []*types.Package) {
	for _, path := range c.program.ErrorPackages(c.Package, wanted, preset) {
		if pkg, err := c.program.Import(c.Package, path); err == nil {
			loaded = append(loaded, pkg)
		}
	}
	return loaded
}

// describedErrors resolves an error list of a description. It leaves out what
// the versions in use do not declare, and so cannot return.
func (c *clientResolver) describedErrors(l *library.Library, a *scan.Annotation) []model.ErrorRef {
	refs, known := c.described[a]
	if known {
		return refs
	}
	for _, text := range a.Value.List {
		if ref, ok := statusRef(text); ok {
			refs = append(refs, ref)
			continue
		}
		refs = append(refs, c.describedError(l, a, text)...)
	}
	c.described[a] = refs
	return refs
}

// describedError returns what an entry that is no status means, in each version of the library that is in use.
func (c *clientResolver) describedError(l *library.Library, a *scan.Annotation, text string) (refs []model.ErrorRef) {
	match := l.Matches[text]
	if match.Text != "" {
		return []model.ErrorRef{{Text: text, Kind: model.Message, Test: match.Text, Unless: match.Unless}}
	}
	parsed, _ := scan.ParseReference(cmp.Or(match.Type, text)) // the description's parser has checked it
	qualifier, name := parsed.Names[0], parsed.Names[1]
	if strings.HasPrefix(qualifier, "resil") {
		return []model.ErrorRef{{Text: text, Kind: model.Predicate, Object: runtimePredicate(load.RuntimeRoot+qualifier, name)}}
	}
	var problem error
	for _, wanted := range l.Packages {
		if wanted.Qualifier != qualifier {
			continue
		}
		for _, pkg := range c.errorPackages(wanted, slices.Contains(library.WithBases(c.presets), l)) {
			if ref, err := declaredError(pkg, name, parsed.Pointer, match.Test); err != nil {
				problem = err
			} else {
				ref.Text = text
				refs = append(refs, ref)
			}
		}
	}
	// A team's own description is for the version that it uses, so there a name that is missing is a mistake.
	if refs == nil && problem != nil && l.Path != "" {
		c.findings.Errorf(a.Pos, "correct the description", "%s: %v", text, problem)
	}
	return refs
}

// declaredError returns the entry for an error of pkg, narrowed by a test unless that is empty.
func declaredError(pkg *types.Package, name string, pointer bool, test string) (model.ErrorRef, error) {
	obj := pkg.Scope().Lookup(name)
	if obj == nil || !obj.Exported() {
		return model.ErrorRef{}, fmt.Errorf("%s exports no %s", pkg.Path(), name)
	}
	ref, ok := objectRef("", obj, pointer)
	switch {
	case !ok:
		return ref, errors.New("it is no error, error type or func(error) bool; a type may need a * before it")
	case test == "":
		return ref, nil
	case ref.Kind != model.ErrorType:
		return ref, fmt.Errorf("%s is not a type", name)
	}
	t := obj.Type()
	if pointer {
		t = types.NewPointer(t)
	}
	scope := types.NewPackage("test", "test")
	scope.Scope().Insert(types.NewVar(token.NoPos, scope, "err", t))
	_, err := types.Eval(token.NewFileSet(), scope, token.NoPos, "true && ("+test+")")
	if typeError := (types.Error{}); errors.As(err, &typeError) {
		err = errors.New(typeError.Msg) // its position is in no file
	}
	ref.Test = test
	return ref, err
}

// runtimePredicate stands for a func(error) bool of the runtime. Its package is
// not loaded, because go.sum may lack what that imports until the output exists.
func runtimePredicate(importPath, name string) types.Object {
	tuple := func(t types.Type) *types.Tuple { return types.NewTuple(types.NewParam(token.NoPos, nil, "", t)) }
	signature := types.NewSignatureType(nil, nil, nil, tuple(errorType), tuple(types.Typ[types.Bool]), false)
	return types.NewFunc(token.NoPos, types.NewPackage(importPath, path.Base(importPath)), name, signature)
}

// describedList returns what the method's libraries add to one of its error
// lists: for all their methods, and for this one by name.
func (m errorResolver) describedList(name directive.Name) (all, byName []model.ErrorRef) {
	for _, l := range library.WithBases(m.Libraries) {
		for _, a := range l.Annotations {
			switch {
			case a.Name != name:
			case a.Methods == nil:
				all = union(all, m.c.describedErrors(l, a))
			case a.Reaches(m.Name):
				byName = union(byName, m.c.describedErrors(l, a))
			}
		}
	}
	return all, byName
}

// libraryPaths returns the packages that a qualifier means in the descriptions of the client's libraries.
func (c *clientResolver) libraryPaths(qualifier string) (paths []string) {
	for _, l := range c.libraries {
		for _, wanted := range l.ErrorPackages() {
			if wanted.Qualifier == qualifier && wanted.Own {
				paths = append(paths, c.program.ErrorPackages(c.Package, wanted, slices.Contains(library.WithBases(c.presets), l))...)
			}
		}
	}
	return paths
}
