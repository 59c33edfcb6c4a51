// Package resolve turns annotated interfaces into checked policies. Whatever is
// unsafe, or would have no effect, becomes a finding here.
package resolve

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Clients resolves the annotated interfaces of the matched packages, in source
// order. They are fit to generate from only if there are no errors.
func Clients(program *load.Program) ([]*model.Client, diag.List) {
	r := &resolver{program: program, homes: make(map[*scan.File][]home), decls: make(map[*types.TypeName]decl), mentioned: make(map[home][]load.Mention)}
	for _, pkg := range program.Packages {
		for _, file := range pkg.Files {
			r.homes[file.File] = append(r.homes[file.File], home{pkg, file})
			for _, t := range file.Types {
				if obj, ok := pkg.Types.Scope().Lookup(t.Spec.Name.Name).(*types.TypeName); ok && obj.Pos() == t.Spec.Name.Pos() {
					r.decls[obj] = decl{t, home{pkg, file}}
				}
			}
		}
	}
	var clients []*model.Client
	for _, pkg := range program.Packages {
		if pkg.Root {
			clients = append(clients, r.resolvePackage(pkg)...)
		}
	}
	slices.SortStableFunc(clients, func(a, b *model.Client) int { return cmp.Compare(a.File.Path, b.File.Path) })
	return clients, r.findings
}

type resolver struct {
	program   *load.Program
	homes     map[*scan.File][]home // a file is in a package both with and without tests
	decls     map[*types.TypeName]decl
	mentioned map[home][]load.Mention
	findings  diag.List
	walk      shape.Walk
}

// home is where a directive's identifiers are looked up.
type home struct {
	pkg  *load.Package
	file *load.File
}

type decl struct {
	*scan.Type
	home
}

func (r *resolver) resolvePackage(pkg *load.Package) (clients []*model.Client) {
	r.checkSharing(pkg)
	taken := pkg.Dir.Declared(pkg.Name)
	for _, file := range pkg.Files {
		if !pkg.Owns(file) {
			continue
		}
		for _, t := range file.Types {
			r.findings = append(r.findings, t.Findings...)
			r.claimNames(t, taken)
			if client := r.resolveClient(decl{t, home{pkg, file}}); client != nil {
				clients = append(clients, client)
			}
		}
	}
	return clients
}

func (r *resolver) claimNames(t *scan.Type, taken map[string]token.Pos) {
	names := scan.GeneratedNames(t.Spec.Name.Name)
	for _, name := range []string{names.Wrapper, names.Constructor, names.Policies} {
		if pos, ok := taken[name]; ok {
			r.findings.Errorf(t.Pos, "rename that, or the interface", "the generated name %s is taken, at %s", name, r.place(r.program.Fset.Position(pos)))
		}
		taken[name] = t.Spec.Name.Pos()
	}
	for _, name := range []string{"error", "nil", "true", "string", "len"} {
		if pos, ok := taken[name]; ok {
			r.findings.Errorf(r.program.Fset.Position(pos), "rename it", "this declaration hides the predeclared %s, which the generated code needs", name)
		}
	}
}

func (r *resolver) place(pos token.Position) string { return diag.Place(r.program.Dir, pos) }

// clientResolver resolves one interface.
type clientResolver struct {
	*resolver
	*model.Client
	iface        *types.Interface
	profiles     []*scan.Type // those that the interface embeds, the weakest first
	defaults     stack        // of each profile, and then the interface's
	presets      []*library.Library
	described    map[*scan.Annotation][]model.ErrorRef
	effective    map[effect]bool
	decisions    []*decision
	keys, copies layout.Planner
	shapes       map[*types.Func]*shape.Shape
}

// effect is a directive, or one of its keys, that has applied to some method.
type effect struct {
	annotation *scan.Annotation
	key        string
}

func (r *resolver) resolveClient(d decl) *model.Client {
	name := d.Spec.Name.Name
	obj, _ := d.pkg.Types.Scope().Lookup(name).(*types.TypeName)
	if obj == nil || obj.Pos() != d.Spec.Name.Pos() {
		r.findings.Errorf(d.Pos, "give the interface a name of its own", "%s is blank or declared twice", name)
		return nil
	}
	iface, ok := obj.Type().Underlying().(*types.Interface)
	switch {
	case obj.Type().Underlying() == types.Typ[types.Invalid] || ok && hasInvalidEmbedding(iface):
		r.typeError(d.pkg, d.Pos, name)
		return nil
	case !ok:
		r.findings.Errorf(d.All()[0].Pos, "annotate an interface with the methods that you call, which resilgen init can write", "the directive is attached to %s, which is no interface", name)
		return nil
	case !iface.IsMethodSet():
		r.findings.Errorf(d.All()[0].Pos, "annotate an interface that lists only methods", "%s is a constraint interface, which no value can have", name)
		return nil
	}

	c := &clientResolver{
		resolver: r, iface: iface, described: make(map[*scan.Annotation][]model.ErrorRef), effective: make(map[effect]bool),
		shapes: make(map[*types.Func]*shape.Shape),
		keys:   layout.Planner{Job: layout.Key, Package: d.pkg.Types}, copies: layout.Planner{Job: layout.Copy, Package: d.pkg.Types},
		Client: &model.Client{
			Name: d.pkg.Name + "." + name, Interface: obj, Decl: d.Type, Package: d.pkg, File: d.file, Budget: resilimpl.DefaultBudget,
			TypeParams: shape.TypeParamsOf(obj.Type()),
		},
	}
	c.readDefaults()
	written := c.written(obj.Type())
	for _, fn := range c.methodsInOrder() {
		c.Methods = append(c.Methods, c.resolveMethod(fn, written[fn.Name()]))
	}
	c.reportDecisions()
	c.checkEffects()
	speller := &spell.Speller{Package: d.pkg.Types}
	slices.SortFunc(c.Receivers, func(a, b types.Type) int {
		return cmp.Or(cmp.Compare(model.ReceiverName(a), model.ReceiverName(b)), cmp.Compare(speller.Type(a), speller.Type(b)))
	})
	return c.Client
}

func hasInvalidEmbedding(iface *types.Interface) bool {
	for embedded := range iface.EmbeddedTypes() {
		inner, ok := embedded.Underlying().(*types.Interface)
		if embedded.Underlying() == types.Typ[types.Invalid] || ok && hasInvalidEmbedding(inner) {
			return true
		}
	}
	return false
}

// typeError reports that what is at pos does not compile, with the compiler's likeliest reason.
func (r *resolver) typeError(pkg *load.Package, pos token.Position, what string) {
	errs := pkg.TypeErrors
	for _, dependency := range r.program.Packages {
		errs = append(slices.Clip(errs), dependency.TypeErrors...)
	}
	cause := ""
	if len(errs) > 0 {
		nearest := max(0, slices.IndexFunc(errs, func(err types.Error) bool {
			at := r.program.Fset.Position(err.Pos)
			return at.Filename == pos.Filename && at.Line >= pos.Line
		}))
		cause = ": " + r.place(r.program.Fset.Position(errs[nearest].Pos)) + ": " + errs[nearest].Msg
	}
	r.findings.Errorf(pos, "fix that error first", "%s has a type that does not compile%s", what, cause)
}

func (c *clientResolver) readDefaults() {
	for _, profile := range c.profiles {
		c.defaults = append(c.defaults, defaultsOf(profile.Annotations))
	}
	own := defaultsOf(c.Decl.Annotations)
	c.defaults = append(c.defaults, own)
	c.presets = c.readPresets()
	if a := own[directive.Client]; a != nil && a.Has("name") {
		c.Name = a.Keys["name"].Text
	}
	for _, a := range c.defaults.all(directive.Retry) {
		if a.Has("budget") {
			c.Budget = a.Keys["budget"].Share
		}
	}
	retry, hedge := own[directive.Retry], own[directive.Hedge]
	// A retry that only sets the budget can stand beside a hedge, which spends it.
	if isOn(retry) && isOn(hedge) && (len(retry.Keys) != 1 || !retry.Has("budget")) {
		c.findings.Errorf(hedge.Pos, "keep one here, and give the other to the methods that need it", "the interface has both retry and hedge, and a method can have only one")
	}
}

func isOn(a *scan.Annotation) bool { return a != nil && !a.Off }

// methodsInOrder returns the methods that the interface lists, as it lists
// them, and then the embedded ones by name.
func (c *clientResolver) methodsInOrder() []*types.Func {
	methods := slices.Collect(c.iface.Methods())
	rank := func(fn *types.Func) token.Pos {
		if c.lists(fn) {
			return fn.Pos()
		}
		return c.Decl.Spec.End()
	}
	slices.SortFunc(methods, func(a, b *types.Func) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name(), b.Name()))
	})
	return methods
}

func (c *clientResolver) lists(fn *types.Func) bool {
	return c.Decl.Spec.Pos() <= fn.Pos() && fn.Pos() < c.Decl.Spec.End()
}
