package drill

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/output"
)

//go:embed probe
var probeSource embed.FS

const (
	// probeName is the probe's directory in the user's module. One copy serves a whole workspace, since it is not internal.
	probeName = "resilgenprobe"
	// ownProbePath is how the probe's packages import each other here.
	ownProbePath = "github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// instrument returns the source with a layer at each connection and beneath each wrapper, and with a wrapper and a layer wherever a
// bare value becomes a client's interface. No edit adds a line, so the positions in a stack trace are those of the user's files.
func instrument(ctx context.Context, scope *Scope, clients []*model.Client) (*source, error) {
	command, err := load.NewCommand(ctx, scope.Config)
	if err != nil {
		return nil, err
	}
	defer command.Close()
	s := &source{Scope: scope, fset: token.NewFileSet(), clients: clients, files: make(map[string]*sourceFile), overlay: make(map[string][]byte)}
	const mode = packages.NeedName | packages.NeedModule | packages.NeedFiles | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := command.Packages(mode, s.fset, scope.Dirs)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(loaded, func(pkg *packages.Package) bool { return pkg.Module != nil })
	if i < 0 {
		return nil, fmt.Errorf("%s is in no module", scope.Dirs[0])
	}
	s.probePath, s.probeDir = loaded[i].Module.Path+"/"+probeName, filepath.Join(loaded[i].Module.Dir, probeName)
	for _, pkg := range loaded {
		for _, syntax := range pkg.Syntax {
			// The syntax of a file that cgo has translated is that of another.
			path := s.fset.File(syntax.FileStart).Name()
			if s.files[path] != nil || !slices.Contains(pkg.GoFiles, path) || strings.HasSuffix(pkg.ID, ".test") {
				continue
			}
			f := &sourceFile{path, syntax, pkg, ast.IsGenerated(syntax)}
			s.files[path], s.files[strings.TrimSuffix(pkg.PkgPath, "_test")+"/"+filepath.Base(path)] = f, f
			if err := s.rewrite(f); err != nil {
				return nil, err
			}
		}
	}
	if err := s.addProbe(); err != nil {
		return nil, err
	}
	return s, s.addLayers()
}

// addProbe lays the probe over the module, and has each package's tests start it. A package of the probe is built only if something imports it.
func (s *source) addProbe() error {
	err := fs.WalkDir(probeSource, "probe", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || path.Base(name) == "wrapper.go" && len(s.clients) == 0 {
			return err
		}
		content, err := probeSource.ReadFile(name)
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "probe/"), ".")
		// The constraint gives the file that version of the language, whatever the module's is.
		s.overlay[filepath.Join(s.probeDir, stem+probe.Suffix+".go")] = append([]byte("//go:build go1.24\n\n"), bytes.ReplaceAll(content, []byte(ownProbePath), []byte(s.probePath))...)
		return err
	})
	files := make(map[string]bool)
	for name, f := range s.files {
		if !f.generated {
			files[name] = f.isTest()
		}
	}
	s.overlay[filepath.Join(s.probeDir, "start"+probe.Suffix+".go")] = fmt.Appendf(nil, startProbe, files)
	for _, t := range s.Tested {
		s.overlay[filepath.Join(t.Dir, "zz"+probe.Suffix+"_test.go")] = s.startFile(t)
	}
	return err
}

// startProbe also has the tests run one at a time, so that each call is known
// to be one test's. It sets the default, because Ginkgo rejects the flag.
const startProbe = `package probe

import (
	"flag"
	"testing"
)

func init() {
	Start(%#v)
	testing.Init()
	_ = flag.Lookup("test.parallel").Value.Set("1")
}
`

func (s *source) addLayers() error {
	byFile := make(map[*load.File][]*model.Client)
	for _, client := range s.clients {
		byFile[client.File] = append(byFile[client.File], client)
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

// rewriter collects the insertions into one file.
type rewriter struct {
	*source
	*sourceFile
	edits    []edit.Edit
	imported []string
}

func (s *source) rewrite(f *sourceFile) error {
	r := &rewriter{source: s, sourceFile: f}
	if _, isOutput := output.SourceOf(f.path); isOutput {
		r.rewriteWrappers()
	} else {
		r.rewriteSites()
		r.rewriteConnections()
		r.rewriteRecovers()
	}
	if r.edits == nil {
		return nil
	}
	content, err := os.ReadFile(f.path)
	// Under -trimpath, a stack trace would name the copy of a file if the temporary directory is inside its package.
	s.overlay[f.path] = fmt.Appendf(nil, "//line %s:1:1\n%s", f.path, bytes.TrimPrefix(edit.Apply(content, r.edits), []byte("\ufeff")))
	return err
}

func (r *rewriter) insert(pos token.Pos, text string) {
	offset := r.fset.PositionFor(pos, false).Offset
	r.edits = append(r.edits, edit.Edit{Start: offset, End: offset, Text: text})
}

// qualify returns how the file refers to a function of a package, which it imports if need be.
func (r *rewriter) qualify(importPath, name string) string {
	if importPath == r.pkg.PkgPath {
		return name
	}
	if !slices.Contains(r.imported, importPath) {
		r.insert(r.syntax.Name.End(), fmt.Sprintf("; import resilgen%d %q", len(r.imported), importPath))
		r.imported = append(r.imported, importPath)
	}
	return fmt.Sprint("resilgen", slices.Index(r.imported, importPath), ".", name)
}

// pass has the value of an expression go through a function.
func (r *rewriter) pass(expr ast.Node, importPath, name string) {
	r.insert(expr.Pos(), r.qualify(importPath, name)+"(")
	r.insert(expr.End(), ")")
}

// rewriteRecovers shows the probe each panic that the code under test recovers.
func (r *rewriter) rewriteRecovers() {
	ast.PreorderStack(r.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if ok && typeutil.Callee(r.pkg.TypesInfo, call) == types.Universe.Lookup("recover") && !isDeferred(stack[len(stack)-1]) {
			r.pass(call, r.probePath, "Recovered")
		}
		return true
	})
}

// isDeferred reports whether a call's parent has it run later, which a function round it would not wait for.
func isDeferred(parent ast.Node) bool {
	switch parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return true
	}
	return false
}
