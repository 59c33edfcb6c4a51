package load

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/output"
)

// CompileErrors returns the first error of each matched package that does not compile, apart from its tests.
func (p *Program) CompileErrors() (findings diag.List) {
	for _, pkg := range p.Packages {
		if !pkg.Root || pkg.ForTest {
			continue
		}
		if i := slices.IndexFunc(pkg.Files, func(f *File) bool { return f.syntaxError != nil }); i >= 0 {
			findings.Errorf(pkg.Files[i].syntaxError.Pos, "fix the file so that it parses", "syntax error: %s", pkg.Files[i].syntaxError.Msg)
			continue
		}
		for _, err := range pkg.TypeErrors {
			// A constructor's stub takes its options as any, so it cannot be given a slice of them, or be assigned.
			if !err.Soft && !strings.Contains(err.Msg, "ewResilient") {
				findings.Errorf(p.Fset.Position(err.Pos), "make go build pass first", "%s", err.Msg)
				break
			}
		}
	}
	return findings
}

// MentionedElsewhere reports whether a file of pkg's module, outside the matched directories and the tests, imports pkg and has name in it.
func (p *Program) MentionedElsewhere(pkg *Package, name string) bool {
	if pkg.Name == "main" || p.CoversModule(pkg) {
		return false
	}
	imported := []byte(strconv.Quote(pkg.Path))
	return slices.ContainsFunc(p.unmatchedFiles(pkg.ModuleDir), func(content []byte) bool {
		return bytes.Contains(content, imported) && bytes.Contains(content, []byte(name))
	})
}

// unmatchedFiles reads the files beneath root that could construct a wrapper and are not in a matched directory, once.
func (p *Program) unmatchedFiles(root string) [][]byte {
	if contents, ok := p.unmatched[root]; ok {
		return contents
	}
	var contents [][]byte
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		_, isOutput := output.SourceOf(path)
		switch name := filepath.Base(path); {
		case entry != nil && entry.IsDir() && path != root && (name == "vendor" || name == "testdata" || name[0] == '.' || name[0] == '_'):
			return filepath.SkipDir
		case filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !isOutput && !slices.Contains(p.Dirs, p.dirs[filepath.Dir(path)]):
			if content, err := os.ReadFile(path); err == nil && bytes.Contains(content, []byte("NewResilient")) {
				contents = append(contents, content)
			}
		}
		return nil // what cannot be read is not in the build either
	})
	p.unmatched[root] = contents
	return contents
}
