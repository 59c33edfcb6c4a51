package audit

import (
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// A front is an interface of the module's own through which outbound calls are
// reached, such as a repository's. One wrapper there guards them all.
type front struct {
	iface   *types.TypeName
	methods map[*flow.Function]bool // the implementations that lead to the calls
	// dropped says that a wrapper here would guard some calls a second time.
	dropped bool
}

// bareCall is a call that has no wrapper.
type bareCall struct {
	*flow.Call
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
			if c.In.Reach&flow.Directly != 0 && looksRemote(c) {
				a.bare = append(a.bare, &bareCall{Call: c, finding: noFinding, unjudged: true})
			}
		}
	}
	for _, b := range a.bare {
		a.climb(b, b.In, make(map[*flow.Function]bool))
		// A call through the queries of a transaction is covered by the store that has those queries too.
		if own := a.interfaceOf(b.Call); own != nil && !b.unjudged {
			b.fronts = slices.DeleteFunc(b.fronts, func(f *front) bool { return !types.AssignableTo(f.iface.Type(), own.Type()) })
			if len(b.fronts) == 0 {
				b.fronts = []*front{a.front(own)}
			}
		}
	}
	a.widenFronts()
	for _, f := range a.fronts {
		seen := make(map[*flow.Function]bool)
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
		a.fronts[iface] = &front{iface: iface, methods: make(map[*flow.Function]bool)}
	}
	return a.fronts[iface]
}

// interfaceOf returns the module's interface through which c is made, if a wrapper of that could guard it.
func (a *auditor) interfaceOf(c *flow.Call) *types.TypeName {
	if c == nil || c.Callee == nil || c.Callee.On == nil || !types.IsInterface(c.Callee.On) {
		return nil
	}
	name := gotype.Name(c.Callee.On)
	if name == nil || !a.IsInModule(name) || name.Parent() != name.Pkg().Scope() || shape.TypeParamsOf(name.Type()).Len() > 0 {
		return nil
	}
	if method := shape.Of(c.Signature, name.Pkg()); method.WhyForwarded(c.Callee.Fn.Name()) != "" || method.NeedsSkip(c.Callee.Fn.Name()) {
		return nil
	}
	return name
}

// climb goes from f up through its callers to the first interfaces. It stays in the call's
// package: further up, an interface stands for the service's own work and not for a dependency.
func (a *auditor) climb(b *bareCall, f *flow.Function, seen map[*flow.Function]bool) {
	// A timeout would stop a function that serves until it is cancelled.
	if seen[f] || f.Pkg != b.In.Pkg || f.Waits && f.Endless {
		return
	}
	seen[f] = true
	if f.Parent != nil {
		if !f.Goroutine || f.Parent.Waits {
			a.climb(b, f.Parent, seen)
		}
		return
	}
	for _, from := range a.PossibleCallers(f) {
		iface := a.interfaceOf(from.Call)
		switch {
		case iface == nil && !from.Maybe:
			a.climb(b, from.Function, seen)
		case iface == nil, f.Signature.Recv() == nil:
		case from.Maybe && !types.AssignableTo(types.NewPointer(gotype.Pointee(f.Signature.Recv().Type())), iface.Type()):
		case b.unjudged && !library.TakesContext(from.Call.Callee.Fn): // too little says that it is a client
		default:
			found := a.front(iface)
			found.methods[f] = true
			if !slices.Contains(b.fronts, found) {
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
				if to, from := gotype.Name(site.To), gotype.Name(site.From); to != nil && !slices.Contains(sources[to], from) {
					sources[to] = append(sources[to], from)
				}
			}
		}
	}
	for _, b := range a.bare {
		var widened []*front
		for _, f := range b.fronts {
			if from := sources[f.iface]; len(from) == 1 && from[0] != nil && types.IsInterface(from[0].Type()) && a.IsInModule(from[0]) {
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
func (a *auditor) callsAnother(outer *front, f *flow.Function, seen map[*flow.Function]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	for _, c := range f.Calls {
		inner := a.fronts[a.interfaceOf(c)]
		if inner != nil && !types.AssignableTo(outer.iface.Type(), inner.iface.Type()) ||
			slices.ContainsFunc(c.Targets, func(t flow.Target) bool { return t.Wrapped != nil }) {
			return true
		}
	}
	return slices.ContainsFunc(f.Edges, func(e flow.Edge) bool {
		return !e.Maybe && (e.To.Parent == nil || seen[e.To.Parent]) && a.callsAnother(outer, e.To, seen)
	})
}

// applyFronts makes a call's fronts its remedy, and notes what their wrappers have to be put round.
func (a *auditor) applyFronts(b *bareCall) {
	var remedies []Remedy
	for _, f := range b.fronts {
		switch w := a.wrapperOfInterface(f.iface, b.In.Pkg); {
		case w == nil:
			own := f.iface.Pkg().Path() + "." + f.iface.Name()
			remedy := Remedy{Dependency: own, Type: own}
			if a.IsHandWritten(f.iface) {
				remedy.Dir, remedy.InPlace = filepath.Dir(a.Fset.Position(f.iface.Pos()).Filename), true
			}
			remedies = append(remedies, remedy)
		case a.wirings[w] != nil:
			remedies = append(remedies, wrapperRemedy(w))
			a.wirings[w].addInterface(f.iface.Type())
			for method := range f.methods {
				a.wirings[w].Methods[method.Object] = true
			}
		}
	}
	switch {
	case remedies == nil:
		if a.meantFor[b.Call] != nil {
			a.meantFor[b.Call].addCall(b.Call)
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
func (a *auditor) wrapperOfInterface(iface *types.TypeName, pkg *load.Package) *flow.Wrapper {
	var embedding *flow.Wrapper
	for _, w := range a.Wrappers {
		if gotype.Name(w.Iface) == iface {
			return w
		}
		declared := w.Iface.Underlying().(*types.Interface)
		if embedding == nil && !a.isAnotherPrograms(w, pkg) && slices.Contains(slices.Collect(declared.EmbeddedTypes()), iface.Type()) &&
			types.AssignableTo(iface.Type(), w.Iface) {
			embedding = w
		}
	}
	return embedding
}
