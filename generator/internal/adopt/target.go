package adopt

import (
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// locate finds the package. A bare name is looked for near at hand first.
func (t Target) locate(finder load.Finder, module load.Module) (load.Listed, error) {
	if !token.IsIdentifier(t.Package) {
		found, err := finder.List(false, t.Package)
		if err != nil {
			return load.Listed{}, err
		}
		if len(found) == 1 {
			return found[0], nil
		}
		return load.Listed{}, fmt.Errorf("cannot find package %s: if it is in another module, run go get %[1]s", t.Package)
	}
	var required []string
	for _, r := range module.Require {
		required = append(required, r.Path+"/...")
	}
	for _, search := range []struct {
		deps     bool
		patterns []string
	}{
		{false, []string{"."}},
		{false, []string{module.Module.Path + "/...", "std"}},
		{true, []string{"."}},
		{false, required},
	} {
		found, err := finder.List(search.deps, search.patterns...)
		if err != nil {
			return load.Listed{}, err
		}
		found = slices.DeleteFunc(found, func(pkg load.Listed) bool {
			return pkg.Name != t.Package || !t.mayBeIn(pkg.Dir) ||
				!strings.HasPrefix(pkg.ImportPath, module.Module.Path) && !load.CanImport(module.Module.Path, pkg.ImportPath)
		})
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			var choices []string
			for _, pkg := range found {
				choices = append(choices, pkg.ImportPath+"."+t.Type)
			}
			return load.Listed{}, fmt.Errorf("%s is ambiguous: write %s", t.Package, directive.OneOf(choices))
		}
	}
	return load.Listed{}, fmt.Errorf("no package named %s in this module or its requirements has a type %s: check the name, or go get its module and write the full import path", t.Package, t.Type)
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
