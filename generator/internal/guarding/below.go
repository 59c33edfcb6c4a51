package guarding

import (
	"bytes"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/edit"
)

// guardBelow guards a new variable in a statement of its own, and reports whether it has. That is
// for a place whose edit would change more than one line, such as both ends of a long literal.
func (j *job) guardBelow(s *site, guard string) bool {
	f := s.file
	declaration, _ := connection.Declaration(s.Path)
	if declaration == nil || !endsLine(f.content, j.offset(f, declaration.End())) {
		return false
	}
	name := declaration.Lhs[0].(*ast.Ident).Name
	if strings.HasPrefix(guard, name+".") { // the variable would hide the package
		return false
	}
	var statement string
	switch node := s.Node.(type) {
	case *ast.CallExpr:
		if s.Form == connection.Result && j.spansLines(node) {
			statement = name + " = " + guard + "." + s.Via + "(" + name + ")"
		}
	case *ast.CompositeLit:
		switch transport := connection.TransportOf(node); {
		case transport != nil && j.spansLines(transport):
			statement = name + ".Transport = " + guard + ".Transport(" + name + ".Transport)"
		case transport == nil && j.wouldRealign(f, node):
			statement = name + ".Transport = " + guard + ".Transport(nil)"
		}
	}
	if statement != "" {
		f.edits = append(f.edits, edit.Below(f.content, j.offset(f, declaration.End()), statement))
	}
	return statement != ""
}

// endsLine reports whether at most a comment follows on the line.
func endsLine(content []byte, offset int) bool {
	rest := bytes.TrimSpace(content[offset:edit.LineEnd(content, offset)])
	return len(rest) == 0 || bytes.HasPrefix(rest, []byte("//"))
}

// wouldRealign reports whether gofmt would move the values of a literal's fields to fit a new field Transport.
func (j *job) wouldRealign(f *file, literal *ast.CompositeLit) bool {
	isWider := func(element ast.Expr) bool {
		return len(types.ExprString(element.(*ast.KeyValueExpr).Key)) >= len("Transport")
	}
	return len(literal.Elts) > 0 && edit.StartsLine(f.content, j.offset(f, literal.Elts[0].Pos())) && !slices.ContainsFunc(literal.Elts, isWider)
}

func (j *job) spansLines(n ast.Node) bool {
	return j.fset.Position(n.Pos()).Line != j.fset.Position(n.End()).Line
}
