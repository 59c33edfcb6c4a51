package drill

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// To package testing a whole Ginkgo suite is one test, which would be run in full for each fault.
const ginkgoPath = "github.com/onsi/ginkgo/v2"

// focusOn returns the flag that narrows a suite to the specs whose code is on a stack, or "".
func (s *source) focusOn(frames []probe.Frame) (flag string) {
	if len(frames) == 0 {
		return ""
	}
	pos := s.position(frames[len(frames)-1].Place)
	file := s.files[pos.Filename]
	holdsLine := func(arg ast.Expr) bool {
		_, isBody := arg.(*ast.FuncLit)
		return isBody && s.fset.Position(arg.Pos()).Line <= pos.Line && pos.Line <= s.fset.Position(arg.End()).Line
	}
	// The last is the innermost. A spec and a container have a description, and a step that sets them up has none.
	for n := range ast.Preorder(file.syntax) {
		call, ok := n.(*ast.CallExpr)
		if !ok || !slices.ContainsFunc(call.Args, holdsLine) {
			continue
		}
		node := typeutil.Callee(file.pkg.TypesInfo, call)
		if node != nil && node.Pkg() != nil && node.Pkg().Path() == ginkgoPath && types.AssignableTo(file.pkg.TypesInfo.TypeOf(call.Args[0]), types.Typ[types.String]) {
			flag = fmt.Sprintf("-ginkgo.focus-file=%s$:%d", regexp.QuoteMeta(filepath.Base(file.path)), s.fset.Position(call.Lparen).Line)
		}
	}
	return flag
}
