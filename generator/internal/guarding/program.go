package guarding

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// program is the matched packages of one module, with their tests.
type program struct {
	fset   *token.FileSet
	module load.Module
	files  []*file
	own    map[string]*packages.Package // by path, without tests
	listed map[string]*packages.Package // every dependency too, without types
	// linked holds the packages that some command imports. It is nil if there is no command.
	linked map[string]bool
}

// file is a source file, and the edits that it is getting.
type file struct {
	*packages.Package
	path      string
	content   []byte
	syntax    *ast.File
	test      bool
	generated bool
	cgo       bool // syntax is that of cgo's translation
	editor
}

const (
	listing = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedModule | packages.NeedForTest
	typed   = listing | packages.NeedCompiledGoFiles | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
)

func loadProgram(ctx context.Context, config load.Config, module load.Module) (*program, error) {
	command, err := load.NewCommand(ctx, config)
	if err != nil {
		return nil, err
	}
	defer command.Close()
	p := &program{fset: token.NewFileSet(), module: module, own: make(map[string]*packages.Package), listed: make(map[string]*packages.Package)}
	graph, err := command.Packages(listing|packages.NeedDeps, p.fset, config.Patterns)
	if err != nil {
		return nil, err
	}
	p.noteGraph(slices.DeleteFunc(graph, func(pkg *packages.Package) bool { return pkg.ForTest != "" || isTestMain(pkg) }))
	matched, err := command.Packages(typed, p.fset, config.Patterns)
	if err != nil {
		return nil, err
	}
	for _, pkg := range matched {
		if isTestMain(pkg) || pkg.Module == nil || pkg.Module.Dir != module.Dir {
			continue
		}
		if err := p.add(pkg, config.Overlay); err != nil {
			return nil, err
		}
	}
	if len(p.own) == 0 {
		return nil, fmt.Errorf("%s matches no package of module %s", strings.Join(config.Patterns, " "), module.Module.Path)
	}
	slices.SortFunc(p.files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	return p, nil
}

func isTestMain(pkg *packages.Package) bool {
	return pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test")
}

func (p *program) noteGraph(roots []*packages.Package) {
	packages.Visit(roots, nil, func(pkg *packages.Package) { p.listed[pkg.PkgPath] = pkg })
	commands := slices.DeleteFunc(roots, func(pkg *packages.Package) bool { return pkg.Name != "main" })
	if len(commands) > 0 {
		p.linked = make(map[string]bool)
		packages.Visit(commands, nil, func(pkg *packages.Package) { p.linked[pkg.PkgPath] = true })
	}
}

// add takes in a package's files, or only the tests of a package that is loaded for those.
func (p *program) add(pkg *packages.Package, overlay map[string][]byte) error {
	if pkg.ForTest == "" {
		if len(pkg.TypeErrors) > 0 {
			return fmt.Errorf("make go build pass first: %w", pkg.TypeErrors[0])
		}
		p.own[pkg.PkgPath] = pkg
	}
	for _, syntax := range pkg.Syntax {
		f := &file{Package: pkg, syntax: syntax, path: p.fset.File(syntax.FileStart).Name()}
		if !slices.Contains(pkg.GoFiles, f.path) {
			// Under -trimpath, the translation may be that of another copy of the module, with its directory.
			f.path, f.cgo = filepath.Join(pkg.Dir, filepath.Base(p.fset.Position(syntax.Package).Filename)), true
		}
		f.test = strings.HasSuffix(f.path, "_test.go")
		if !slices.Contains(pkg.GoFiles, f.path) || f.test != (pkg.ForTest != "") {
			continue
		}
		content, err := os.ReadFile(f.path)
		if err != nil {
			return err
		}
		if mended := overlay[f.path]; mended != nil {
			content = mended
		}
		f.content, f.generated = content, load.IsGenerated(content)
		p.files = append(p.files, f)
	}
	return nil
}

// inUse reports whether f is part of what the module runs.
func (p *program) inUse(f *file) bool { return !f.test && (p.linked == nil || p.linked[f.PkgPath]) }

// isForeign reports whether an object belongs to a library, and not to this module or the standard one.
func (p *program) isForeign(object types.Object) bool {
	if object == nil || object.Pkg() == nil {
		return false
	}
	pkg := p.listed[object.Pkg().Path()]
	return pkg != nil && pkg.Module != nil && !pkg.Module.Main && !strings.HasPrefix(pkg.PkgPath, load.RuntimeRoot)
}

// inspect visits every node of the files that keep accepts, with the path that leads to it.
func (p *program) inspect(keep func(*file) bool, visit func(f *file, n ast.Node, path []ast.Node)) {
	for _, f := range p.files {
		if !keep(f) {
			continue
		}
		ast.PreorderStack(f.syntax, nil, func(n ast.Node, path []ast.Node) bool {
			visit(f, n, path)
			return true
		})
	}
}

func every(*file) bool { return true }
