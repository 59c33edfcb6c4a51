package drill

import (
	"go/types"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/resilgen/resilgen/generator/internal/shape"
)

// locate returns the user's file, or nil, and the line that a "file:line" of the probe names.
func (s *source) locate(place string) (*sourceFile, int) {
	colon := strings.LastIndex(place, ":")
	line, _ := strconv.Atoi(place[colon+1:]) // the probe has printed it
	return s.files[place[:max(0, colon)]], line
}

// onlyTests reports whether a stack starts in a test's file, and has none of the code under test.
func (s *source) onlyTests(callers []string) bool {
	for i, place := range callers {
		file, _ := s.locate(place)
		if isTest := file != nil && file.isTest(); !isTest && (i == 0 || file != nil) {
			return false
		}
	}
	return true
}

// isBlind reports whether the code on a stack is sure to do the same whichever error its innermost call returns.
// It is if each function only compares the error, wraps it or returns it, until it is dropped or reaches a test.
func (s *source) isBlind(callers []string) bool {
	for i, place := range callers {
		if s.onlyTests(callers[i:]) {
			return true
		}
		file, line := s.locate(place)
		if file == nil {
			return false
		}
		calls, flow := s.callsAt(file, line), errorFlow{seen: make(map[ssa.Value]bool)}
		for _, call := range calls {
			flow.follow(call)
		}
		if calls == nil || flow.read || !flow.returned {
			return calls != nil && !flow.read
		}
	}
	return false
}

// errorFlow is what one function does with an error.
type errorFlow struct {
	seen     map[ssa.Value]bool
	returned bool
	read     bool // or it goes where it cannot be followed
}

// follow takes a value that is the error, or holds it.
func (f *errorFlow) follow(v ssa.Value) {
	if f.seen[v] {
		return
	}
	f.seen[v] = true
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ssa.BinOp: // an injected error is new, and equals no other
		case *ssa.Return:
			f.returned = true
			f.read = f.read || !shape.IsError(v.Type()) // the caller's other results are not followed
		case *ssa.Extract:
			if shape.IsError(use.Type()) {
				f.follow(use)
			}
		case *ssa.Phi, *ssa.UnOp, *ssa.ChangeInterface, *ssa.IndexAddr, *ssa.Slice:
			f.follow(use.(ssa.Value))
		case *ssa.Store: // in a variable, or among variadic arguments
			target := use.Addr
			if element, ok := target.(*ssa.IndexAddr); ok {
				target = element.X
			}
			if local, ok := target.(*ssa.Alloc); ok {
				f.follow(local)
			} else {
				f.read = true
			}
		case *ssa.Call:
			if callee := use.Call.StaticCallee(); callee != nil && callee.String() == "fmt.Errorf" {
				f.follow(use)
			} else {
				f.read = true
			}
		default:
			f.read = true
		}
	}
}

// callsAt returns the calls on a line that return an error.
func (s *source) callsAt(file *sourceFile, line int) (calls []*ssa.Call) {
	var search func(*ssa.Function)
	search = func(fn *ssa.Function) {
		for _, block := range fn.Blocks {
			for _, instruction := range block.Instrs {
				if call, ok := instruction.(*ssa.Call); ok && s.fset.Position(call.Pos()).Line == line && shape.ReturnsError(call.Call.Signature()) {
					calls = append(calls, call)
				}
			}
		}
		for _, inner := range fn.AnonFuncs {
			search(inner)
		}
	}
	if decl := s.funcAt(file, line); decl != nil {
		if fn := s.programOf(file).FuncValue(file.pkg.TypesInfo.Defs[decl.Name].(*types.Func)); fn != nil {
			search(fn)
		}
	}
	return calls
}

// programOf returns the package of a file in SSA form. It is built when it is first needed.
func (s *source) programOf(file *sourceFile) *ssa.Program {
	s.building.Lock()
	defer s.building.Unlock()
	pkg := file.pkg
	if s.programs[pkg] == nil {
		program := ssa.NewProgram(s.fset, 0)
		for _, imported := range pkg.Types.Imports() {
			program.CreatePackage(imported, nil, nil, true)
		}
		program.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, false).Build()
		s.programs[pkg] = program
	}
	return s.programs[pkg]
}
