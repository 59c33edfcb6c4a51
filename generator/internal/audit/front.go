package audit

import (
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// A front is an interface of the module's own through which outbound calls are
// reached, such as a repository's. One wrapper there guards them all.
type front struct {
	iface   *types.TypeName
	methods map[*function]bool // the implementations that lead to the calls
	// dropped says that a wrapper here would guard some calls a second time.
	dropped bool
}

// bareCall is a call that has no wrapper.
type bareCall struct {
	*call
	finding  int // its index in the report, or [noFinding]
	unjudged bool
	fronts   []*front
}

// noFinding is for a call that is not judged, or whose connection is guarded. A wrapper may be put above it all the same.
const noFinding = -1

// chooseFronts gives each bare call the nearest interfaces of the module's own as its remedy, in place of the library's type.
func (a *auditor) chooseFronts() {
	for _, path := range slices.Sorted(maps.Keys(a.unjudged)) {
		for _, c := range a.unjudged[path] {
			if c.in.reach&directly != 0 && c.looksRemote() {
				a.bare = append(a.bare, &bareCall{call: c, finding: noFinding, unjudged: true})
			}
		}
	}
	for _, b := range a.bare {
		a.climb(b, b.in, make(map[*function]bool))
		// A call through the queries of a transaction is covered by the store that has those queries too.
		if own := a.interfaceOf(b.call); own != nil && !b.unjudged {
			if b.fronts = slices.DeleteFunc(b.fronts, func(f *front) bool { return !types.AssignableTo(f.iface.Type(), own.Type()) }); len(b.fronts) == 0 {
				b.fronts = []*front{a.front(own)}
			}
		}
	}
	a.widenFronts()
	for _, f := range a.fronts {
		seen := make(map[*function]bool)
		for method := range f.methods {
			f.dropped = f.dropped || a.callsAnother(f, method, seen)
		}
	}
	for _, b := range a.bare {
		b.fronts = slices.DeleteFunc(b.fronts, func(f *front) bool { return f.dropped })
		a.applyFronts(b)
	}
}

func (a *auditor) front(iface *types.TypeName) *front {
	if a.fronts[iface] == nil {
		a.fronts[iface] = &front{iface: iface, methods: make(map[*function]bool)}
	}
	return a.fronts[iface]
}

// interfaceOf returns the module's interface through which c is made, if a wrapper of that could guard it.
func (a *auditor) interfaceOf(c *call) *types.TypeName {
	if c == nil || c.callee == nil || c.callee.on == nil || !types.IsInterface(c.callee.on) {
		return nil
	}
	name := outbound.TypeName(c.callee.on)
	if name == nil || !a.isInModule(name) || name.Parent() != name.Pkg().Scope() || shape.TypeParamsOf(name.Type()).Len() > 0 {
		return nil
	}
	if method := shape.Of(c.signature, name.Pkg()); method.WhyForwarded(c.callee.fn.Name()) != "" || method.NeedsSkip(c.callee.fn.Name()) {
		return nil
	}
	return name
}

// climb goes from f up through its callers to the first interfaces. It stays in the call's
// package: further up, an interface stands for the service's own work and not for a dependency.
func (a *auditor) climb(b *bareCall, f *function, seen map[*function]bool) {
	// A timeout would stop a function that serves until it is cancelled.
	if seen[f] || f.pkg != b.in.pkg || f.waits && f.endless {
		return
	}
	seen[f] = true
	if f.parent != nil {
		if !f.goroutine || f.parent.waits {
			a.climb(b, f.parent, seen)
		}
		return
	}
	callers := f.callers
	if f.object != nil && f.signature.Recv() != nil {
		// Where a container or another module connects the two, the method sets are all there is to go by.
		callers = append(slices.Clip(callers), a.channel(f.object.Name(), f.signature).ofLost.callers...)
	}
	for _, from := range callers {
		iface := a.interfaceOf(from.call)
		switch {
		case iface == nil && !from.maybe:
			a.climb(b, from.function, seen)
		case iface == nil, f.signature.Recv() == nil:
		case from.maybe && !types.AssignableTo(types.NewPointer(pointee(f.signature.Recv().Type())), iface.Type()):
		case b.unjudged && !library.TakesContext(from.call.callee.fn): // too little says that it is a client
		default:
			found := a.front(iface)
			if found.methods[f] = true; !slices.Contains(b.fronts, found) {
				b.fronts = append(b.fronts, found)
			}
		}
	}
}

// widenFronts replaces an interface whose values all come from one wider interface of the module by that one.
func (a *auditor) widenFronts() {
	sources := make(map[*types.TypeName][]*types.TypeName)
	for _, pkg := range a.Packages {
		for _, file := range pkg.Files {
			if !pkg.Root || pkg.ForTest || len(a.fronts) == 0 {
				break
			}
			for _, site := range conversion.Find(pkg.Info, file.Syntax) {
				if to, from := outbound.TypeName(site.To), outbound.TypeName(site.From); to != nil && !slices.Contains(sources[to], from) {
					sources[to] = append(sources[to], from)
				}
			}
		}
	}
	for _, b := range a.bare {
		var widened []*front
		for _, f := range b.fronts {
			if from := sources[f.iface]; len(from) == 1 && from[0] != nil && types.IsInterface(from[0].Type()) && a.isInModule(from[0]) {
				maps.Copy(a.front(from[0]).methods, f.methods)
				f = a.front(from[0])
			}
			if !slices.Contains(widened, f) {
				widened = append(widened, f)
			}
		}
		b.fronts = widened
	}
}

// callsAnother reports whether f, which is behind outer, calls through a wrapper or through another front.
// A function that the caller hands in is the caller's work, so it is not followed.
func (a *auditor) callsAnother(outer *front, f *function, seen map[*function]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	for _, c := range f.calls {
		inner := a.fronts[a.interfaceOf(c)]
		if inner != nil && !types.AssignableTo(outer.iface.Type(), inner.iface.Type()) ||
			slices.ContainsFunc(c.targets, func(t target) bool { return t.wrapped != nil }) {
			return true
		}
	}
	return slices.ContainsFunc(f.edges, func(e edge) bool {
		return !e.maybe && (e.to.parent == nil || seen[e.to.parent]) && a.callsAnother(outer, e.to, seen)
	})
}

// applyFronts makes a call's fronts its remedy, and notes what their wrappers have to be put round.
func (a *auditor) applyFronts(b *bareCall) {
	var remedies []Remedy
	for _, f := range b.fronts {
		switch w := a.wrapperOfInterface(f.iface, b.in.pkg); {
		case w == nil:
			own := f.iface.Pkg().Path() + "." + f.iface.Name()
			remedy := Remedy{Dependency: own, Type: own}
			if a.isHandWritten(f.iface) {
				remedy.Dir, remedy.InPlace = filepath.Dir(a.Fset.Position(f.iface.Pos()).Filename), true
			}
			remedies = append(remedies, remedy)
		case w.unwired != nil:
			remedies = append(remedies, w.remedy())
			w.unwired.addInterface(f.iface.Type())
			for method := range f.methods {
				w.unwired.Methods[method.object] = true
			}
		}
	}
	switch {
	case remedies == nil:
		if b.meantFor != nil {
			b.meantFor.addCall(b.call)
		}
	case b.finding != noFinding:
		finding := &a.report.Findings[b.finding]
		remedies[0].AtConnection = finding.Remedy.AtConnection && remedies[0].Type != ""
		finding.Remedy, finding.also = remedies[0], remedies[1:]
	case b.unjudged:
		a.report.unproven = append(a.report.unproven, slices.DeleteFunc(remedies, func(r Remedy) bool { return !r.InPlace })...)
	}
}

// wrapperOfInterface returns the wrapper of iface, or of an interface that only embeds it, which code in pkg could be using.
func (a *auditor) wrapperOfInterface(iface *types.TypeName, pkg *load.Package) *wrapper {
	var embedding *wrapper
	for _, w := range a.wrappers {
		if outbound.TypeName(w.iface) == iface {
			return w
		}
		declared := w.iface.Underlying().(*types.Interface)
		if embedding == nil && !a.isAnotherPrograms(w, pkg) && slices.Contains(slices.Collect(declared.EmbeddedTypes()), iface.Type()) &&
			types.AssignableTo(iface.Type(), w.iface) {
			embedding = w
		}
	}
	return embedding
}

// Wiring is a wrapper that is never made, and what it should go round.
type Wiring struct {
	Client *model.Client
	// Interfaces are the types through which its calls are made today, its own included.
	Interfaces []types.Type
	// Methods are the hand-written ones that lead to those calls.
	Methods map[*types.Func]bool
	// Direct are the calls that are made on a concrete client.
	Direct []DirectCall
}

// DirectCall is a call that goes through no interface.
type DirectCall struct {
	Package *load.Package
	Expr    *ast.CallExpr
}

func (u *Wiring) addInterface(t types.Type) {
	if !slices.Contains(u.Interfaces, t) {
		u.Interfaces = append(u.Interfaces, t)
	}
}

func (u *Wiring) addCall(c *call) {
	if c.callee != nil && c.callee.on != nil && types.IsInterface(c.callee.on) {
		u.addInterface(types.Unalias(c.callee.on))
	} else if expr, ok := c.expr.(*ast.CallExpr); ok {
		u.Direct = append(u.Direct, DirectCall{c.in.pkg, expr})
	}
}
