package wiring

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/audit"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// wire puts the edited files in the overlay, and says what has become of each wrapper.
func (p *program) wire(unwired []*audit.Wiring, overlay Overlay) (wrappers []Wrapper) {
	for _, wiring := range unwired {
		wrappers = append(wrappers, p.wrap(target{wiring}, overlay))
	}
	for _, f := range p.files {
		if f.edits == nil {
			continue
		}
		imports := edit.Imports(f.Content, f.importer.Added)
		overlay[f.Path] = edit.Apply(f.Content, slices.Concat(imports, f.edits))
		addedLines := strings.Count(string(overlay[f.Path]), "\n") - strings.Count(string(f.Content), "\n")
		for _, w := range wrappers {
			for i := range w.Manual {
				if manual := &w.Manual[i]; manual.Pos.Filename == f.Path {
					manual.Pos.Line += addedLines // only the imports take new lines
					manual.Imports = slices.DeleteFunc(manual.Imports, func(spec string) bool { return slices.Contains(importSpecs(f.importer), spec) })
				}
			}
		}
	}
	return wrappers
}

// wrap edits the places of a target where that changes nothing else, and lists the others.
func (p *program) wrap(t target, overlay Overlay) Wrapper {
	name := t.Client.Interface.Name()
	w := Wrapper{Name: name, Path: t.Client.File.Path}
	places, exposed := p.places(t), p.whyExposed(t)
	for _, pl := range places {
		c := construction{program: p, target: t, place: pl, overlay: overlay}
		var ambiguous string
		c.name, ambiguous = p.nameAt(t, pl, places)
		repeated := p.whyRepeated(pl.location)
		c.shared = repeated != "" || ambiguous != ""
		if reason := cmp.Or(c.whyImpossible(), exposed, c.whyAbsent(), withSharing(cmp.Or(repeated, ambiguous))); reason != "" {
			w.Manual = append(w.Manual, c.manual(reason))
			continue
		}
		before, after := c.around(pl.file.importer)
		start, end := pl.file.Offset(p.Fset, pl.Node().Pos()), pl.file.Offset(p.Fset, pl.Node().End())
		pl.file.edits = append(pl.file.edits, edit.Edit{Start: start, End: start, Text: before}, edit.Edit{Start: end, End: end, Text: after})
		if !slices.Contains(w.Wired, pl.file.Path) {
			w.Wired = append(w.Wired, pl.file.Path)
		}
	}
	for _, pl := range p.receivers(t) {
		c := construction{program: p, target: t, place: pl, overlay: overlay, shared: true}
		const format = "it is a %s, and init changes no declaration. Declare it as a %s and run init again, or wrap it at each call"
		w.Manual = append(w.Manual, c.manual(cmp.Or(c.whyImpossible(), fmt.Sprintf(format, types.TypeString(pl.from, (*types.Package).Name), name))))
	}
	if w.Wired == nil && w.Manual == nil {
		const format = "no hand-written code makes a client a %s. Call %s where the client is provided"
		w.Manual = []Manual{{Pos: t.Client.Decl.Pos, Reason: fmt.Sprintf(format, name, scan.GeneratedNames(name).Constructor)}}
	}
	return w
}

func withSharing(reason string) string {
	if reason == "" {
		return ""
	}
	return reason + ". With resil.Shared they all have one breaker, so add resil.WithName if their servers differ"
}

// nameAt returns the name that sets a place's client apart from the program's others behind
// the interface, or "" if it has no others. It is what the code calls the client, if that is distinct.
func (p *program) nameAt(t target, pl place, all []place) (name, problem string) {
	for _, other := range all {
		isAnotherProgram := pl.file.pkg != other.file.pkg && pl.file.pkg.Name == "main" && other.file.pkg.Name == "main"
		switch {
		case other.Node() == pl.Node() || isAnotherProgram:
		case label(other) == label(pl):
			return "", p.place(other.location) + " has a client that the code calls the same"
		default:
			name = t.Client.Name + "." + label(pl)
		}
	}
	return name, ""
}

// label returns the first variable that an expression names, or else its first name.
func label(pl place) (first string) {
	for cursor := range pl.Preorder((*ast.Ident)(nil)) {
		name := cursor.Node().(*ast.Ident)
		switch object := pl.file.pkg.Info.Uses[name].(type) {
		case *types.PkgName:
		case *types.Var:
			if !object.IsField() && !shape.IsContext(object.Type()) {
				return name.Name
			}
		default:
			first = cmp.Or(first, name.Name)
		}
	}
	return first
}

// construction is the call of a wrapper's constructor at one place.
type construction struct {
	program *program
	target  target
	place   place
	overlay Overlay
	name    string // for resil.WithName, or ""
	shared  bool
}

// results returns the values of the place's expression if it has several, or nil.
func (c construction) results() *types.Tuple {
	tuple, _ := c.place.file.pkg.Info.TypeOf(c.place.expr()).(*types.Tuple)
	return tuple
}

// whyImpossible says why no replacement of the expression would compile, or returns "".
func (c construction) whyImpossible() string {
	client, here := c.target.Client, c.place.file.pkg
	name, results := client.Interface.Name(), c.results()
	speller := spell.Speller{Package: here.Types}
	speller.Type(c.place.to)
	if c.whyAbsent() != "" {
		speller.Type(c.place.from) // the replacement is a function that takes one
	}
	switch {
	case speller.Err != nil:
		return speller.Err.Error() + ". Wrap the client where it is made, if it is not nil"
	case here != client.Package && (!client.Interface.Exported() || !c.program.canImport(here, client.Package)):
		return "package " + here.Name + " cannot refer to " + scan.GeneratedNames(name).Constructor + ". Wrap the client in a package that can"
	case !types.AssignableTo(c.target.iface(), c.place.to) || !types.AssignableTo(c.place.from, c.target.iface()):
		return "a wrapper cannot stand for this " + types.TypeString(c.place.to, (*types.Package).Name) + ". Keep the client in a " + name + ", and run init again"
	case results != nil && (c.place.result != 0 || results.Len() != 2 || !shape.IsError(results.At(1).Type())):
		return "it is one of a call's several results. Wrap it once it is in a variable"
	}
	return ""
}

// whyAbsent says why there may be no client to wrap, or returns "".
func (c construction) whyAbsent() string {
	if c.results() != nil {
		return "it comes with an error, which has to be checked first"
	}
	if !c.program.isPresent(c.place.location, 0) {
		return "it may be nil, which a wrapper's constructor refuses"
	}
	return ""
}

// around returns the text that goes before and after the expression.
func (c construction) around(importer *edit.Importer) (before, after string) {
	pos, client := c.place.Node().Pos(), c.target.Client
	speller := spell.Speller{Package: c.place.file.pkg.Types, Qualify: func(pkg *types.Package) string { return importer.Name(pkg.Path(), pkg.Name(), pos) }}
	runtime := func() string { return importer.Name(load.RuntimePath, "resil", pos) }
	constructor := speller.Object(types.NewFunc(token.NoPos, client.Package.Types, scan.GeneratedNames(client.Interface.Name()).Constructor, nil))
	before = constructor + "(" + c.program.registry(c.place.location, importer, c.overlay) + ", "
	if c.name != "" {
		after += fmt.Sprintf(", %s.WithName(%q)", runtime(), c.name)
	}
	if c.shared {
		after += ", " + runtime() + ".Shared()"
	}
	switch {
	case c.results() != nil:
		const format = "func(next %s, err error) (%s, error) {\n\tif err != nil {\n\t\treturn next, err\n\t}\n\treturn %snext%s)\n}("
		return fmt.Sprintf(format, speller.Type(c.place.from), speller.Type(c.place.to), before, after), ")"
	case c.whyAbsent() != "" && types.AssignableTo(types.Typ[types.UntypedNil], c.place.from):
		const format = "func(next %s) %s {\n\tif next == nil {\n\t\treturn next\n\t}\n\treturn %s.Must(%snext%s))\n}("
		return fmt.Sprintf(format, speller.Type(c.place.from), speller.Type(c.place.to), runtime(), before, after), ")"
	case types.Identical(c.place.from, c.place.to):
		// Nothing converts the value here, so the expression has to keep its type.
		return runtime() + ".Must[" + speller.Type(c.place.to) + "](" + before, after + "))"
	}
	return runtime() + ".Must(" + before, after + "))"
}

// manual lists the place for a person to edit.
func (c construction) manual(reason string) Manual {
	manual := Manual{Pos: c.program.Fset.Position(c.place.Node().Pos()), Reason: reason}
	if c.whyImpossible() != "" {
		return manual
	}
	importer := edit.NewImporter(c.place.file.pkg.Types)
	before, after := c.around(importer)
	manual.Replace = c.program.text(c.place.file, c.place.Node())
	manual.Lines, manual.Imports = strings.Split(before+manual.Replace+after, "\n"), importSpecs(importer)
	return manual
}

func importSpecs(importer *edit.Importer) (specs []string) {
	for _, name := range slices.Sorted(maps.Keys(importer.Added)) {
		specs = append(specs, edit.ImportSpec(name, importer.Added[name]))
	}
	return specs
}
