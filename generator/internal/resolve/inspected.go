package resolve

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/library"
)

// checkNotInspected refuses an interface whose wrapper could be handed to a library that goes by its concrete type.
func (c *clientResolver) checkNotInspected() {
	for _, l := range c.libraries {
		for _, inspected := range l.Inspected {
			wanted := l.Packages[slices.IndexFunc(l.Packages, func(p library.Package) bool { return p.Qualifier == inspected.Qualifier })]
			for _, pkg := range c.errorPackages(wanted, true) {
				declared := pkg.Scope().Lookup(inspected.Type)
				if declared != nil && types.IsInterface(declared.Type()) && types.AssignableTo(c.iface, declared.Type()) {
					c.findings.Errorf(c.Decl.Pos, "list the methods without "+inspected.Without+", as resilgen init does, and give the library's functions the plain client",
						"the wrapper would be a %s, which is unsafe: %s", c.show(declared.Type()), inspected.Why)
				}
			}
		}
	}
}
