package adopt

import (
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"strconv"

	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// FindProfile returns the profile that a target names, as seen from config's directory.
func FindProfile(ctx context.Context, config load.Config, profile Target) (*types.TypeName, error) {
	b := new(batch)
	paths, err := b.load(ctx, config, []Request{{Target: profile, Dir: config.Dir}})
	if err != nil {
		return nil, err
	}
	err = b.lookUpProfile(paths[0], profile.Type)
	return b.profile, err
}

func (b *batch) lookUpProfile(path, name string) (err error) {
	b.profile, err = b.lookUpType(path, name)
	if err == nil && !b.program.IsProfile(path, name) {
		return fmt.Errorf("%s.%s is no profile: name an interface with //resil:profile above it", b.profile.Pkg().Name(), name)
	}
	return err
}

// embedProfile makes the profile the first line of an interface, and imports its package if the file does not.
func (a *adoption) embedProfile(pkg *load.Package, file *load.File, spec *ast.TypeSpec) error {
	literal, ok := spec.Type.(*ast.InterfaceType)
	if !ok {
		return fmt.Errorf("%s is declared as another type, so it cannot embed a profile: give it an interface of its own with --name", spec.Name.Name)
	}
	name := a.profile.Name()
	if a.profile.Pkg() != pkg.Types {
		name = a.importProfile(pkg, file) + "." + name
	}
	opening, first := file.Offset(a.program.Fset, literal.Methods.Opening), literal.Methods.List[0]
	if edit.StartsLine(file.Content, file.Offset(a.program.Fset, first.Pos())) {
		a.edits[file] = append(a.edits[file], edit.Below(file.Content, opening, "\t"+name))
		return nil
	}
	// An interface on one line gets lines for its two parts.
	newLine := edit.Break(file.Content, opening)
	a.edits[file] = append(a.edits[file],
		edit.Edit{Start: file.Offset(a.program.Fset, literal.Interface), End: file.Offset(a.program.Fset, first.Pos()), Text: "interface {" + newLine + "\t" + name + newLine + "\t"},
		edit.Edit{Start: file.Offset(a.program.Fset, literal.Methods.List[len(literal.Methods.List)-1].End()), End: file.Offset(a.program.Fset, literal.Methods.Closing), Text: newLine})
	return nil
}

// importProfile returns the name by which a file refers to the profile's package.
func (a *adoption) importProfile(pkg *load.Package, file *load.File) string {
	if name := a.imported[file]; name != "" {
		return name
	}
	name, quoted := a.profile.Pkg().Name(), strconv.Quote(a.profile.Pkg().Path())
	for _, spec := range file.Syntax.Imports {
		if spec.Path.Value == quoted && spec.Name == nil {
			return name
		} else if spec.Path.Value == quoted && spec.Name.Name != "_" && spec.Name.Name != "." {
			return spec.Name.Name
		}
	}
	if _, taken := pkg.Dir.Declared(pkg.Name)[name]; taken || a.program.ImportsAs(pkg, file, name) {
		name += "profiles"
		quoted = name + " " + quoted
	}
	at, lines := file.Syntax.Name.End(), []string{"", "import " + quoted}
	if n := len(file.Syntax.Imports); n > 0 {
		last := file.Syntax.Imports[n-1]
		at = last.End()
		if edit.StartsLine(file.Content, file.Offset(a.program.Fset, last.Pos())) {
			lines = []string{"", quoted} // in parentheses, as a group of its own
		}
	}
	a.edits[file], a.imported[file] = append(a.edits[file], edit.Below(file.Content, file.Offset(a.program.Fset, at), lines...)), name
	return name
}
