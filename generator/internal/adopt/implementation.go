package adopt

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// implementedWith returns the libraries that the type's hand-written
// implementations in this module import. It goes by syntax, so that it need not
// compile the module: an implementation is a type that declares every guarded method.
func (a *adoption) implementedWith() (found []*library.Library) {
	if a.isForeign() || a.isGeneratedClient() {
		return nil
	}
	wanted := a.guardedSignatures()
	for _, pkg := range a.ownPackages() {
		for name, t := range typesIn(pkg.Dir, wanted) {
			implements := pkg.ImportPath == a.object.Pkg().Path() && name == a.object.Name()
			if types.IsInterface(a.object.Type()) {
				implements = len(t.methods) == len(wanted)
			}
			if implements {
				found = append(found, t.libraries...)
			}
		}
	}
	return found
}

// isGeneratedClient recognises an interface that a server of the module may implement too.
func (a *adoption) isGeneratedClient() bool {
	return slices.ContainsFunc(a.methods, func(m method) bool { return m.libraries != nil && a.program.GeneratorImports(nil, m.fn) != nil })
}

func (a *adoption) guardedSignatures() map[string]*types.Signature {
	signatures := make(map[string]*types.Signature)
	for _, m := range a.methods {
		if m.guarded {
			signatures[m.fn.Name()] = m.fn.Signature()
		}
	}
	return signatures
}

func (b *batch) ownPackages() []load.Listed {
	listed, _ := b.finder.List(false, b.module.Module.Path+"/...") // without them init knows less, which is no error
	return listed
}

// candidate is a type that has some of the wanted methods.
type candidate struct {
	methods   map[string]bool
	libraries []*library.Library // of the files that declare it or them
}

func typesIn(dir string, wanted map[string]*types.Signature) map[string]*candidate {
	candidates := make(map[string]*candidate)
	note := func(name string, file *ast.File) *candidate {
		if candidates[name] == nil {
			candidates[name] = &candidate{methods: make(map[string]bool)}
		}
		candidates[name].libraries = append(candidates[name].libraries, librariesIn(file)...)
		return candidates[name]
	}
	for _, file := range parseIfMentioned(dir, wanted) {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if sig := wanted[decl.Name.Name]; sig != nil && decl.Recv.NumFields() == 1 &&
					looksLike(decl.Type.Params, sig.Params()) && looksLike(decl.Type.Results, sig.Results()) {
					name, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*"), "[")
					note(name, file).methods[decl.Name.Name] = true
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.TypeSpec); ok {
						note(spec.Name.Name, file)
					}
				}
			}
		}
	}
	return candidates
}

var qualifiers = regexp.MustCompile(`\w+\.`)

// looksLike compares the names of the types that are written as a bare name or a pointer to one.
func looksLike(written *ast.FieldList, wanted *types.Tuple) bool {
	if written.NumFields() != wanted.Len() || written == nil {
		return written.NumFields() == wanted.Len()
	}
	i := 0
	for _, field := range written.List {
		name := strings.TrimPrefix(qualifiers.ReplaceAllString(types.ExprString(field.Type), ""), "*")
		if declared := gotype.Name(wanted.At(i).Type()); declared != nil && token.IsIdentifier(name) && name != declared.Name() {
			return false
		}
		i += max(1, len(field.Names))
	}
	return true
}

// parseIfMentioned returns the hand-written files of a directory, if one of them may declare a wanted method.
func parseIfMentioned(dir string, wanted map[string]*types.Signature) (files []*ast.File) {
	var contents [][]byte
	mentioned := false
	for _, path := range goFiles(dir) {
		content, _ := os.ReadFile(path) // a file that cannot be read declares nothing
		contents = append(contents, content)
		for name := range wanted {
			mentioned = mentioned || bytes.Contains(content, []byte(") "+name+"("))
		}
	}
	if !mentioned {
		return nil
	}
	for _, content := range contents {
		file, err := parser.ParseFile(token.NewFileSet(), "", content, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil && !ast.IsGenerated(file) {
			files = append(files, file)
		}
	}
	return files
}

func librariesIn(file *ast.File) (found []*library.Library) {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if l := library.Declaring(path); l != nil {
			found = append(found, l)
		}
	}
	return found
}
