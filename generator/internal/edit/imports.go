package edit

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Importer chooses the names by which new code in a file refers to packages.
type Importer struct {
	pkg *types.Package
	// Added are the paths of the packages that the file does not import yet, by name.
	Added map[string]string
}

// NewImporter returns an importer for one file of pkg.
func NewImporter(pkg *types.Package) *Importer {
	return &Importer{pkg: pkg, Added: make(map[string]string)}
}

// Name returns a name that means the package at pos: one that the file has for it, or else a free one.
func (im *Importer) Name(importPath, name string, pos token.Pos) string {
	inner := cmp.Or(im.pkg.Scope().Innermost(pos), im.pkg.Scope())
	meaning := func(name string) types.Object {
		_, object := inner.LookupParent(name, pos)
		return object
	}
	for scope := inner; scope != nil; scope = scope.Parent() {
		for _, known := range scope.Names() {
			if imported, ok := meaning(known).(*types.PkgName); ok && imported.Imported().Path() == importPath {
				return known
			}
		}
	}
	for meaning(name) != nil || cmp.Or(im.Added[name], importPath) != importPath {
		name += "pkg"
	}
	im.Added[name] = importPath
	return name
}

// Imports returns the edits that add imports, given as paths by name, to a file that parses. In
// gofmt's order, the standard library's join the first group, and the others that of their relatives or else the last.
func Imports(content []byte, paths map[string]string) (edits []Edit) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", content, parser.ImportsOnly|parser.ParseComments)
	if err != nil || len(paths) == 0 {
		return nil
	}
	offset := func(pos token.Pos) int { return fset.PositionFor(pos, false).Offset }
	groups := importGroups(fset, file)
	var apart []string // those that need a group of their own
	for _, name := range slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return strings.Compare(paths[a], paths[b]) }) {
		spec, quoted := ImportSpec(name, paths[name]), strconv.Quote(paths[name])
		if groups == nil {
			apart = append(apart, spec)
			continue
		}
		group := nearest(groups, quoted)
		if isStandard(quoted) {
			group = groups[0]
		} else if !slices.ContainsFunc(group, func(other *ast.ImportSpec) bool { return !isStandard(other.Path.Value) }) {
			apart = append(apart, spec)
			continue
		}
		if next := slices.IndexFunc(group, func(other *ast.ImportSpec) bool { return other.Path.Value > quoted }); next >= 0 {
			at := offset(group[next].Pos())
			edits = append(edits, Edit{at, at, spec + Break(content, at)})
		} else {
			edits = append(edits, Below(content, offset(group[len(group)-1].Pos()), spec))
		}
	}
	switch {
	case apart == nil:
		return edits
	case groups != nil:
		last := groups[len(groups)-1]
		return append(edits, Below(content, offset(last[len(last)-1].Pos()), append([]string{""}, apart...)...))
	}
	end := file.Name.End()
	if file.Decls != nil {
		end = file.Decls[len(file.Decls)-1].End()
	}
	at, newLine := LineEnd(content, offset(end)), Break(content, lineStart(content, offset(end)))
	return []Edit{{at, at, newLine + newLine + "import (" + newLine + "\t" + strings.Join(apart, newLine+"\t") + newLine + ")"}}
}

// nearest returns the group with the import that shares most leading elements with a path, or the last group.
func nearest(groups [][]*ast.ImportSpec, quoted string) []*ast.ImportSpec {
	best, most := groups[len(groups)-1], 1 // a host alone makes no relative
	wanted := strings.Split(strings.Trim(quoted, `"`), "/")
	for _, group := range groups {
		for _, spec := range group {
			shared, elements := 0, strings.Split(strings.Trim(spec.Path.Value, `"`), "/")
			for shared < min(len(wanted), len(elements)) && wanted[shared] == elements[shared] {
				shared++
			}
			if shared > most {
				best, most = group, shared
			}
		}
	}
	return best
}

// isStandard goes by the first element of the path, as goimports does.
func isStandard(importPath string) bool {
	root, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(root, ".")
}

// ImportSpec returns an import as it is written, with its name only where the path does not end in that.
func ImportSpec(name, importPath string) string {
	if name == path.Base(importPath) {
		return strconv.Quote(importPath)
	}
	return name + " " + strconv.Quote(importPath)
}

// importGroups returns the runs of imports on consecutive lines, between parentheses that are on other lines.
func importGroups(fset *token.FileSet, file *ast.File) (groups [][]*ast.ImportSpec) {
	line := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	for _, decl := range file.Decls {
		imports, ok := decl.(*ast.GenDecl)
		if !ok || !imports.Lparen.IsValid() || imports.Specs == nil {
			continue
		}
		if line(imports.Lparen) == line(imports.Specs[0].Pos()) || line(imports.Rparen) == line(imports.Specs[len(imports.Specs)-1].End()) {
			continue
		}
		for i, spec := range imports.Specs {
			if i == 0 || line(spec.Pos()) > line(imports.Specs[i-1].End())+1 {
				groups = append(groups, nil)
			}
			groups[len(groups)-1] = append(groups[len(groups)-1], spec.(*ast.ImportSpec))
		}
	}
	return groups
}
