package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/render"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/templates"
)

// draft is the new file of one package.
type draft struct {
	dir      string
	view     templates.Starter
	declared map[string]token.Pos // the package's names, those of the draft included
	clients  map[string]bool      // the names that the package's clients have
	results  []*Interface
	stems    []string // names for the file, if it has one interface
}

func (b *batch) draftOf(here *load.Package) *draft {
	if b.drafts[here] == nil {
		d := &draft{dir: here.Dir.Path, declared: here.Dir.Declared(here.Name), clients: make(map[string]bool)}
		d.view = templates.Starter{Package: here.Name, Imports: templates.NewImports(slices.Collect(maps.Keys(d.declared)))}
		for _, file := range here.Files {
			for _, t := range file.Types {
				for _, a := range t.Annotations {
					d.clients[a.Keys["name"].Text] = true
				}
			}
		}
		b.drafts[here] = d
	}
	return b.drafts[here]
}

// declareHere adds an interface that embeds the type, or lists its methods, to the package's new file.
func (a *adoption) declareHere() error {
	i := slices.IndexFunc(a.program.Packages, func(pkg *load.Package) bool { return pkg.Root && !pkg.ForTest && pkg.Dir.Path == a.Dir })
	if i < 0 {
		return fmt.Errorf("%s is not a package of this build: run init in the package that is to have the wrapper", a.Dir)
	}
	here := a.program.Packages[i]
	if !spell.CanName(here.Types, a.object) {
		return fmt.Errorf("package %s cannot refer to %s.%s", here.Name, a.object.Pkg().Path(), a.object.Name())
	}
	subject, typeParams := instance(a.object)
	d := a.draftOf(here)
	if err := a.chooseName(here, d, subject); err != nil {
		return err
	}
	if a.result.Already {
		return a.extend(here, subject)
	}
	embeds := types.IsInterface(subject) && a.Methods == nil && library.InspectionOf(a.object) == nil
	if err := a.selectMethods(subject, here.Types, embeds); err != nil {
		return err
	}

	speller := &spell.Speller{Package: here.Types, Qualify: func(pkg *types.Package) string { return d.view.Imports.Name(pkg.Path(), pkg.Name()) }}
	view := templates.StarterInterface{Name: a.result.Name, TypeParams: render.TypeParams(speller, typeParams)}
	if pkg := a.object.Pkg(); pkg != here.Types && (embeds || typeParams.Len() == 0) {
		a.qualifier = speller.Qualify(pkg)
	} else {
		a.qualifier = strconv.Quote(pkg.Path()) // the file may not import it
	}
	if a.profile != nil {
		view.Embedded = []string{speller.Type(a.profile.Type())}
	}
	original := a.object.Pkg().Name() + "." + a.object.Name()
	directives := append(a.interfaceDirectives(here, a.clientName(d), !embeds, nil), a.retryLines()...)
	if embeds {
		view.Comments = slices.Concat([]string{fmt.Sprintf("// %s gives %s its policies.", view.Name, original), "//"}, directives, methodLines(a.methods))
		view.Embedded = append(view.Embedded, speller.Type(subject))
		for _, asked := range library.AlsoAskedFor(a.object) {
			view.Embedded = append(view.Embedded, speller.Type(asked))
		}
	} else {
		view.Comments = append([]string{fmt.Sprintf("// %s is the methods of %s that are called through a wrapper.", view.Name, original), "//"}, directives...)
		for _, m := range a.methods {
			listed := templates.StarterMethod{Method: render.Method(speller, m.fn.Name(), m.shape)}
			if m.directive() != "" {
				listed.Comment = "//resil:" + m.directive()
			}
			view.Methods = append(view.Methods, listed)
		}
		if typeParams.Len() == 0 {
			view.Implementation = "(" + speller.Type(subject) + ")(nil)"
		}
	}
	d.view.Generate = cmp.Or(d.view.Generate, a.generateLine(here.Dir))
	d.view.Interfaces, d.results, d.stems = append(d.view.Interfaces, view), append(d.results, &a.result), []string{view.Name, a.object.Pkg().Name() + view.Name}
	d.declared[view.Name] = token.NoPos
	return speller.Err
}

// change names and renders the file. Its name has no underscore, which could make it a test or give it a build constraint.
func (d *draft) change() (change output.Change, err error) {
	if len(d.results) > 1 {
		d.stems = []string{"clients", "guarded"}
	}
	for i := 0; change.Path == ""; i++ {
		stem := d.stems[min(i, 1)]
		if i > 1 {
			stem += strconv.Itoa(i)
		}
		path := filepath.Join(d.dir, strings.ReplaceAll(strings.ToLower(stem), "_", "")+".go")
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			change.Path = path
		} else if err != nil {
			return change, err
		}
	}
	for _, result := range d.results {
		result.Path = change.Path
	}
	change.New, err = templates.RenderStarter(d.view)
	return change, err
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

func (a *adoption) selectMethods(subject types.Type, here *types.Package, embeds bool) error {
	var known []string
	for selection := range types.NewMethodSet(subject).Methods() {
		fn := selection.Obj().(*types.Func)
		known = append(known, fn.Name())
		if a.Methods != nil && !slices.Contains(a.Methods, fn.Name()) || !fn.Exported() && !embeds && a.Methods == nil {
			continue
		}
		if inspection := library.InspectionOf(a.object); inspection != nil && a.Methods == nil && fn.Name() == inspection.Without {
			a.result.LeftOut = append(a.result.LeftOut, fmt.Sprintf("%s, so that the wrapper is no %s.%s: %s", fn.Name(), a.object.Pkg().Name(), a.object.Name(), inspection.Why))
			continue
		}
		trial := spell.Speller{Package: here}
		trial.Signature(fn.Signature())
		if !fn.Exported() && fn.Pkg() != here {
			trial.Err = errors.New("it is unexported")
		}
		switch {
		case trial.Err == nil:
			a.methods = append(a.methods, a.newMethod(fn, here))
		case embeds || a.Methods != nil:
			return fmt.Errorf("%s cannot be implemented from this package: %w; list the other methods with --methods", fn.Name(), trial.Err)
		default:
			a.result.LeftOut = append(a.result.LeftOut, fmt.Sprintf("%s: %v", fn.Name(), trial.Err))
		}
	}
	for _, name := range a.Methods {
		if !slices.Contains(known, name) {
			return directive.Unknown(fmt.Sprintf("%s has no method %s", a.object.Name(), name), name, known, "correct --methods")
		}
	}
	if !anyGuarded(a.methods) && !a.result.Already {
		if a.isHTTPSDK() {
			return fmt.Errorf("%s: %w: %s", a.object.Name(), errNothingToGuard, toTransport)
		}
		return fmt.Errorf("%s: %w", a.object.Name(), errNothingToGuard)
	}
	a.settleTimeouts(!embeds)
	return a.checkWorthWrapping()
}
