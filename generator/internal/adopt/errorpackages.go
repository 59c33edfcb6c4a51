package adopt

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Some clients keep their errors in a package apart, and only its predicates can tell them from each other.

// errorPackages returns those imports of an undescribed client's package that, by their names, hold errors for it.
func (b *batch) errorPackages(client string) (found []string) {
	if library.Declaring(client) != nil {
		return nil
	}
	for _, imported := range b.program.ForeignImports(client) {
		if shape.LooksLikeErrorPackage(imported) && !strings.Contains(imported, "/internal/") {
			found = append(found, imported)
		}
	}
	return found
}

// importedFailures returns the predicates in the client's error packages that say that its server is unwell, as a directive names them.
func (a *adoption) importedFailures() (names []string) {
	for _, path := range a.errorPackages(a.object.Pkg().Path()) {
		pkg, err := a.program.Import(nil, path)
		if err != nil {
			continue // the advice still names it
		}
		for _, name := range pkg.Scope().Names() {
			fn, ok := pkg.Scope().Lookup(name).(*types.Func)
			if ok && fn.Exported() && isPredicate(fn) && (shape.LooksLikeFailure(name) || shape.IsFailureClass(name)) {
				names = append(names, strconv.Quote(path)+"."+name)
			}
		}
	}
	return names
}
