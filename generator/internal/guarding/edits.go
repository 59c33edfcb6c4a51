package guarding

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// editor holds the changes to one file.
type editor struct {
	edits    []edit.Edit
	imports  map[string]string // the paths to add, by name
	replaced map[*ast.Ident]bool
	wrapped  map[ast.Expr]bool // the transports that are given to a guard
}

// guard edits one place.
func (j *job) guard(s *site) {
	f := s.file
	home := j.qualifier(f, j.home.path, s.Node.Pos())
	guard := home + "." + s.dependency.Variable
	if j.guardBelow(s, guard) {
		return
	}
	transport := func(e ast.Expr) {
		j.wrap(f, e, guard+".Transport(", ")")
		f.wrapped = with(f.wrapped, e, true)
	}
	unset := "Transport: " + guard + ".Transport(nil)"
	switch node := s.Node.(type) {
	case *ast.SelectorExpr:
		j.replace(f, node, guard+".DefaultClient()")
	case *ast.AssignStmt:
		transport(node.Rhs[0])
	case *ast.ValueSpec:
		j.wrap(f, node.Type, "= ", "{"+unset+"}")
	case *ast.CompositeLit:
		if value := connection.TransportOf(node); value != nil {
			transport(value)
		} else {
			j.addField(f, node, unset)
		}
	case *ast.CallExpr:
		j.guardCall(s, node, home, guard, unset)
	}
}

func (j *job) guardCall(s *site, call *ast.CallExpr, home, guard, unset string) {
	f := s.file
	switch s.Form {
	case connection.Function:
		j.replace(f, call.Fun.(*ast.SelectorExpr).X, guard)
	case connection.Shorthand:
		j.replace(f, call.Fun.(*ast.SelectorExpr).X, guard+".DefaultClient()")
	case connection.Result:
		j.wrap(f, call, guard+"."+s.Via+"(", ")")
	case connection.Configured:
		j.guardReceiver(f, call.Fun.(*ast.SelectorExpr).X, guard+"."+s.Via)
	case connection.Constructor:
		j.wrap(f, call.Fun, j.qualifier(f, connection.PathOf(s.Kind), call.Pos())+".Guarded("+guard+", ", ")")
	case connection.Helped:
		helper := home + "." + connection.HelperName(s.Via, s.dependency.Variable)
		if s.Via != library.Ent {
			j.wrap(f, call, helper+"(", ")")
			return
		}
		client := types.ExprString(call.Fun.(*ast.SelectorExpr).X)
		j.splice(f, call.Fun.Pos(), call.Fun.End(), helper+"("+client+".NewClient, "+client+".Driver)")
	case connection.New:
		before, after := "&", "{"+unset+"}"
		if _, selected := s.Path[len(s.Path)-1].(*ast.SelectorExpr); selected {
			before, after = "("+before, after+")"
		}
		j.splice(f, call.Pos(), call.Args[0].Pos(), before)
		j.splice(f, call.Args[0].End(), call.End(), after)
	default:
	}
}

// guardReceiver passes a configuration, or what a pointer to one points at, through a guard's method.
func (j *job) guardReceiver(f *file, receiver ast.Expr, method string) {
	switch _, isPointer := f.TypesInfo.TypeOf(receiver).Underlying().(*types.Pointer); {
	case isPointer:
		j.wrap(f, receiver, method+"(*", ")")
	case is[*ast.ParenExpr](receiver):
		j.splice(f, receiver.Pos(), receiver.Pos(), method)
	default:
		j.wrap(f, receiver, method+"(", ")")
	}
}

// whyNotEditable returns what in a place's syntax keeps [job.guard] from it, or "".
func whyNotEditable(s *site) string {
	call, isCall := s.Node.(*ast.CallExpr)
	needsQualifier := s.Form == connection.Function || s.Form == connection.Shorthand || s.Via == library.Ent
	spec, isSpec := s.Node.(*ast.ValueSpec)
	switch {
	case s.Form == connection.Unreachable:
		return s.Via
	case s.file.generated:
		return "the file is generated"
	case isCall && needsQualifier && !is[*ast.SelectorExpr](call.Fun):
		return "the function is not called by its package's name"
	case s.Form == connection.Configured && !hasPlainReceiver(s.file.TypesInfo, call):
		return "the method is not called on the configuration itself"
	case isSpec && len(spec.Names) > 1:
		return "several clients are declared together"
	}
	return ""
}

// hasPlainReceiver reports whether a method is called on a value of its own type, and not on one that embeds that.
func hasPlainReceiver(info *types.Info, call *ast.CallExpr) bool {
	selector, _ := call.Fun.(*ast.SelectorExpr)
	method := info.Selections[selector]
	return method != nil && method.Kind() == types.MethodVal && len(method.Index()) == 1
}

func is[T ast.Node](n ast.Node) bool {
	_, ok := n.(T)
	return ok
}

// addField adds a field to a literal. In one of several lines it is set apart, so that gofmt moves no other line.
func (j *job) addField(f *file, literal *ast.CompositeLit, field string) {
	if len(literal.Elts) == 0 {
		j.splice(f, literal.Lbrace+1, literal.Lbrace+1, field)
		return
	}
	first := literal.Elts[0].Pos()
	if at := j.offset(f, first); edit.StartsLine(f.content, at) {
		// It goes on the line after the brace, above any comment on the first field.
		f.edits = append(f.edits, edit.Below(f.content, j.offset(f, literal.Lbrace), "\t"+field+","))
		return
	}
	j.splice(f, first, first, field+", ")
}

func (j *job) wrap(f *file, e ast.Expr, before, after string) {
	j.splice(f, e.Pos(), e.Pos(), before)
	j.splice(f, e.End(), e.End(), after)
}

// replace also notes the package names that go, so that their imports can.
func (j *job) replace(f *file, e ast.Expr, text string) {
	for n := range ast.Preorder(e) {
		if name, ok := n.(*ast.Ident); ok {
			f.replaced = with(f.replaced, name, true)
		}
	}
	j.splice(f, e.Pos(), e.End(), text)
}

func (j *job) splice(f *file, from, to token.Pos, text string) {
	f.edits = append(f.edits, edit.Edit{Start: j.offset(f, from), End: j.offset(f, to), Text: text})
}

func (j *job) offset(f *file, pos token.Pos) int {
	at := j.fset.PositionFor(pos, f.cgo)
	if !f.cgo {
		return at.Offset
	}
	lines := bytes.SplitAfterN(f.content, []byte("\n"), at.Line)
	return len(f.content) - len(lines[len(lines)-1]) + at.Column - 1
}

// qualifier returns a name by which code at pos can refer to a package, which is imported if it has to be.
func (j *job) qualifier(f *file, importPath string, pos token.Pos) string {
	name := path.Base(importPath)
	if importPath == j.home.path {
		name = j.home.name
	}
	scope := f.TypesInfo.Scopes[f.syntax]
	if inner := scope.Innermost(pos); inner != nil {
		scope = inner
	}
	for ; ; name += "pkg" {
		_, meaning := scope.LookupParent(name, pos)
		imported, isImport := meaning.(*types.PkgName)
		if isImport && imported.Imported().Path() == importPath {
			return name
		}
		if meaning == nil {
			f.imports = with(f.imports, name, importPath)
			return name
		}
	}
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = make(map[K]V)
	}
	m[key] = value
	return m
}

// result returns the file's new content. It is formatted if it was before.
func (j *job) result(f *file) []byte {
	content := edit.Apply(f.content, append(f.edits, j.dropImports(f)...))
	content = edit.Apply(content, edit.Imports(content, f.imports))
	if before, err := format.Source(f.content); err != nil || !bytes.Equal(before, f.content) {
		return content
	}
	formatted, err := format.Source(content)
	if err != nil {
		return content // the compiler says what is wrong with it
	}
	return formatted
}

// dropImports removes the imports whose every use has been replaced.
func (j *job) dropImports(f *file) (edits []edit.Edit) {
	var gone, used []string
	for n := range ast.Preorder(f.syntax) {
		name, _ := n.(*ast.Ident)
		imported, ok := f.TypesInfo.Uses[name].(*types.PkgName)
		if ok && f.replaced[name] {
			gone = append(gone, strconv.Quote(imported.Imported().Path()))
		} else if ok {
			used = append(used, strconv.Quote(imported.Imported().Path()))
		}
	}
	for _, decl := range f.syntax.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			continue
		}
		for _, spec := range group.Specs {
			if quoted := spec.(*ast.ImportSpec).Path.Value; !slices.Contains(gone, quoted) || slices.Contains(used, quoted) {
				continue
			}
			var whole ast.Node = spec
			if !group.Lparen.IsValid() {
				whole = group
			}
			edits = append(edits, removal(f.content, j.offset(f, whole.Pos()), j.offset(f, whole.End())))
		}
	}
	return edits
}

// removal takes the line as well, if nothing else is on it.
func removal(content []byte, start, end int) edit.Edit {
	if edit.StartsLine(content, start) && end == edit.LineEnd(content, end) {
		start = len(bytes.TrimRight(content[:start], " \t"))
		end += bytes.IndexByte(content[end:], '\n') + 1
	}
	return edit.Edit{Start: start, End: end}
}
