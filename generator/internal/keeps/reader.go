package keeps

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// A Reader looks into the methods whose bodies a program has not loaded. It is not safe for concurrent use.
type Reader struct {
	program *load.Program
	modules map[string]*Module
}

// Module is the source of one module.
type Module struct {
	*Sources
	*Finder
}

// NewReader returns a reader that reads nothing until it is asked.
func NewReader(program *load.Program) *Reader { return &Reader{program, make(map[string]*Module)} }

// ModuleOf returns the module that a package of the program is in. It returns nil for the
// standard library, and for a library whose description knows better than its source shows.
func (r *Reader) ModuleOf(importPath string) *Module {
	path, dir := r.program.ModuleOf(importPath)
	if path == "" || library.Declaring(importPath) != nil {
		return nil
	}
	return r.Module(path, dir)
}

// Module returns the module at dir.
func (r *Reader) Module(path, dir string) *Module {
	if r.modules[dir] == nil {
		sources := NewSources(r.program.Fset, path, dir, func(path string) *types.Package {
			pkg, _ := r.program.Import(nil, path) // what the program has not loaded stays unknown
			return pkg
		})
		r.modules[dir] = &Module{sources, NewFinder(sources.Body)}
	}
	return r.modules[dir]
}
