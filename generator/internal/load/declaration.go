package load

import (
	"go/token"
	"go/types"
	"path/filepath"
)

// Declaration returns where an object is declared, in a file that can be opened.
// Under -trimpath, export data names a file by its module and not its directory.
func (p *Program) Declaration(obj types.Object) token.Position {
	at := p.Fset.Position(obj.Pos())
	if listed := p.find(nil, obj.Pkg().Path()); listed != nil && !filepath.IsAbs(at.Filename) {
		at.Filename = filepath.Join(listed.Dir, filepath.Base(at.Filename))
	}
	return at
}
