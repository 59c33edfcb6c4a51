package scan

import (
	"go/ast"
	"go/token"

	"github.com/resilgen/resilgen/generator/annotation"
)

// Acceptance is an unguarded directive, or an accept directive.
type Acceptance struct {
	Pos token.Position
	// Line is that of the code that it is about: its own if it trails some, or else the one below its comment.
	Line int
	// Kinds are the findings that an accept directive names.
	Kinds []string
}

// acceptance reads a directive that is about a line of code, and reports whether it is one.
func (s *scanner) acceptance(group *ast.CommentGroup, comment *ast.Comment, text string) bool {
	parsed, problems := annotation.Parse(text)
	if parsed.Name != annotation.Unguarded && parsed.Name != annotation.Accept {
		return false
	}
	a := &Acceptance{Pos: s.fset.Position(comment.Pos()), Line: s.line(group.End()) + 1}
	for _, problem := range problems {
		s.file.Strays.Problem(a.Pos, problem)
	}
	ast.Inspect(s.file.Syntax, func(node ast.Node) bool {
		if _, isComment := node.(*ast.CommentGroup); isComment || node == nil || node.Pos() >= comment.Pos() {
			return false
		}
		if s.line(node.Pos()) == a.Pos.Line || node.End() <= comment.Pos() && s.line(node.End()) == a.Pos.Line {
			a.Line = a.Pos.Line
		}
		return comment.Pos() < node.End()
	})
	if parsed.Name == annotation.Accept {
		a.Kinds, s.file.Drilled = parsed.Value.List, append(s.file.Drilled, a)
	} else {
		s.file.Acceptances = append(s.file.Acceptances, a)
	}
	return true
}
