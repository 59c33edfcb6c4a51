package adopt

import (
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Target is a type as the command line names it.
type Target struct {
	Package string // a directory, an import path or a package's name
	Type    string
}

// ParseTarget reads "Store", "./store.Store", "*s3.Client" or "net/http.RoundTripper".
func ParseTarget(text string) (Target, error) {
	target := Target{Package: ".", Type: strings.TrimPrefix(text, "*")}
	if i := strings.LastIndex(target.Type, "."); i >= 0 {
		if pkg := strings.Trim(target.Type[:i], `"`); pkg != "" {
			target.Package = pkg
		}
		target.Type = target.Type[i+1:]
	}
	if !token.IsIdentifier(target.Type) || strings.Contains(target.Package, "...") {
		return target, fmt.Errorf("%q does not name a type: write <package>.<Type>, like ./store.Store or net/http.RoundTripper", text)
	}
	return target, nil
}

// locate returns the import path of the package. A bare name is looked for near at hand first.
func (t Target) locate(finder load.Finder, module load.Module, dir string) (string, error) {
	if t.Package == module.Module.Path && t.mayBeIn(module.Dir) {
		return t.Package, nil // a module's path may be one word, which need not be its package's name
	}
	if !token.IsIdentifier(t.Package) {
		// Looking for a package that no module has can make the go command ask for a tidy go.mod.
		if found, _ := finder.List(false, t.Package); len(found) == 1 {
			return found[0].ImportPath, nil
		}
		return "", fmt.Errorf("cannot find package %s: if it is in another module, run go get %[1]s", t.Package)
	}
	aliased, imported := importsOf(dir, t.Package)
	for i, search := range []func() ([]load.Listed, error){
		func() ([]load.Listed, error) { return finder.List(false, aliased...) },
		func() ([]load.Listed, error) { return finder.List(false, append(imported, dir)...) },
		func() ([]load.Listed, error) { return finder.List(false, filepath.Join(module.Dir, "..."), "std") },
		func() ([]load.Listed, error) { return finder.List(true, dir) },
		func() ([]load.Listed, error) { return finder.Required(module, t.Package) },
	} {
		found, err := search()
		if err != nil {
			return "", err
		}
		var choices []string
		for _, pkg := range found {
			reachable := strings.HasPrefix(pkg.ImportPath, module.Module.Path) || load.CanImport(module.Module.Path, pkg.ImportPath)
			// What an alias names is taken even without the type, so that a misspelling is answered for that package.
			if isAlias := i == 0; isAlias && len(found) == 1 || (isAlias || pkg.Name == t.Package) && reachable && t.mayBeIn(pkg.Dir) {
				choices = append(choices, pkg.ImportPath+"."+t.Type)
			}
		}
		if len(choices) == 1 {
			return strings.TrimSuffix(choices[0], "."+t.Type), nil
		}
		if len(choices) > 1 {
			return "", fmt.Errorf("%s is ambiguous: write %s", t.Package, directive.OneOf(choices))
		}
	}
	return "", fmt.Errorf("no package named %s in this module or its requirements has a type %s: check the name, or go get its module and write the full import path", t.Package, t.Type)
}

// importsOf returns what the files in dir import under an alias, and what they import under its own name.
func importsOf(dir, alias string) (aliased, plain []string) {
	for _, path := range goFiles(dir) {
		file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly) // the load reports what does not parse
		if file == nil {
			continue
		}
		for _, spec := range file.Imports {
			switch path, _ := strconv.Unquote(spec.Path.Value); {
			case !load.IsImportPath(path):
			case spec.Name == nil:
				plain = append(plain, path)
			case spec.Name.Name == alias:
				aliased = append(aliased, path)
			}
		}
	}
	return aliased, plain
}

// mayBeIn passes over a package that has the right name and nothing like the
// type, such as the user's own package redis.
func (t Target) mayBeIn(dir string) bool {
	declaration := regexp.MustCompile(`(?m)^(type[ \t]+|\t)` + regexp.QuoteMeta(t.Type) + `[ \t\[]`)
	return slices.ContainsFunc(goFiles(dir), func(path string) bool {
		content, err := os.ReadFile(path)
		return err == nil && declaration.Match(content)
	})
}

func goFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a directory that cannot be read is reported by the load
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

var notIdentifier = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// placeholder gives a directory without Go files a package to load, named after it.
func placeholder(dir string) map[string][]byte {
	if goFiles(dir) != nil {
		return nil
	}
	name := notIdentifier.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "")
	if !token.IsIdentifier(name) || name == "main" {
		name = "clients"
	}
	return map[string][]byte{filepath.Join(dir, "resilgen_placeholder.go"): []byte("package " + name + "\n")}
}
