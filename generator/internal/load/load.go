// Package load finds packages, reads their files and type-checks them.
//
// It takes a [Config] and gives a [Program]. A fault in the user's source is a finding in that
// program, and an error means that the go command has failed as a whole. An overlay stands in for the
// files on disk, so that an edit can be checked before it is written.
//
// However many packages there are, it lists them once and loads their dependencies' types once. The
// user's own packages are never compiled: they are checked from source with generated files left out,
// so neither old output nor code that needs new output can block a run.
package load

import (
	"context"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// RuntimeRoot is the start of the import paths of the runtime and its adapters.
const RuntimeRoot = "github.com/resilgen/resilgen/runtime/"

// RuntimePath is the import path of the package that all generated code needs.
const RuntimePath = RuntimeRoot + "resil"

// Config says what to load.
type Config struct {
	Dir      string // absolute
	Patterns []string
	Tags     string
	// Built are files that are known to be in the build. Neither go generate nor
	// go vet passes its -tags on, so the tags that these files need are added.
	Built []string
	Env   []string // added to the environment of the go command
	// Bodies asks for the function bodies of all matched packages to be checked too.
	Bodies bool
	// Imports are more packages to load, for [Program.Import].
	Imports []string
	// All asks for every matched package to be checked, even one without directives.
	All bool
	// AllowMissing keeps quiet about patterns that match nothing.
	AllowMissing bool
	// Overlay replaces, adds or, with nil content, removes files, by absolute path.
	Overlay map[string][]byte
}

// Program is the result of a load. Its methods are safe for concurrent use, except for IsProfile and Asserting.
type Program struct {
	Fset *token.FileSet
	Dir  string
	// Dirs are the matched directories.
	Dirs []*Dir
	// Packages are those that were checked from source, dependencies first.
	Packages []*Package
	// Findings are the syntax errors and the patterns that could not be loaded.
	Findings diag.List

	config    Config
	unmatched map[string][][]byte // by module directory

	// Each of these answers one kind of question.
	*graph
	*fileCache
	*errorIndex
	*profileIndex
	*checker
}

// loader fills a program in, and is the only part that runs the go command.
type loader struct {
	*Program
	goTool *goTool
	std    []string // the standard packages, once a directive needs them

	described described
}

func newLoader(config Config, tool *goTool) *loader {
	p := &Program{Fset: token.NewFileSet(), Dir: config.Dir, config: config, unmatched: make(map[string][][]byte), graph: newGraph()}
	p.fileCache = &fileCache{fset: p.Fset, overlay: config.Overlay, dirs: make(map[string]*Dir), findings: &p.Findings}
	p.errorIndex = &errorIndex{p.graph, make(map[*packages.Package][]string)}
	p.profileIndex = &profileIndex{p.graph, p.fileCache, make(map[typeID]bool), make(map[*packages.Package]map[string]candidate)}
	p.checker = &checker{graph: p.graph, fset: p.Fset, bodies: config.Bodies, goVersion: tool.version, exported: make(map[string]*packages.Package)}
	return &loader{Program: p, goTool: tool}
}

// Package is a package that was checked from source. A directory has up to
// three: without tests, with tests, and the external tests.
type Package struct {
	Path, Name string
	Module     string
	ModuleDir  string
	Dir        *Dir
	Main       bool // it is in a module that is being worked on
	Root       bool // it was matched by a pattern
	ForTest    bool
	Files      []*File
	Types      *types.Package
	Info       *types.Info
	TypeErrors []types.Error

	listed     *packages.Package
	qualifiers map[string][]string // the packages that a name could mean, where no import says
	checking   bool
}

// Owns reports whether f's directives are resolved in this package, and not in
// the variant without tests.
func (p *Package) Owns(f *File) bool { return f.Test == p.ForTest }

// Load loads the packages that match the patterns. It returns an error only if
// the go command fails as a whole.
func Load(ctx context.Context, config Config) (*Program, error) {
	tool, err := newGoTool(ctx, config)
	if err != nil {
		return nil, err
	}
	defer tool.close()
	if err := tool.addOverlay(config.Overlay); err != nil {
		return nil, err
	}
	l := newLoader(config, tool)
	l.reportUnreadCgo()
	starts, err := l.survey()
	if err != nil || len(starts)+len(config.Imports) == 0 {
		return l.Program, err
	}
	external, err := l.gather(starts)
	if err != nil {
		return nil, err
	}
	if err := l.loadExports(external); err != nil {
		return nil, err
	}
	if err := l.translateCgo(); err != nil {
		return nil, err
	}
	l.checkAll()
	l.Packages = l.checked
	// These two remember their answers, which they must not do once there are several readers.
	for _, id := range sortedKeys(l.listed) {
		l.fromSource(l.listed[id])
		l.errorPackagesBeneath(l.listed[id])
	}
	if slices.ContainsFunc(l.Dirs, (*Dir).HasClients) {
		l.requireRuntime()
	}
	return l.Program, nil
}
