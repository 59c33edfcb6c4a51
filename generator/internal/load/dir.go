package load

import (
	"errors"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	goscanner "go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/parallel"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Dir is a directory of Go files.
type Dir struct {
	Path string
	// Files are the hand-written files, those that this build leaves out included.
	Files []*File
	// Outputs holds the content of the generated files, and of empty ones with such a name.
	Outputs map[string][]byte

	parsed     bool
	cgoSupport []*ast.File // the declarations that cgo adds
}

// File is a hand-written Go file. Only Path, Content, Test and Built are set
// until its directory turns out to matter.
type File struct {
	*scan.File
	Path       string
	Content    []byte
	Test       bool
	Built      bool            // it is part of this build
	Constraint constraint.Expr // nil if it is part of every build

	parsed            bool
	mentionsDirective bool // or has a client of a profile
	syntaxError       *goscanner.Error
}

// HasClients reports whether a file of this build has an interface that gets a wrapper.
func (d *Dir) HasClients() bool {
	return d.parsed && slices.ContainsFunc(d.Files, func(f *File) bool {
		return f.Built && slices.ContainsFunc(f.Types, func(t *scan.Type) bool { return t.Profile() == nil })
	})
}

// File returns the hand-written file at path, or nil.
func (d *Dir) File(path string) *File {
	if i := slices.IndexFunc(d.Files, func(f *File) bool { return f.Path == path }); i >= 0 {
		return d.Files[i]
	}
	return nil
}

// Declared returns the package-level names of the named package, in all its
// files, so that what is generated does not depend on the build.
func (d *Dir) Declared(pkg string) map[string]token.Pos {
	names := make(map[string]token.Pos)
	for _, f := range d.Files {
		if f.Syntax.Name.Name != pkg {
			continue
		}
		for _, decl := range f.Syntax.Decls {
			for _, name := range declaredBy(decl) {
				names[name.Name] = name.Pos()
			}
		}
	}
	return names
}

func declaredBy(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			names = append(names, decl.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}

// Imports returns the paths that the file imports.
func (f *File) Imports() []string {
	var paths []string
	for _, spec := range f.Syntax.Imports {
		paths = append(paths, importPath(spec))
	}
	return paths
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has reported a bad one
	return path
}

// fileCache reads and parses each file once.
type fileCache struct {
	fset     *token.FileSet
	overlay  map[string][]byte
	dirs     map[string]*Dir
	findings *diag.List // where it reports what it cannot read
}

// dir reads a directory, once.
func (c *fileCache) dir(path string) *Dir {
	c.readDirs(path)
	return c.dirs[path]
}

// readDirs reads directories, each once, in parallel.
func (c *fileCache) readDirs(paths ...string) {
	var unread []*Dir
	for _, path := range paths {
		if c.dirs[path] == nil {
			c.dirs[path] = &Dir{Path: path, Outputs: make(map[string][]byte)}
			unread = append(unread, c.dirs[path])
		}
	}
	findings := make([]diag.List, len(unread))
	parallel.Each(unread, func(i int, d *Dir) { findings[i] = c.read(d) })
	*c.findings = append(*c.findings, slices.Concat(findings...)...)
}

func (c *fileCache) read(d *Dir) (findings diag.List) {
	files, err := c.goFiles(d.Path)
	if err != nil {
		findings.Errorf(token.Position{}, "", "%v", err)
	}
	for _, file := range sortedKeys(files) {
		content, overlaid := c.overlay[file]
		_, named := output.SourceOf(file)
		if !overlaid {
			content, err = os.ReadFile(file)
			if named && errors.Is(err, fs.ErrNotExist) {
				continue // an orphan that another run has just deleted
			} else if err != nil {
				findings.Errorf(token.Position{Filename: file}, "make it readable, or remove it", "%v", err)
				continue
			}
		}
		if named && output.IsReplaceable(content) {
			d.Outputs[file] = content
			continue
		}
		d.Files = append(d.Files, &File{
			Path: file, Content: content, Test: strings.HasSuffix(file, "_test.go"), mentionsDirective: scan.MayHaveDirectives(content),
		})
	}
	return findings
}

// HasSyntaxError reports whether the file at path does not parse.
func (c *fileCache) HasSyntaxError(path string) bool {
	if d := c.dirs[filepath.Dir(path)]; d != nil {
		f := d.File(path)
		return f != nil && f.Built && f.syntaxError != nil
	}
	return false
}

// parse parses the files of the directories.
func (c *fileCache) parse(dirs ...*Dir) {
	var files []*File
	for _, d := range dirs {
		d.parsed, files = true, append(files, d.Files...)
	}
	c.parseFiles(files)
}

// parseFiles parses files, each once, in parallel.
func (c *fileCache) parseFiles(files []*File) {
	var unparsed []*File
	for _, f := range files {
		if !f.parsed {
			f.parsed, unparsed = true, append(unparsed, f)
		}
	}
	parallel.Each(unparsed, func(_ int, f *File) {
		f.parse(c.fset, f.Path, f.Content)
		f.Constraint = output.Constraint(f.Path, f.Syntax)
	})
}

func (f *File) parse(fset *token.FileSet, path string, content []byte) {
	syntax, err := parser.ParseFile(fset, path, content, parser.ParseComments|parser.SkipObjectResolution)
	if list, ok := errors.AsType[goscanner.ErrorList](err); ok {
		f.syntaxError = list[0]
	}
	f.File = &scan.File{Syntax: syntax}
	if f.mentionsDirective {
		f.File = scan.Scan(fset, syntax)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
