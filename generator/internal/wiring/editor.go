package wiring

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/resilgen/resilgen/generator/internal/edit"
)

// editor collects the edits of one file. They are made to its text, so its comments stay where they are.
type editor struct {
	*file
	fset    *token.FileSet
	edits   []edit.Edit
	imports map[string]string // the paths of the new ones, by name
	// taken are the names that a declaration has been given by this editor.
	taken map[ast.Node][]string
}

func (p *program) editor(f *file) *editor {
	if p.editors[f] == nil {
		p.editors[f] = &editor{file: f, fset: p.Fset, imports: make(map[string]string), taken: make(map[ast.Node][]string)}
	}
	return p.editors[f]
}

func (e *editor) offset(pos token.Pos) int { return e.fset.PositionFor(pos, false).Offset }

// text returns the source of n. A file that cgo has translated has other positions, so there it is printed.
func (e *editor) text(n ast.Node) string {
	if expr, ok := n.(ast.Expr); ok && e.generated {
		return types.ExprString(expr)
	}
	return string(e.Content[e.offset(n.Pos()):e.offset(n.End())])
}

func (e *editor) insert(pos token.Pos, text string) {
	e.edits = append(e.edits, edit.Edit{Start: e.offset(pos), End: e.offset(pos), Text: text})
}

func (e *editor) replace(n ast.Node, text string) {
	e.edits = append(e.edits, edit.Edit{Start: e.offset(n.Pos()), End: e.offset(n.End()), Text: text})
}

// move replaces n, and returns its text with the edits that had been made inside it.
func (e *editor) move(n ast.Node, replacement string) string {
	start, end := e.offset(n.Pos()), e.offset(n.End())
	var inside []edit.Edit
	e.edits = slices.DeleteFunc(e.edits, func(made edit.Edit) bool {
		if made.Start < start || made.End > end || made.Start == made.End {
			return false
		}
		inside = append(inside, edit.Edit{Start: made.Start - start, End: made.End - start, Text: made.Text})
		return true
	})
	e.replace(n, replacement)
	return string(edit.Apply(e.Content[start:end], inside))
}

// above returns where to insert lines before a statement, so that its comment stays with it.
func (e *editor) above(statement ast.Node) token.Pos {
	for _, comment := range e.Syntax.Comments {
		if comment.End() < statement.Pos() && edit.StartsLine(e.Content, e.offset(comment.Pos())) &&
			e.fset.Position(comment.End()).Line == e.fset.Position(statement.Pos()).Line-1 &&
			len(bytes.TrimSpace(e.Content[e.offset(comment.End()):e.offset(statement.Pos())])) == 0 {
			return comment.Pos()
		}
	}
	return statement.Pos()
}

// below returns where to insert lines after the token that ends at end, so that a comment on its line stays there.
func (e *editor) below(end token.Pos) token.Pos {
	rest := e.Content[e.offset(end):edit.LineEnd(e.Content, e.offset(end))]
	if bytes.HasPrefix(bytes.TrimSpace(rest), []byte("//")) {
		return end + token.Pos(len(rest))
	}
	return end
}

// restOfLine returns the line break that text inserted at pos needs, if code follows on that line.
func (e *editor) restOfLine(pos token.Pos) string {
	if at := e.offset(e.below(pos)); at < edit.LineEnd(e.Content, at) {
		return "\n"
	}
	return ""
}

// qualifier returns the prefix, such as "store.", by which code at pos refers to a package. It imports that if need be.
func (e *editor) qualifier(importPath, name string, pos token.Pos) string {
	if importPath == e.pkg.Path {
		return ""
	}
	for _, imported := range e.imported() {
		if imported.Imported().Path() == importPath && e.lookUp(imported.Name(), pos) == types.Object(imported) {
			return imported.Name() + "."
		}
	}
	for candidate := range variants(name, name+"pkg") {
		if known := e.imports[candidate]; e.lookUp(candidate, pos) == nil && (known == "" || known == importPath) {
			e.imports[candidate] = importPath
			return candidate + "."
		}
	}
	panic("unreachable")
}

// imported returns the packages that the file refers to by a name.
func (e *editor) imported() (all []*types.PkgName) {
	scope := e.scopeAt(e.Syntax.Package)
	for _, name := range scope.Names() {
		if imported, ok := scope.Lookup(name).(*types.PkgName); ok {
			all = append(all, imported)
		}
	}
	return all
}

// fresh returns a name for a variable of decl that nothing in decl, or in sight of it, has.
func (e *editor) fresh(decl ast.Node, names ...string) string {
	for name := range variants(names...) {
		taken := e.lookUp(name, decl.Pos()) != nil || e.imports[name] != "" || slices.Contains(e.taken[decl], name)
		for n := range ast.Preorder(decl) {
			ident, ok := n.(*ast.Ident)
			taken = taken || ok && ident.Name == name
		}
		if !taken {
			e.taken[decl] = append(e.taken[decl], name)
			return name
		}
	}
	panic("unreachable")
}

// variants yields the names, and then the last with a number, without end.
func variants(names ...string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for i := 0; ; i++ {
			name := names[min(i, len(names)-1)]
			if i >= len(names) {
				name += strconv.Itoa(i - len(names) + 2)
			}
			if !yield(name) {
				return
			}
		}
	}
}

// result returns the edited file. What gofmt would change in the rest of it is left as it was saved.
func (e *editor) result() ([]byte, error) {
	edited, err := e.formatted(e.edits)
	if err != nil {
		return nil, err
	}
	unedited, err := e.formatted(nil)
	if err != nil {
		return nil, err
	}
	changes := udiff.Lines(string(unedited), string(edited))
	for _, undo := range udiff.Lines(string(unedited), string(e.Content)) {
		// Sorting moves imports, and half of a move cannot be undone.
		if undo.Start >= endOfImports(unedited) && !slices.ContainsFunc(changes, func(c udiff.Edit) bool { return c.Start <= undo.End && undo.Start <= c.End }) {
			changes = append(changes, undo)
		}
	}
	return udiff.ApplyBytes(unedited, changes)
}

func endOfImports(content []byte) int {
	syntax, err := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly)
	if err != nil || syntax.Decls == nil {
		return 0
	}
	return int(syntax.Decls[len(syntax.Decls)-1].End() - syntax.FileStart)
}

// grouped puts an empty line between the standard library's imports and the others, if they are all in one group.
func (e *editor) grouped(content []byte) []byte {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "", content, parser.ImportsOnly)
	if err != nil {
		return content
	}
	isStandard := func(spec *ast.ImportSpec) bool {
		root, _, _ := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/")
		return !strings.Contains(root, ".") && !strings.HasPrefix(e.pkg.Module+"/", root+"/")
	}
	var groups [2][]byte // the standard library's lines, and the others
	for i, spec := range syntax.Imports {
		at := fset.Position(spec.Pos())
		// Several groups, or comments between the lines, are an order that somebody has chosen.
		if at.Line != fset.Position(syntax.Imports[0].Pos()).Line+i || !edit.StartsLine(content, at.Offset) {
			return content
		}
		line := content[at.Offset-at.Column+1 : edit.LineEnd(content, at.Offset)+1]
		if isStandard(spec) {
			groups[0] = append(groups[0], line...)
		} else {
			groups[1] = append(groups[1], line...)
		}
	}
	if groups[0] == nil || groups[1] == nil {
		return content
	}
	first := fset.Position(syntax.Imports[0].Pos())
	start := first.Offset - first.Column + 1
	return slices.Concat(content[:start], groups[0], []byte("\n"), groups[1], content[start+len(groups[0])+len(groups[1]):])
}

// formatted returns the file after some edits, with the imports that it then needs.
func (e *editor) formatted(edits []edit.Edit) ([]byte, error) {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, e.Path, edit.Apply(e.Content, edits), parser.ParseComments)
	if err != nil {
		return nil, err
	}
	used := make(map[string]bool)
	for n := range ast.Preorder(syntax) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil { // one file's scopes are enough to tell a variable from a package
				used[name.Name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.imports)) {
		if importPath := e.imports[name]; used[name] && name == path.Base(importPath) {
			astutil.AddImport(fset, syntax, importPath)
		} else if used[name] {
			astutil.AddNamedImport(fset, syntax, name, importPath)
		}
	}
	for _, imported := range e.imported() {
		if !used[imported.Name()] && !astutil.DeleteImport(fset, syntax, imported.Imported().Path()) {
			astutil.DeleteNamedImport(fset, syntax, imported.Name(), imported.Imported().Path())
		}
	}
	var out bytes.Buffer
	if err := format.Node(&out, fset, syntax); err != nil {
		return nil, err
	}
	content := out.Bytes()
	if plain, err := format.Source(e.Content); err == nil && bytes.Equal(plain, e.grouped(plain)) { // the file keeps to that custom
		content = e.grouped(content)
	}
	if bytes.Contains(e.Content, []byte("\r\n")) {
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
	}
	return content, nil
}

// flush puts the edited and the new files in the overlay.
func (p *program) flush(overlay Overlay) error {
	maps.Copy(overlay, p.added)
	for _, e := range p.editors {
		if e.edits == nil {
			continue
		}
		content, err := e.result()
		if err != nil {
			return fmt.Errorf("cannot edit %s: %w; this is a fault in resilgen, so please report it", e.Path, err)
		}
		overlay[e.Path] = content
	}
	return nil
}

// moved returns where a line of the program is once the overlay has been applied.
func (p *program) moved(pos token.Position, overlay Overlay) token.Position {
	for f := range p.editors {
		if f.Path != pos.Filename || overlay[f.Path] == nil {
			continue
		}
		for _, made := range udiff.Bytes(f.Content, overlay[f.Path]) {
			if made.End <= pos.Offset {
				pos.Line += strings.Count(made.New, "\n") - bytes.Count(f.Content[made.Start:made.End], []byte("\n"))
			}
		}
	}
	return pos
}
