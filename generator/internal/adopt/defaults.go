package adopt

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// interfaceDirectives returns the lines above an interface in here. Name is its client's, or empty.
// Listed says that the interface lists the methods anew, which hides where they come from.
// Imports are those of its file, if that exists.
func (a *adoption) interfaceDirectives(here *load.Package, name string, listed bool, imports []string) (lines []string) {
	presets, shown := a.presets(listed)
	// That a library speaks HTTP says nothing of its own errors, or of how long its calls take.
	http, known := library.Declaring("net/http"), library.Distinct(slices.Concat(presets, shown))
	a.described = known != nil && (!a.isForeign() || known[0] != http || len(known) > 1) || library.Declaring(a.object.Pkg().Path()) != nil
	if known == nil && a.reportsStatuses() {
		presets = append(presets, http)
	}
	client := "//resil:client"
	if name != "" {
		client += " name=" + name
	}
	if presets != nil {
		client += " preset=" + strings.Join(library.Names(presets), ",")
	}
	if name != "" || presets != nil {
		lines = append(lines, client)
	}
	if a.profile == nil {
		lines = append(lines, a.interfaceTimeout(slices.Concat(shown, presets), listed), interfaceBreaker(slices.Concat(shown, presets)))
		lines = append(lines, a.hostBreakers()...)
	}

	declared := a.declaredErrors(here.Types)
	answers, remark := a.entries(here, declared.answers), ""
	for _, l := range library.Distinct(append(shown, presets...)) {
		if usual := a.usualAnswer(here, l, slices.Contains(presets, l), imports); usual != "" && !slices.Contains(answers, usual) {
			answers, remark = append(answers, usual), " // and the library's other answers, which resilgen explain lists"
		}
	}
	if answers != nil {
		lines = append(lines, "//resil:expect "+strings.Join(answers, ",")+remark)
	}
	failures := a.entries(here, declared.failures)
	if !a.described {
		failures = append(failures, a.importedFailures()...)
	}
	if failures != nil {
		lines = append(lines, "//resil:failure "+strings.Join(failures, ",")+" // by their names, these say that the dependency is unwell")
	}
	if !a.described && a.holdsConnection() {
		lines = append(lines, a.hangUpDirectives()...)
	}
	return lines
}

// interfaceBreaker holds calls through a restart if the client is a database's alone. A cache's callers would rather fail at once.
func interfaceBreaker(libraries []*library.Library) string {
	if len(libraries) == 0 || slices.ContainsFunc(libraries, func(l *library.Library) bool { return !l.IsDatabase() }) {
		return "//resil:breaker"
	}
	return "//resil:breaker wait=5s // calls are held through a restart"
}

// hostBreakers gives each host its own breaker, in the methods that can be sent to any. Another library's client has its server.
func (a *adoption) hostBreakers() []string {
	var keyed grouped[string]
	for _, m := range a.methods {
		switch {
		case !m.guarded, slices.ContainsFunc(m.libraries, func(l *library.Library) bool { return l != library.Declaring("net/http") }):
		case m.shape.Request != shape.None && m.shape.HasResponse():
			keyed.add(model.ParamName(m.shape, m.shape.Request)+".URL.Host", m.fn.Name())
		case m.shape.HasResponse() && m.shape.Params().Len() > 0 && m.shape.Params().At(0).Name() == "url" && shape.IsString(m.shape.Params().At(0).Type()):
			keyed.add("url.Host", m.fn.Name())
		}
	}
	return keyed.methodLines(func(key string) string {
		return "breaker per=" + key + " // one host's outage must not cost the others a call"
	})
}

// presets returns the libraries that the interface has to name, and those that its methods show.
func (a *adoption) presets(listed bool) (presets, shown []*library.Library) {
	everywhere := library.All()
	var behind []*library.Library
	for _, m := range a.methods {
		if !m.guarded {
			continue
		}
		visible := m.libraries
		if listed {
			visible = library.Of(types.NewFunc(m.fn.Pos(), nil, m.fn.Name(), m.fn.Signature()), nil)
			behind = append(behind, m.libraries...)
		}
		shown = append(shown, visible...)
		everywhere = slices.DeleteFunc(slices.Clone(everywhere), func(l *library.Library) bool { return !slices.Contains(library.WithBases(visible), l) })
	}
	if l := library.Declaring(a.object.Pkg().Path()); l == nil {
		behind = append(behind, a.implementedWith()...)
	} else if listed {
		behind = []*library.Library{l}
	}
	return library.Distinct(slices.DeleteFunc(behind, func(l *library.Library) bool { return slices.Contains(everywhere, l) })), shown
}

// usualAnswer returns the library's commonest answer that the interface can name, or "".
func (a *adoption) usualAnswer(here *load.Package, l *library.Library, preset bool, imports []string) string {
	for _, l := range slices.Backward(library.WithBases([]*library.Library{l})) {
		for _, text := range l.Usual {
			qualifier, _, qualified := strings.Cut(text, ".")
			if !qualified {
				return text
			}
			pkg := l.Packages[slices.IndexFunc(l.Packages, func(p library.Package) bool { return p.Qualifier == qualifier })]
			taken := here.Types.Scope().Lookup(qualifier) != nil || a.mayImportAnother(here, pkg, imports)
			if !taken && (preset || a.program.DependsOnErrorsOf(a.object.Pkg().Path(), pkg)) {
				return text
			}
		}
	}
	return ""
}

// mayImportAnother reports whether the interface's file may give a description's
// qualifier to some other package, such as the user's own package redis.
func (a *adoption) mayImportAnother(here *load.Package, described library.Package, imports []string) bool {
	packages := a.object.Pkg().Imports()
	if a.object.Pkg() != here.Types {
		packages = append(slices.Clip(packages), a.object.Pkg())
	}
	return slices.ContainsFunc(packages, func(pkg *types.Package) bool {
		return pkg.Name() == described.Qualifier && !described.Matches(pkg.Path()) && (imports == nil || slices.Contains(imports, pkg.Path()))
	})
}
