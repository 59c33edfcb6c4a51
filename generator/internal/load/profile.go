package load

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/scan"
)

// An interface that embeds a profile is a client although it has no directive, and the
// profile's package has to be read from source although it may be another module's.
// Both have to be known before types are loaded, so this file goes by syntax.

// profileIndex finds profiles, and the interfaces that embed them.
type profileIndex struct {
	*graph
	*fileCache
	known      map[typeID]bool
	candidates map[*packages.Package]map[string]candidate // by name
}

// candidate is a type that is a profile, or an alias and so perhaps one.
type candidate struct {
	file      *File
	spec      *ast.TypeSpec
	isProfile bool
}

var interfaceBody = regexp.MustCompile(`interface\s*\{\s*[^\s}]`)

// MayDeclareClient reports whether a file that this build leaves out could have output in another.
func (f *File) MayDeclareClient() bool {
	return f.mentionsDirective || slices.ContainsFunc(scan.TypeSpecs(f.Syntax), func(spec *ast.TypeSpec) bool { return scan.Embedded(spec) != nil })
}

// findProfileClients adds the interfaces that embed a profile to the types of their files.
func (x *profileIndex) findProfileClients(listed []*packages.Package) {
	listed = slices.DeleteFunc(listed, func(pkg *packages.Package) bool { return pkg.Module == nil || !pkg.Module.Main || pkg.Dir == "" })
	var dirs []string
	for _, pkg := range listed {
		dirs = append(dirs, pkg.Dir)
	}
	x.readDirs(dirs...)
	candidates := make([][]*File, len(listed))
	for i, pkg := range listed {
		candidates[i] = x.filesOf(pkg, func(f *File) bool { return interfaceBody.Match(f.Content) })
	}
	x.parseFiles(slices.Concat(candidates...))
	for i, files := range candidates {
		for _, f := range files {
			for _, spec := range scan.TypeSpecs(f.Syntax) {
				if x.embedsProfile(listed[i], f, spec) {
					f.mentionsDirective = true
					f.Add(x.fset, spec)
				}
			}
		}
	}
}

func (c *fileCache) filesOf(pkg *packages.Package, wanted func(*File) bool) []*File {
	return slices.DeleteFunc(slices.Clone(c.dir(pkg.Dir).Files), func(f *File) bool { return !slices.Contains(pkg.GoFiles, f.Path) || !wanted(f) })
}

// embedsProfile looks at all that is embedded, so that the package of each profile is noted.
func (x *profileIndex) embedsProfile(pkg *packages.Package, f *File, spec *ast.TypeSpec) (found bool) {
	for _, embedded := range scan.Embedded(spec) {
		found = x.namesProfile(pkg, f, embedded) || found
	}
	return found
}

func (x *profileIndex) namesProfile(pkg *packages.Package, f *File, expr ast.Expr) bool {
	qualifier, name := ".", ""
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		name = expr.Name
		if x.declaresProfile(pkg, name) {
			return true
		}
	case *ast.SelectorExpr:
		if prefix, ok := expr.X.(*ast.Ident); ok {
			qualifier, name = prefix.Name, expr.Sel.Name
		}
	case *ast.IndexExpr:
		return x.namesProfile(pkg, f, expr.X)
	case *ast.IndexListExpr:
		return x.namesProfile(pkg, f, expr.X)
	}
	return token.IsExported(name) && slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported := pkg.Imports[importPath(spec)]
		return imported != nil && imported.Module != nil &&
			(spec.Name == nil && imported.Name == qualifier || spec.Name != nil && spec.Name.Name == qualifier) && x.declaresProfile(imported, name)
	})
}

// IsProfile reports whether a type of a listed package is a profile.
func (x *profileIndex) IsProfile(path, name string) bool {
	return x.listed[path] != nil && x.declaresProfile(x.listed[path], name)
}

type typeID struct{ pkg, name string }

// declaresProfile reports whether a type of pkg is a profile, or an alias of one.
func (x *profileIndex) declaresProfile(pkg *packages.Package, name string) bool {
	id := typeID{pkg.ID, name}
	if is, known := x.known[id]; known || pkg.Dir == "" {
		return is
	}
	x.known[id] = false // against cycles, which the type checker reports
	switch c, ok := x.candidatesOf(pkg)[name]; {
	case c.isProfile:
		x.embedsProfile(pkg, c.file, c.spec)
		x.known[id], x.hasProfiles[pkg.PkgPath] = true, true
	case ok:
		x.known[id] = x.namesProfile(pkg, c.file, c.spec.Type)
	}
	return x.known[id]
}

// mayHaveAlias spares most files of a dependency the parser. It starts with a literal, since
// package regexp would otherwise step through every byte.
var mayHaveAlias = regexp.MustCompile(`type\s*(\(|\S+\s*=)`)

// candidatesOf goes through a package's files once, however many of its types are asked for.
func (x *profileIndex) candidatesOf(pkg *packages.Package) map[string]candidate {
	if found, ok := x.candidates[pkg]; ok {
		return found
	}
	found := make(map[string]candidate)
	files := x.filesOf(pkg, func(f *File) bool { return f.mentionsDirective || mayHaveAlias.Match(f.Content) })
	x.parseFiles(files)
	for _, f := range files {
		for _, spec := range scan.TypeSpecs(f.Syntax) {
			if spec.Assign.IsValid() {
				found[spec.Name.Name] = candidate{f, spec, false}
			}
		}
		for _, t := range f.Types {
			if t.Profile() != nil {
				found[t.Spec.Name.Name] = candidate{f, t.Spec, true}
			}
		}
	}
	x.candidates[pkg] = found
	return found
}
