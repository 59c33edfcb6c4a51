package adopt

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// annotateInPlace adds lines to the file that declares the interface, and changes none.
func (a *adoption) annotateInPlace(pkg *load.Package, file *load.File) error {
	a.Interface, a.Change = a.object.Name(), output.Change{Path: file.Path, Old: file.Content}
	if slices.ContainsFunc(file.Types, func(t *scan.Type) bool { return t.Spec.Name.Name == a.Interface }) {
		return nil
	}
	for fn := range a.object.Type().Underlying().(*types.Interface).Methods() {
		a.methods = append(a.methods, newStarter(fn, pkg.Types))
	}
	if !anyGuarded(a.methods) {
		return fmt.Errorf("%s: %w", a.Interface, errNothingToGuard)
	}

	e := &editor{fset: a.program.Fset, lines: bytes.SplitAfter(file.Content, []byte("\n")), added: make(map[int][]string)}
	decl, spec := findSpec(file.Syntax, a.Interface)
	var start ast.Node = spec
	doc := spec.Doc
	if !decl.Lparen.IsValid() {
		start, doc = decl, decl.Doc
	}
	if !e.startsLine(start) {
		return fmt.Errorf("%s does not start its line, so there is no place for a comment: run gofmt first", a.Interface)
	}
	if line := a.generateLine(pkg.Dir); line != "" {
		var top ast.Node = decl
		if decl.Doc != nil {
			top = decl.Doc
		}
		e.insert(top, nil, line, "")
	}
	elsewhere := slices.DeleteFunc(slices.Clone(a.methods), func(s starter) bool {
		field := fieldOf(spec, s.fn.Name())
		if field == nil || !e.startsLine(field) || s.directive == "" {
			return false
		}
		e.insert(field, field.Doc, "//resil:"+s.directive)
		return true
	})
	e.insert(start, doc, slices.Concat(interfaceDirectives, methodLines(elsewhere))...)
	a.Change.New = e.result()
	return nil
}

func fieldOf(spec *ast.TypeSpec, method string) *ast.Field {
	if literal, ok := spec.Type.(*ast.InterfaceType); ok {
		for _, field := range literal.Methods.List {
			if len(field.Names) > 0 && field.Names[0].Name == method {
				return field
			}
		}
	}
	return nil
}

// editor inserts whole lines, with the indentation and line ending of their neighbours.
type editor struct {
	fset  *token.FileSet
	lines [][]byte
	added map[int][]string // by the index of the line that they go before
}

func (e *editor) indentation(line int) []byte {
	text := e.lines[line]
	return text[:len(text)-len(bytes.TrimLeft(text, " \t"))]
}

func (e *editor) startsLine(node ast.Node) bool {
	at := e.fset.Position(node.Pos())
	return len(e.indentation(at.Line-1)) == at.Column-1
}

// insert adds lines above node. As gofmt would, it parts them from the prose of its doc comment.
func (e *editor) insert(node ast.Node, doc *ast.CommentGroup, lines ...string) {
	if doc != nil && strings.HasPrefix(doc.List[len(doc.List)-1].Text, "// ") {
		lines = append([]string{"//"}, lines...)
	}
	line := e.fset.Position(node.Pos()).Line - 1
	e.added[line] = append(e.added[line], lines...)
}

func (e *editor) result() []byte {
	lines := slices.Clone(e.lines)
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(e.added))) {
		ending := "\n"
		if bytes.HasSuffix(e.lines[at-1], []byte("\r\n")) {
			ending = "\r\n"
		}
		for _, text := range slices.Backward(e.added[at]) {
			if text != "" {
				text = string(e.indentation(at)) + text
			}
			lines = slices.Insert(lines, at, []byte(text+ending))
		}
	}
	return bytes.Join(lines, nil)
}
