package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/render"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/templates"
)

// declareHere writes a new file in the current package, with an interface that
// embeds the type or lists its methods.
func (a *adoption) declareHere() error {
	i := slices.IndexFunc(a.program.Packages, func(pkg *load.Package) bool { return pkg.Root && !pkg.ForTest })
	if i < 0 {
		return errors.New("the current directory is not a package of this build: run init in the package that is to have the wrapper")
	}
	here := a.program.Packages[i]
	if !spell.CanName(here.Types, a.object) {
		return fmt.Errorf("package %s cannot refer to %s.%s", here.Name, a.object.Pkg().Path(), a.object.Name())
	}
	subject, typeParams := instance(a.object)
	declared := here.Dir.Declared(here.Name)
	a.Interface = cmp.Or(a.Name, a.object.Name())
	if a.Name == "" && a.object.Pkg() == here.Types {
		a.Interface = "Guarded" + a.object.Name()
	}
	if _, taken := declared[a.Interface]; taken {
		return a.checkAdopted(here, subject)
	}

	view := templates.Starter{
		Package: here.Name, Name: a.Interface, Generate: a.generateLine(here.Dir),
		Imports: templates.NewImports(append(slices.Collect(maps.Keys(declared)), a.Interface)),
	}
	speller := &spell.Speller{Package: here.Types, Qualify: func(pkg *types.Package) string { return view.Imports.Name(pkg.Path(), pkg.Name()) }}
	embeds := types.IsInterface(subject) && a.Methods == nil
	if err := a.selectMethods(subject, here.Types, embeds); err != nil {
		return err
	}
	original := a.object.Pkg().Name() + "." + a.object.Name()
	view.TypeParams = render.TypeParams(speller, typeParams)
	directives := a.interfaceDirectives(here, !embeds, nil)
	if embeds {
		view.Comments = slices.Concat([]string{fmt.Sprintf("// %s gives %s its policies.", a.Interface, original), "//"}, directives, methodLines(a.methods))
		view.Embedded = speller.Type(subject)
	} else {
		view.Comments = append([]string{fmt.Sprintf("// %s is the methods of %s that are called through a wrapper.", a.Interface, original), "//"}, directives...)
		for _, s := range a.methods {
			method := templates.StarterMethod{Method: render.Method(speller, s.fn.Name(), s.shape)}
			if s.directive != "" {
				method.Comment = "//resil:" + s.directive
			}
			view.Methods = append(view.Methods, method)
		}
		if typeParams.Len() == 0 {
			view.Implementation = "(" + speller.Type(subject) + ")(nil)"
		}
	}

	path, err := a.freePath(here.Dir.Path)
	if err != nil {
		return err
	}
	source, err := templates.RenderStarter(view)
	a.Change = output.Change{Path: path, New: source}
	return errors.Join(speller.Err, err)
}

// instance returns the type whose methods are wanted: an interface, or a pointer to a concrete type.
func instance(object *types.TypeName) (types.Type, *types.TypeParamList) {
	t := object.Type()
	params := shape.TypeParamsOf(t)
	if params.Len() > 0 {
		var args []types.Type
		for param := range params.TypeParams() {
			args = append(args, param)
		}
		t, _ = types.Instantiate(nil, t, args, false) // without validation it has no error
	}
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	return t, params
}

// checkAdopted accepts a name that is taken only if an earlier run took it for the same type.
func (a *adoption) checkAdopted(here *load.Package, subject types.Type) error {
	for _, file := range here.Files {
		if !slices.ContainsFunc(file.Types, func(t *scan.Type) bool { return t.Spec.Name.Name == a.Interface }) {
			continue
		}
		existing, params := instance(here.Types.Scope().Lookup(a.Interface).(*types.TypeName))
		if iface, ok := existing.Underlying().(*types.Interface); ok && (params.Len() > 0 || types.Implements(subject, iface)) {
			a.Change.Path = file.Path
			for _, name := range a.Methods {
				if found, _, _ := types.LookupFieldOrMethod(existing, false, here.Types, name); found == nil {
					return fmt.Errorf("%s exists without %s, and init changes no annotated interface: add the method by hand", a.Interface, name)
				}
			}
			return nil
		}
	}
	return fmt.Errorf("package %s declares %s already: choose another name with --name", here.Name, a.Interface)
}

func (a *adoption) selectMethods(subject types.Type, here *types.Package, embeds bool) error {
	var known []string
	for selection := range types.NewMethodSet(subject).Methods() {
		fn := selection.Obj().(*types.Func)
		known = append(known, fn.Name())
		if a.Methods != nil && !slices.Contains(a.Methods, fn.Name()) || !fn.Exported() && !embeds && a.Methods == nil {
			continue
		}
		trial := spell.Speller{Package: here}
		if trial.Signature(fn.Signature()); !fn.Exported() && fn.Pkg() != here {
			trial.Err = errors.New("it is unexported")
		}
		switch {
		case trial.Err == nil:
			a.methods = append(a.methods, a.newStarter(fn, here))
		case embeds || a.Methods != nil:
			return fmt.Errorf("%s cannot be implemented from this package: %w; list the other methods with --methods", fn.Name(), trial.Err)
		default:
			a.LeftOut = append(a.LeftOut, fmt.Sprintf("%s: %v", fn.Name(), trial.Err))
		}
	}
	for _, name := range a.Methods {
		if !slices.Contains(known, name) {
			return directive.Unknown(fmt.Sprintf("%s has no method %s", a.object.Name(), name), name, known, "correct --methods")
		}
	}
	if !anyGuarded(a.methods) {
		return fmt.Errorf("%s: %w", a.object.Name(), errNothingToGuard)
	}
	return nil
}

// freePath names the new file. It has no underscore, which could make it a test or give it a build constraint.
func (a *adoption) freePath(dir string) (string, error) {
	var path string
	for _, stem := range []string{a.Interface, a.object.Pkg().Name() + a.Interface} {
		path = filepath.Join(dir, strings.ReplaceAll(strings.ToLower(stem), "_", "")+".go")
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s exists, and init overwrites nothing: choose another name with --name", filepath.Base(path))
}
