package analyzer

import (
	"crypto/sha256"
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Profiles reports nothing. Run beside [Analyzer], it makes go vet check a package again when a
// profile in another has changed: vet keeps a result until the types or the facts of an import
// change, and a directive is only a comment. It is an analyzer of its own because
// vet runs those that have facts on every dependency too.
var Profiles = &analysis.Analyzer{
	Name:             "resilgenprofiles",
	Doc:              "make go vet notice a changed //resil: directive in an imported package",
	Run:              exportDirectives,
	FactTypes:        []analysis.Fact{new(directives)},
	RunDespiteErrors: true,
}

// directives is a digest of the directives in a package and in those beneath it.
type directives struct{ Digest [sha256.Size]byte }

func (*directives) AFact() {}

func exportDirectives(pass *analysis.Pass) (any, error) {
	var text []byte
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if scan.MayHaveDirectives([]byte(comment.Text)) {
					text = fmt.Appendln(text, pass.Fset.Position(comment.Pos()).Line, comment.Text)
				}
			}
		}
	}
	for _, imported := range pass.Pkg.Imports() {
		if beneath := new(directives); pass.ImportPackageFact(imported, beneath) {
			text = append(text, beneath.Digest[:]...)
		}
	}
	if text != nil {
		pass.ExportPackageFact(&directives{sha256.Sum256(text)})
	}
	return nil, nil
}
