// Package resolve turns annotated interfaces into checked policies. Whatever is
// unsafe, or would have no effect, becomes a finding here.
//
// It takes a loaded program, and gives a [model.Client] for each annotated interface, in the order of
// the source. A method's policy is laid together from its profiles, its libraries, its interface and
// its own directives. The clients are fit to generate from only if no finding is an error, since no
// later stage checks a policy again.
//
// Packages are resolved at the same time, so the index that they share must not change once it is
// built.
package resolve

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/parallel"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Clients resolves the annotated interfaces of the matched packages, in source
// order. They are fit to generate from only if there are no errors.
func Clients(program *load.Program) ([]*model.Client, diag.List) {
	r := &resolver{
		program: program,
		homes:   make(map[*scan.File][]home), decls: make(map[*types.TypeName]decl), modules: make(map[*types.Package]string),
	}
	for _, pkg := range program.Packages {
		r.modules[pkg.Types], r.mayBeBroken = pkg.Module, r.mayBeBroken || pkg.TypeErrors != nil
		for _, file := range pkg.Files {
			r.homes[file.File] = append(r.homes[file.File], home{pkg, file})
			for _, t := range file.Types {
				if obj, ok := pkg.Types.Scope().Lookup(t.Spec.Name.Name).(*types.TypeName); ok && obj.Pos() == t.Spec.Name.Pos() {
					r.decls[obj] = decl{t, home{pkg, file}}
				}
			}
		}
	}
	resolved, found := make([][]*model.Client, len(program.Packages)), make([]diag.List, len(program.Packages))
	parallel.Each(program.Packages, func(i int, pkg *load.Package) {
		if pkg.Root {
			resolved[i], found[i] = r.resolvePackage(pkg)
		}
	})
	clients := slices.Concat(resolved...)
	slices.SortStableFunc(clients, func(a, b *model.Client) int { return cmp.Compare(a.File.Path, b.File.Path) })
	return clients, slices.Concat(found...)
}

// resolver is an index of the program. It never changes, so packages are resolved at the same time.
type resolver struct {
	program *load.Program
	homes   map[*scan.File][]home // a file is in a package both with and without tests
	decls   map[*types.TypeName]decl
	modules map[*types.Package]string
	// mayBeBroken says that some package has a type error, which is worth a search for the holes that it leaves.
	mayBeBroken bool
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

func (r *resolver) resolvePackage(pkg *load.Package) (clients []*model.Client, findings diag.List) {
	findings = r.checkSharing(pkg)
	taken, walk := pkg.Dir.Declared(pkg.Name), new(shape.Walk)
	for _, file := range pkg.Files {
		if !pkg.Owns(file) {
			continue
		}
		for _, t := range file.Types {
			findings = append(findings, t.Findings...)
			if t.Profile() == nil {
				findings = append(findings, r.claimNames(t, taken)...)
			}
			client, found := r.resolveClient(decl{t, home{pkg, file}}, walk)
			findings = append(findings, found...)
			if client != nil {
				clients = append(clients, client)
			}
		}
	}
	return clients, findings
}

func (r *resolver) claimNames(t *scan.Type, taken map[string]token.Pos) (findings diag.List) {
	names := scan.GeneratedNames(t.Spec.Name.Name)
	for _, name := range []string{names.Wrapper, names.Constructor, names.Policies} {
		if pos, ok := taken[name]; ok {
			findings.Errorf(t.Pos, "rename that, or the interface", "the generated name %s is taken, at %s", name, r.place(r.program.Fset.Position(pos)))
		}
		taken[name] = t.Spec.Name.Pos()
	}
	for _, name := range []string{"error", "nil", "true", "string", "len"} {
		if pos, ok := taken[name]; ok {
			findings.Errorf(r.program.Fset.Position(pos), "rename it", "this declaration hides the predeclared %s, which the generated code needs", name)
		}
	}
	return findings
}

func (r *resolver) place(pos token.Position) string { return diag.Place(r.program.Dir, pos) }

// clientResolver resolves one interface.
type clientResolver struct {
	*resolver
	*model.Client
	notes
	walk         *shape.Walk
	iface        *types.Interface
	profiles     []*profile // those that the interface embeds, the weakest first
	defaults     stack      // of each profile, and then the interface's
	presets      []*library.Library
	libraries    []*library.Library // of all its methods
	described    map[*scan.Annotation][]model.ErrorRef
	mentioned    map[home][]load.Mention
	keys, copies *layout.Planner
	shapes       map[*types.Func]*shape.Shape
	readings     map[*scan.Annotation]reading // the latest of each
}

// interfaceOf returns the interface that d declares, or else what is wrong with it.
func (r *resolver) interfaceOf(d decl) (_ *types.TypeName, findings diag.List) {
	name := d.Spec.Name.Name
	obj, _ := d.pkg.Types.Scope().Lookup(name).(*types.TypeName)
	if obj == nil || obj.Pos() != d.Spec.Name.Pos() {
		findings.Errorf(d.Pos, "give the interface a name of its own", "%s is blank or declared twice", name)
		return nil, findings
	}
	at := d.Pos
	if all := d.All(); len(all) > 0 {
		at = all[0].Pos
	}
	iface, ok := obj.Type().Underlying().(*types.Interface)
	switch {
	case obj.Type().Underlying() == types.Typ[types.Invalid] || ok && r.mayBeBroken && hasInvalidEmbedding(iface):
		return nil, r.typeError(d.pkg, d.Pos, name)
	case !ok:
		findings.Errorf(at, "annotate an interface with the methods that you call, which resilgen init can write", "the directive is attached to %s, which is no interface", name)
		return nil, findings
	case !iface.IsMethodSet():
		findings.Errorf(at, "annotate an interface that lists only methods", "%s is a constraint interface, which no value can have", name)
		return nil, findings
	}
	return obj, nil
}

// resolveClient returns no client for a profile, or for what is no usable interface.
func (r *resolver) resolveClient(d decl, walk *shape.Walk) (*model.Client, diag.List) {
	obj, findings := r.interfaceOf(d)
	if obj == nil {
		return nil, findings
	}
	c := &clientResolver{
		resolver: r, walk: walk, iface: obj.Type().Underlying().(*types.Interface), notes: newNotes(),
		described: make(map[*scan.Annotation][]model.ErrorRef), mentioned: make(map[home][]load.Mention),
		shapes: make(map[*types.Func]*shape.Shape), readings: make(map[*scan.Annotation]reading),
		keys: &layout.Planner{Job: layout.Key, Package: d.pkg.Types}, copies: &layout.Planner{Job: layout.Copy, Package: d.pkg.Types},
		Client: &model.Client{
			Name: d.pkg.Name + "." + obj.Name(), Interface: obj, Decl: d.Type, Package: d.pkg, File: d.file, Budget: resilimpl.DefaultBudget,
			TypeParams: shape.TypeParamsOf(obj.Type()),
		},
	}
	c.readDefaults()
	if d.Profile() != nil {
		c.checkProfile()
		return nil, c.findings
	}
	written := c.written(obj.Type())
	for _, fn := range c.methodsInOrder() {
		method, noted := c.resolveMethod(fn, written[fn.Name()])
		c.Methods = append(c.Methods, method)
		c.merge(noted)
	}
	c.resolveConnection()
	c.resolveWrites()
	c.checkNotInspected()
	c.reportDecisions()
	c.checkEffects()
	c.Receivers = receiversOf(c.Methods, d.pkg.Types)
	return c.Client, c.findings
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
func (r *resolver) typeError(pkg *load.Package, pos token.Position, what string) (findings diag.List) {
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
		cause = ": " + r.place(r.program.Fset.Position(errs[nearest].Pos)) + ": " + strings.TrimSuffix(errs[nearest].Msg, ":")
	}
	findings.Errorf(pos, "fix that error first", "%s has a type that does not compile%s", what, cause)
	return findings
}

func (c *clientResolver) readDefaults() {
	// A profile that builds on one other can only overrule it. Leaving that out keeps a long chain of them linear.
	if c.Decl.Profile() == nil || c.iface.NumEmbeddeds() > 1 {
		c.profiles = c.profilesOf(c.Interface.Type())
	}
	for _, profile := range c.profiles {
		c.Profiles, c.defaults = append(c.Profiles, profile.Type), append(c.defaults, defaultsOf(profile.Annotations))
		c.findings = append(c.findings, mistakes(profile.Type)...)
	}
	own := defaultsOf(c.Decl.Annotations)
	c.defaults = append(c.defaults, own)
	c.checkAgreement("", own)
	c.presets = c.readPresets()
	c.libraries = c.allLibraries()
	if a := own[annotation.Client]; a != nil && a.Has("name") {
		c.Name = a.Keys["name"].Text
	}
	for _, a := range c.defaults.all(directive.Retry) {
		if a.Has("budget") {
			c.Budget = a.Keys["budget"].Share
		}
	}
	retry, hedge := own[directive.Retry], own[directive.Hedge]
	// A retry that only sets the budget can stand beside a hedge, which spends it.
	if isOn(retry) && hasDelay(hedge) && (len(retry.Keys) != 1 || !retry.Has("budget")) {
		c.findings.Errorf(hedge.Pos, "remove the delay, or keep one here and give the other to the methods that need it",
			"the interface has both retry and a hedge with a delay, and a method can have only one")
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
