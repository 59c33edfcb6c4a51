package keeps

import (
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// Sources gives the bodies of one module's functions without compiling it, or
// anything that it imports. It is not safe for concurrent use.
type Sources struct {
	fset      *token.FileSet
	path, dir string // of the module
	external  func(path string) *types.Package
	packages  map[string]*types.Package // nil while one is being checked
	bodies    map[*types.Func]*Body
}

// NewSources reads the module at dir as it is needed. External returns the types
// of a package outside it, or nil, and what depends on those is then unknown.
func NewSources(fset *token.FileSet, path, dir string, external func(path string) *types.Package) *Sources {
	return &Sources{fset, path, dir, external, make(map[string]*types.Package), make(map[*types.Func]*Body)}
}

// Body returns the body of a function that [Sources.Method] has returned or led to, or nil.
func (s *Sources) Body(fn *types.Func) *Body { return s.bodies[fn] }

// Method returns a method of the named type, or nil.
func (s *Sources) Method(importPath, typeName, method string) *types.Func {
	pkg, err := s.Import(importPath)
	if err != nil || pkg.Scope().Lookup(typeName) == nil {
		return nil
	}
	return gotype.Method(pkg.Scope().Lookup(typeName).Type(), pkg, method)
}

var errUnknown = errors.New("the package's types are not at hand")

// Import is for the type checker.
func (s *Sources) Import(path string) (*types.Package, error) {
	pkg, known := s.packages[path]
	if !known {
		s.packages[path] = nil
		if inner, inside := strings.CutPrefix(path+"/", s.path+"/"); inside {
			pkg = s.check(path, filepath.Join(s.dir, inner))
		}
		if pkg == nil {
			pkg = s.external(path)
		}
		s.packages[path] = pkg
	}
	if pkg == nil {
		return nil, errUnknown
	}
	return pkg, nil
}

// check passes over whatever does not parse or compile, as much will not without the other modules.
func (s *Sources) check(path, dir string) *types.Package {
	listed, _ := build.ImportDir(dir, 0)
	var files []*ast.File
	for _, name := range append(listed.GoFiles, listed.CgoFiles...) {
		file, err := parser.ParseFile(s.fset, filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err == nil {
			files = append(files, file)
		}
	}
	if files == nil {
		return nil
	}
	info := &types.Info{
		Types: make(map[ast.Expr]types.TypeAndValue), Defs: make(map[*ast.Ident]types.Object), Uses: make(map[*ast.Ident]types.Object),
	}
	config := types.Config{Importer: s, FakeImportC: true, Error: func(error) {}}
	pkg, _ := config.Check(path, s.fset, files, info)
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn, ok := info.Defs[decl.Name].(*types.Func); ok {
					s.bodies[fn] = &Body{decl, info}
				}
			}
		}
	}
	return pkg
}
