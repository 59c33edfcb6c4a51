package drill

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/model"
)

var (
	// What mocks say, and what people write, when a test fails over the number of calls.
	complainsOfCalls = regexp.MustCompile(`(?im)^(?:\s+\S+\.go:\d+: |\s+Error: |\s+Messages: |panic: |\s*(?:assert: )?mock: ).*\b(calls?|called|times|hits|attempts|requests|expectations?)\b`)
	// A mock that meets such a call ends its goroutine, which others may then wait for in vain.
	mockGaveUp = regexp.MustCompile(`Unexpected call to|mock: `)
)

// onlyCounts reports whether the implementation of m is a stand-in that shows no more of a repeated call than that it was made.
// That is a mock, or a fake whose method counts or lists its calls where no other method of the interface looks.
func (s *source) onlyCounts(m *model.Method, implementation string) bool {
	methods, inTest := s.methodsOf(implementation)
	if methods["EXPECT"] != nil {
		return true
	}
	method := methods[m.Name]
	if method == nil {
		return false
	}
	tallies, accumulates, isMock := tallied(method)
	if isMock {
		return true
	}
	if !inTest || accumulates || tallies == nil {
		return false
	}
	for _, other := range m.Client.Methods {
		if body := methods[other.Name]; body != nil && reads(body, tallies) {
			return false
		}
	}
	return true
}

// methodsOf returns the bodies of a type's own methods, and whether they are in test files or generated ones.
func (s *source) methodsOf(typeName string) (methods map[string]*ast.BlockStmt, standIn bool) {
	methods = make(map[string]*ast.BlockStmt)
	for _, f := range s.files {
		for _, decl := range f.syntax.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && f.receiver(decl) == typeName {
				methods[decl.Name.Name], standIn = decl.Body, standIn || standInFile.MatchString(f.path) || ast.IsGenerated(f.syntax)
			}
		}
	}
	return methods, standIn
}

var standInFile = regexp.MustCompile(`(?i)_test\.go$|(mock|fake|stub)s?[^/]*(/[^/]*)?$`)

// tallied returns the names of what a body adds one to or appends to, and whether it adds other amounts to anything.
func tallied(body *ast.BlockStmt) (names []string, accumulates, isMock bool) {
	for n := range ast.Preorder(body) {
		if call, ok := n.(*ast.CallExpr); ok && lastName(call.Fun) == "Called" {
			isMock = true
		}
		if target, amount := update(n); target != nil && amount == nil {
			names = append(names, lastName(target))
		} else if target != nil {
			accumulates = true
		}
	}
	return names, accumulates, isMock
}

// update returns what a node adds to, or nil. The amount is nil for a constant or an append.
func update(n ast.Node) (target, amount ast.Expr) {
	switch n := n.(type) {
	case *ast.IncDecStmt:
		target = n.X
	case *ast.AssignStmt:
		if call, ok := n.Rhs[0].(*ast.CallExpr); ok && lastName(call.Fun) == "append" && types.ExprString(call.Args[0]) == types.ExprString(n.Lhs[0]) {
			target = n.Lhs[0]
		} else if n.Tok == token.ADD_ASSIGN || n.Tok == token.SUB_ASSIGN {
			target, amount = n.Lhs[0], n.Rhs[0]
		}
	case *ast.ExprStmt:
		if call, ok := n.X.(*ast.CallExpr); ok && lastName(call.Fun) == "Add" && len(call.Args) == 1 {
			if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
				target, amount = selector.X, call.Args[0]
			}
		}
	}
	if _, isConstant := amount.(*ast.BasicLit); isConstant {
		amount = nil
	}
	return target, amount
}

// reads reports whether a body mentions one of the names other than to add to it.
func reads(body *ast.BlockStmt, names []string) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		if target, _ := update(n); target != nil && slices.Contains(names, lastName(target)) {
			return false
		}
		name, ok := n.(*ast.Ident)
		found = found || ok && slices.Contains(names, name.Name)
		return true
	})
	return found
}

// lastName returns "calls" for calls, f.calls and f.calls[key].
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return lastName(e.X)
	case *ast.StarExpr:
		return lastName(e.X)
	}
	return ""
}
