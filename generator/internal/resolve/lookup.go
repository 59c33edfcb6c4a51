package resolve

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
)

// homeOf returns the package and file in which a was written, in the variant
// whose types the client sees.
func (c *clientResolver) homeOf(a *scan.Annotation) home {
	homes := c.homes[a.File]
	for _, h := range homes {
		if pkg, _ := c.program.Import(c.Package, h.pkg.Path); pkg == h.pkg.Types {
			return h
		}
	}
	if len(homes) > 0 {
		return homes[0]
	}
	return home{c.Package, c.File} // a file that this build leaves out
}

// lookup finds the package-level object that text starts with, and returns the
// names after it. Extra are more names to suggest. It reports a failure itself.
func (c *clientResolver) lookup(a *scan.Annotation, text string, extra ...string) (obj types.Object, ref scan.Reference) {
	ref, ok := scan.ParseReference(text)
	if !ok {
		c.findings.Errorf(a.Pos, `write Name, pkg.Name or "import/path".Name`, "%s is not a Go identifier", text)
		return nil, ref
	}
	at := c.homeOf(a)
	scopes, names := c.scopes(a, at, ref, extra)
	if scopes == nil {
		return nil, ref
	}
	known := slices.Clone(extra)
	for _, pkg := range scopes {
		visible := func(name string) bool { return pkg == at.pkg.Types || token.IsExported(name) }
		obj = pkg.Scope().Lookup(names[0])
		if obj != nil && visible(names[0]) {
			ref.Names = names[1:]
			return c.reachable(a, obj), ref
		}
		known = append(known, slices.DeleteFunc(slices.Clone(pkg.Scope().Names()), func(name string) bool { return !visible(name) })...)
	}
	where := "this package"
	if scopes[0] != at.pkg.Types {
		where = "package " + scopes[0].Name()
	}
	c.findings.Problem(a.Pos, directive.Unknown(fmt.Sprintf("%s is not declared in %s", names[0], where), names[0], known, "declare it, or qualify it with its package"))
	return nil, ref
}

// scopes returns the packages in which to look for a reference, and its names without the qualifier.
func (c *clientResolver) scopes(a *scan.Annotation, at home, ref scan.Reference, extra []string) ([]*types.Package, []string) {
	local := []*types.Package{at.pkg.Types}
	var imported []string
	for _, spec := range at.file.Syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		pkg, err := c.program.Import(at.pkg, path)
		switch {
		case err != nil:
		case spec.Name != nil && spec.Name.Name == ".":
			local = append(local, pkg)
		case spec.Name != nil && spec.Name.Name != "_":
			imported = append(imported, spec.Name.Name)
		default:
			imported = append(imported, pkg.Name())
		}
	}
	path, names := ref.Path, ref.Names
	if path == "" {
		if len(names) == 1 || slices.ContainsFunc(local, func(pkg *types.Package) bool { return pkg.Scope().Lookup(names[0]) != nil }) {
			return local, names
		}
		paths := c.program.Qualifier(at.pkg, at.file, names[0])
		if described := c.libraryPaths(names[0]); len(described) == 1 && !slices.Contains(imported, names[0]) {
			paths = described
		}
		if len(paths) > 1 {
			paths = c.declaring(a, at, paths, names)
			if paths == nil {
				return nil, nil
			}
		}
		if len(paths) == 0 {
			known := slices.Concat(extra, imported, []string{"resil"}, at.pkg.Types.Scope().Names())
			c.findings.Problem(a.Pos, directive.Unknown(fmt.Sprintf("%s in %s is not a known name or package", names[0], strings.Join(names, ".")),
				names[0], known, `write it with its package's path: "import/path".`+names[1]))
			return nil, nil
		}
		path, names = paths[0], names[1:]
	}
	pkg, err := c.program.Import(at.pkg, path)
	if err != nil {
		c.findings.Errorf(a.Pos, "check the path, and go get its module", "cannot load %s: %v", path, err)
		return nil, nil
	}
	return []*types.Package{pkg}, names
}

// declaring returns the only one of some packages of one name that declares names[1]. Otherwise it reports that, and returns nil.
func (c *clientResolver) declaring(a *scan.Annotation, at home, paths, names []string) []string {
	var found, written []string
	for _, path := range paths {
		if pkg, err := c.program.Import(at.pkg, path); err == nil && pkg.Scope().Lookup(names[1]) != nil {
			found, written = append(found, path), append(written, fmt.Sprintf("%q.%s", path, strings.Join(names[1:], ".")))
		}
	}
	switch len(found) {
	case 0:
		c.findings.Errorf(a.Pos, `correct the name, or write "import/path".`+names[1], "%s is not declared in %s", names[1], directive.OneOf(paths))
	case 1:
		return found
	default:
		c.findings.Errorf(a.Pos, "write "+directive.OneOf(written), "%s is ambiguous: it could be %s", names[0], directive.OneOf(found))
	}
	return nil
}

// reachable returns obj if the generated file can refer to it.
func (c *clientResolver) reachable(a *scan.Annotation, obj types.Object) types.Object {
	owner := obj.Pkg()
	switch {
	case !spell.CanName(c.Package.Types, obj):
		c.findings.Errorf(a.Pos, "export it from a package that can be imported there", "package %s, where %s is generated, cannot refer to %s.%s",
			c.Package.Name, c.Interface.Name(), owner.Name(), obj.Name())
	case owner != c.Package.Types && c.program.DependsOn(owner.Path(), c.Package):
		c.findings.Errorf(a.Pos, "move it to this package or one beneath it, or take it as Type.Method of an interface",
			"referring to %s.%s would make an import cycle", owner.Name(), obj.Name())
	default:
		return obj
	}
	return nil
}

// show returns a type for a message.
func (c *clientResolver) show(t types.Type) string {
	return (&spell.Speller{Package: c.Package.Types}).Type(t)
}
