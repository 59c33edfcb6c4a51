package drill

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// source is the user's code with its tests, as the compiler sees it. It answers questions about the single lines
// that a stack trace names. Which code calls which is seen in the runs, so the drill has no use for package flow.
type source struct {
	*Scope
	fset    *token.FileSet
	clients []*model.Client
	// files has each file once, by its absolute path and by the one that -trimpath gives it.
	files   map[string]*sourceFile
	overlay map[string][]byte
	// probePath is the import path of the probe, and probeDir is where it lies.
	probePath, probeDir string
}

type sourceFile struct {
	path      string
	syntax    *ast.File
	pkg       *packages.Package
	generated bool
}

// isTest reports whether f holds tests, or helpers of theirs.
func (f *sourceFile) isTest() bool {
	return strings.HasSuffix(f.path, "_test.go") || slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == `"testing"` || spec.Path.Value == strconv.Quote(ginkgoPath)
	})
}

// position returns the line that a "file:line" of the probe names. It is not valid for anything else.
func (s *source) position(place string) token.Position {
	colon := strings.LastIndex(place, ":")
	file := s.files[place[:max(0, colon)]]
	if file == nil {
		return token.Position{}
	}
	line, _ := strconv.Atoi(place[colon+1:]) // the probe has printed it
	return token.Position{Filename: file.path, Line: line}
}

// hasAt reports whether a node that starts on a line meets a condition.
func (s *source) hasAt(pos token.Position, holds func(*types.Info, ast.Node) bool) bool {
	file := s.files[pos.Filename]
	for n := range ast.Preorder(file.syntax) {
		if s.fset.Position(n.Pos()).Line == pos.Line && holds(file.pkg.TypesInfo, n) {
			return true
		}
	}
	return false
}

// declarationOf returns where the top-level function of a test is.
func (s *source) declarationOf(dir, test string) token.Position {
	name, _, _ := strings.Cut(test, "/")
	for _, f := range s.files {
		if object := f.pkg.Types.Scope().Lookup(name); object != nil && filepath.Dir(f.path) == dir {
			return s.fset.Position(object.Pos())
		}
	}
	return token.Position{Filename: dir}
}

// hasMethodsInTests reports whether a file of tests declares a method of the type with this import/path.Name.
func (s *source) hasMethodsInTests(typeName string) bool {
	for _, f := range s.files {
		for _, decl := range f.syntax.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && f.isTest() && f.receiver(decl) == typeName {
				return true
			}
		}
	}
	return false
}

// receiver returns the type that decl is a method of, as import/path.Name, or "".
func (f *sourceFile) receiver(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() > 0 {
		if name := gotype.Name(f.pkg.TypesInfo.TypeOf(decl.Recv.List[0].Type)); name != nil {
			return name.Pkg().Path() + "." + name.Name()
		}
	}
	return ""
}

// accepts reports whether an accept directive for a finding's kind is on its line, or on the function round that.
func (s *source) accepts(f Finding) bool {
	file := s.files[f.Pos.Filename]
	if file == nil {
		return false
	}
	lines := []int{f.Pos.Line}
	for _, decl := range file.syntax.Decls {
		first, last := s.fset.Position(decl.Pos()).Line, s.fset.Position(decl.End()).Line
		if _, isFunc := decl.(*ast.FuncDecl); isFunc && first <= f.Pos.Line && f.Pos.Line <= last {
			lines = append(lines, first)
		}
	}
	return slices.ContainsFunc(scan.Scan(s.fset, file.syntax).Drilled, func(a *scan.Acceptance) bool {
		return slices.Contains(lines, a.Line) && slices.Contains(a.Kinds, string(f.Kind))
	})
}
