package adopt

import (
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/keeps"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// implementer is a type whose source can be read, and that may stand behind the wrapper.
type implementer struct {
	module     *keeps.Module
	path, name string
}

// spareKeptContexts takes the timeout from each method whose implementation goes on
// using its context after it has returned, since a timeout ends that context then.
func (a *adoption) spareKeptContexts() {
	exposed := func(m method) bool {
		return m.guarded && m.shape.Context != shape.None && !m.timeout.off && m.timeout.covers != "open"
	}
	if !slices.ContainsFunc(a.methods, exposed) {
		return
	}
	for _, t := range a.implementers() {
		for i, m := range a.methods {
			if !exposed(m) {
				continue
			}
			escape := t.module.Find(t.module.Method(t.path, t.name, m.fn.Name()), m.shape.Context)
			if escape != nil {
				file := filepath.Base(a.program.Fset.Position(escape.Pos).Filename)
				a.methods[i].timeout = timeout{off: true, why: "it " + escape.How + " in " + file + ", which a timeout would end on return"}
			}
		}
	}
}

// implementers returns the type itself if it is concrete. For an interface they are
// the types, in this module or beside it, that have all of its guarded methods.
func (a *adoption) implementers() (found []implementer) {
	reader, home := keeps.NewReader(a.program), a.object.Pkg().Path()
	declaring := reader.ModuleOf(home)
	switch {
	case declaring == nil:
		return nil
	case !types.IsInterface(a.object.Type()):
		return []implementer{{declaring, home, a.object.Name()}}
	case a.isGeneratedClient():
		return nil
	}
	wanted := a.guardedSignatures()
	search := func(module *keeps.Module, path, dir string) {
		for name, t := range typesIn(dir, wanted) {
			lacks := func(m method) bool { return m.guarded && module.Method(path, name, m.fn.Name()) == nil }
			if len(t.methods) > 0 && !slices.ContainsFunc(a.methods, lacks) {
				found = append(found, implementer{module, path, name})
			}
		}
	}
	if a.isForeign() {
		search(declaring, home, filepath.Dir(a.program.Declaration(a.object).Filename))
	}
	for _, pkg := range a.ownPackages() {
		search(reader.Module(a.module.Module.Path, a.module.Dir), pkg.ImportPath, pkg.Dir)
	}
	slices.SortFunc(found, func(x, y implementer) int { return strings.Compare(x.path+"."+x.name, y.path+"."+y.name) })
	return found
}
