package drill

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

//go:embed probe/*.go
var probeSource embed.FS

// probeDir is where the probe lies in the user's module. One copy serves a whole workspace, since it is not internal.
const probeDir = "resilgenprobe"

// Scope is the packages of a drill.
type Scope struct {
	// Tested are the matched packages that have tests.
	Tested []Tested
	// Dirs are the directories of those, and of the user's packages that their tests link.
	Dirs []string

	imports map[string][]string // of the user's packages, with all beneath them
}

// Tested is a package with tests.
type Tested struct {
	Path, Dir string
	links     []string
}

// NewScope lists the packages that match config's patterns.
func NewScope(ctx context.Context, config load.Config) (*Scope, error) {
	command, err := load.NewCommand(ctx, config)
	if err != nil {
		return nil, err
	}
	defer command.Close()
	const own = `{{if and .Module .Module.Main}}{{.ImportPath}}{{"\t"}}{{.Dir}}{{"\t"}}{{join .Deps "\t"}}{{end}}`
	out, err := command.Run("list", append([]string{"-e", "-deps", "-test", "-f", own, "--"}, config.Patterns...)...)
	if err != nil {
		return nil, err
	}
	s := &Scope{imports: make(map[string][]string)}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		// In a workspace the runtime may be a main module too.
		if len(fields) < 3 || fields[1] == "" || strings.HasPrefix(fields[0], load.RuntimeRoot) {
			continue
		}
		var deps []string
		for _, dep := range fields[2:] {
			path, _, _ := strings.Cut(dep, " ") // a variant that is compiled for a test says so after its path
			deps = append(deps, path)
		}
		if path, isTest := strings.CutSuffix(fields[0], ".test"); isTest {
			s.Tested = append(s.Tested, Tested{path, fields[1], deps})
		}
		if s.imports[fields[0]] = deps; !slices.Contains(s.Dirs, fields[1]) {
			s.Dirs = append(s.Dirs, fields[1])
		}
	}
	if s.Dirs == nil {
		return nil, fmt.Errorf("%s matches no package of this module", strings.Join(config.Patterns, " "))
	}
	return s, nil
}

// source is the user's code with its tests, as the compiler sees it.
type source struct {
	*Scope
	fset    *token.FileSet
	clients []*model.Client
	// files has each file once, by its absolute path and by the one that -trimpath gives it.
	files   map[string]*sourceFile
	overlay map[string][]byte

	building sync.Mutex
	programs map[*packages.Package]*ssa.Program
}

type sourceFile struct {
	path   string
	syntax *ast.File
	pkg    *packages.Package
}

// isTest reports whether f holds tests, or helpers of theirs.
func (f *sourceFile) isTest() bool {
	return strings.HasSuffix(f.path, "_test.go") || slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"testing"` })
}

// instrument returns the source with a layer beneath each wrapper, and both wherever a bare value becomes a
// client's interface. No edit adds a line, so the positions in a stack trace are those of the user's files.
func instrument(ctx context.Context, config load.Config, scope *Scope, clients []*model.Client) (*source, error) {
	command, err := load.NewCommand(ctx, config)
	if err != nil {
		return nil, err
	}
	defer command.Close()
	s := &source{Scope: scope, fset: token.NewFileSet(), clients: clients, files: make(map[string]*sourceFile), overlay: make(map[string][]byte)}
	s.programs = make(map[*packages.Package]*ssa.Program)
	loaded, err := command.Packages(packages.NeedName|packages.NeedFiles|packages.NeedSyntax|packages.NeedTypes|packages.NeedTypesInfo, s.fset, scope.Dirs)
	if err != nil {
		return nil, err
	}
	for _, pkg := range loaded {
		for _, syntax := range pkg.Syntax {
			// The syntax of a file that cgo has translated is that of another.
			if path := s.fset.File(syntax.FileStart).Name(); s.files[path] == nil && slices.Contains(pkg.GoFiles, path) && !strings.HasSuffix(pkg.ID, ".test") {
				f := &sourceFile{path, syntax, pkg}
				s.files[path], s.files[strings.TrimSuffix(pkg.PkgPath, "_test")+"/"+filepath.Base(path)] = f, f
				if err := s.rewrite(f); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := s.addLayers(); err != nil {
		return nil, err
	}
	// Under -trimpath, a stack trace would name the copy of a file if the temporary directory is inside its package.
	for path, content := range s.overlay {
		s.overlay[path] = fmt.Appendf(nil, "//line %s:1:1\n%s", path, bytes.TrimPrefix(content, []byte("\ufeff")))
	}
	return s, nil
}

func (s *source) probePath() string { return s.clients[0].Package.Module + "/" + probeDir }

func (s *source) addLayers() error {
	byFile := make(map[*load.File][]*model.Client)
	for _, client := range s.clients {
		byFile[client.File] = append(byFile[client.File], client)
	}
	entries, err := probeSource.ReadDir("probe")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(s.clients[0].Package.ModuleDir, probeDir, strings.TrimSuffix(entry.Name(), ".go")+probe.Suffix+".go")
		if s.overlay[path], err = probeSource.ReadFile("probe/" + entry.Name()); err != nil {
			return err
		}
	}
	for file, clients := range byFile {
		content, err := s.layerFile(clients)
		if err != nil {
			return fmt.Errorf("cannot drill the clients of %s: %w", file.Path, err)
		}
		name := strings.TrimSuffix(filepath.Base(file.Path), ".go") + probe.Suffix
		if file.Test {
			name += "_test"
		}
		s.overlay[filepath.Join(filepath.Dir(file.Path), name+".go")] = content
	}
	return nil
}

func (s *source) rewrite(f *sourceFile) error {
	var edits []edit.Edit
	insert := func(pos token.Pos, text string) {
		offset := s.fset.PositionFor(pos, false).Offset
		edits = append(edits, edit.Edit{Start: offset, End: offset, Text: text})
	}
	importProbe := sync.OnceFunc(func() { insert(f.syntax.Name.End(), fmt.Sprintf("; import resilgenProbe %q", s.probePath())) })
	if _, isOutput := output.SourceOf(f.path); isOutput {
		s.rewriteWrappers(f, insert, importProbe)
	} else {
		s.rewriteSites(f, insert, importProbe)
	}
	if edits == nil {
		return nil
	}
	content, err := os.ReadFile(f.path)
	s.overlay[f.path] = edit.Apply(content, edits)
	return err
}

// rewriteWrappers has each constructor in a generated file add a layer, and lets the probe shorten the pauses between retries.
func (s *source) rewriteWrappers(f *sourceFile, insert func(token.Pos, string), importProbe func()) {
	for _, client := range s.clients {
		if f.pkg.PkgPath != client.Package.Path {
			continue
		}
		names := scan.GeneratedNames(client.Interface.Name())
		for _, decl := range f.syntax.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			switch {
			case !ok:
			case decl.Name.Name == names.Constructor:
				insert(decl.Body.Lbrace+1, fmt.Sprintf(" %s = %s%s(%[1]s);", decl.Type.Params.List[1].Names[0].Name, layerFunc, client.Interface.Name()))
			case f.receiver(decl) == client.Package.Path+"."+names.Policies:
				for n := range ast.Preorder(decl.Body) {
					if call, ok := n.(*ast.CallExpr); ok && lastName(call.Fun) == "Method" && len(call.Args) == 2 {
						importProbe()
						insert(call.Args[1].Pos(), fmt.Sprintf("resilgenProbe.Hurry(%q+%s, ", clientKey(client)+".", types.ExprString(call.Args[0])))
						insert(call.Args[1].End(), ")")
					}
				}
			}
		}
	}
}

// receiver returns the type that decl is a method of, as import/path.Name, or "".
func (f *sourceFile) receiver(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() > 0 {
		if name := outbound.TypeName(f.pkg.TypesInfo.TypeOf(decl.Recv.List[0].Type)); name != nil {
			return name.Pkg().Path() + "." + name.Name()
		}
	}
	return ""
}

func (s *source) rewriteSites(f *sourceFile, insert func(token.Pos, string), importProbe func()) {
	var imported []string
	wrap := func(by string, expr ast.Expr, to types.Type) {
		client := s.clientFor(f, to)
		if client == nil || by == assertedFunc && client.TypeParams.Len() > 0 { // its type arguments cannot be inferred
			return
		}
		name := by + client.Interface.Name()
		if path := client.Package.Path; path != f.pkg.PkgPath {
			if !slices.Contains(imported, path) {
				insert(f.syntax.Name.End(), fmt.Sprintf("; import resilgen%d %q", len(imported), path))
				imported = append(imported, path)
			}
			name = fmt.Sprint("resilgen", slices.Index(imported, path), ".", name)
		}
		insert(expr.Pos(), name+"(")
		insert(expr.End(), ")")
	}
	for _, site := range conversion.Find(f.pkg.TypesInfo, f.syntax) {
		if site.Results == 1 {
			wrap(wrapFunc, site.Expr, site.To)
		}
	}
	ast.PreorderStack(f.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if assertion, ok := n.(*ast.TypeAssertExpr); ok {
			// A mock that returns another mock takes it out of an empty interface.
			if assertion.Type != nil {
				wrap(assertedFunc, assertion.X, f.pkg.TypesInfo.TypeOf(assertion.Type))
			}
			// An added wrapper must not hide a value's own type, or its optional methods.
			if s.clientFor(f, f.pkg.TypesInfo.TypeOf(assertion.X)) != nil {
				importProbe()
				insert(assertion.X.Pos(), "resilgenProbe.Plain(")
				insert(assertion.X.End(), ")")
			}
		}
		// A generated or foreign client becomes its interface in its own constructor, which cannot import the wrapper.
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return true
		}
		switch stack[len(stack)-1].(type) {
		case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
			return true
		}
		fn, made := typeutil.StaticCallee(f.pkg.TypesInfo, call), f.pkg.TypesInfo.TypeOf(call)
		if name := outbound.TypeName(made); fn != nil && name != nil && fn.Pkg() == name.Pkg() &&
			!slices.ContainsFunc(s.clients, func(c *model.Client) bool { return sameType(c.Interface, name) }) {
			wrap(wrapFunc, call, made)
		}
		return true
	})
}

// clientFor returns the client whose wrapper can stand where a value becomes an interface in f, or nil.
func (s *source) clientFor(f *sourceFile, to types.Type) *model.Client {
	name := outbound.TypeName(to)
	if name == nil || !types.IsInterface(to) {
		return nil
	}
	var embedding *model.Client
	for _, client := range s.clients {
		if !s.canImport(f, client) {
			continue
		}
		if sameType(client.Interface, name) {
			return client
		}
		declared := client.Interface.Type().Underlying().(*types.Interface)
		embeds := slices.ContainsFunc(slices.Collect(declared.EmbeddedTypes()), func(t types.Type) bool { return sameType(outbound.TypeName(t), name) })
		if embeds && embedding == nil && declared.NumMethods() == to.Underlying().(*types.Interface).NumMethods() {
			embedding = client
		}
	}
	return embedding
}

// sameType goes by names, because the model and the tests were type-checked apart.
func sameType(a, b *types.TypeName) bool {
	return a != nil && a.Name() == b.Name() && a.Pkg().Path() == b.Pkg().Path()
}

func (s *source) canImport(f *sourceFile, client *model.Client) bool {
	home := client.Package
	switch {
	case client.File.Test:
		return strings.HasSuffix(f.path, "_test.go") && filepath.Dir(f.path) == home.Dir.Path && (f.pkg.PkgPath == home.Path || f.pkg.PkgPath == home.Path+"_test")
	case f.pkg.PkgPath == home.Path:
		return true
	}
	return home.Name != "main" && load.CanImport(f.pkg.PkgPath, home.Path) && !slices.Contains(s.imports[home.Path], f.pkg.PkgPath)
}
