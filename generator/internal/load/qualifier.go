package load

import (
	"path"
	"strings"

	"golang.org/x/tools/go/packages"
)

// adapters are the runtime packages whose names a directive may use without an import.
var adapters = []string{"resil", "resilconnect", "resilgrpc", "resilhttp", "resilredis", "resilsql"}

// searchQualifier looks among the standard packages and pkg's dependencies for
// a name that the file does not import.
func (l *loader) searchQualifier(pkg *Package, f *File, name string) error {
	if _, searched := pkg.qualifiers[name]; searched || l.Qualifier(pkg, f, name) != nil {
		return nil
	}
	if pkg.qualifiers == nil {
		pkg.qualifiers = make(map[string][]string)
	}
	pkg.qualifiers[name] = nil
	if _, local := pkg.Dir.Declared(pkg.Name)[name]; local {
		return nil
	}
	if l.std == nil {
		out, err := l.goTool.run("list", "-find", "std")
		if err != nil {
			return err
		}
		l.std = strings.Fields(string(out))
	}
	found := make(map[string]bool)
	for _, std := range l.std {
		if path.Base(strings.TrimSuffix(std, "/v2")) == name && CanImport(pkg.Path, std) {
			found[std] = true
		}
	}
	packages.Visit(l.imported(pkg), nil, func(dependency *packages.Package) {
		if dependency.Name == name && CanImport(pkg.Path, dependency.PkgPath) {
			found[dependency.PkgPath] = true
		}
	})
	pkg.qualifiers[name] = sortedKeys(found)
	return nil
}

// CanImport applies the go command's rules for internal and vendored packages.
func CanImport(from, to string) bool {
	if strings.HasPrefix(to, "vendor/") {
		return false
	}
	i := strings.LastIndex("/"+to+"/", "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix(strings.TrimSuffix(from, "_test")+"/", to[:i])
}
