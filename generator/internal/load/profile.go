package load

import (
	"bytes"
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

var interfaceBody = regexp.MustCompile(`interface\s*\{\s*[^\s}]`)

// MayDeclareClient reports whether a file that this build leaves out could have output in another.
func (f *File) MayDeclareClient() bool {
	return f.mentionsDirective || slices.ContainsFunc(scan.TypeSpecs(f.Syntax), func(spec *ast.TypeSpec) bool { return scan.Embedded(spec) != nil })
}

// findProfileClients adds the interfaces that embed a profile to the types of their files.
func (p *Program) findProfileClients(listed []*packages.Package) {
	listed = slices.DeleteFunc(listed, func(pkg *packages.Package) bool { return pkg.Module == nil || !pkg.Module.Main || pkg.Dir == "" })
	var dirs []string
	for _, pkg := range listed {
		dirs = append(dirs, pkg.Dir)
	}
	p.readDirs(dirs...)
	candidates := make([][]*File, len(listed))
	for i, pkg := range listed {
		candidates[i] = p.filesOf(pkg, func(f *File) bool { return interfaceBody.Match(f.Content) })
	}
	p.parseFiles(slices.Concat(candidates...))
	for i, files := range candidates {
		for _, f := range files {
			for _, spec := range scan.TypeSpecs(f.Syntax) {
				if p.embedsProfile(listed[i], f, spec) {
					f.mentionsDirective = true
					f.Add(p.Fset, spec)
				}
			}
		}
	}
}

func (p *Program) filesOf(pkg *packages.Package, wanted func(*File) bool) []*File {
	return slices.DeleteFunc(slices.Clone(p.dir(pkg.Dir).Files), func(f *File) bool { return !slices.Contains(pkg.GoFiles, f.Path) || !wanted(f) })
}

// embedsProfile looks at all that is embedded, so that the package of each profile is noted.
func (p *Program) embedsProfile(pkg *packages.Package, f *File, spec *ast.TypeSpec) (found bool) {
	for _, embedded := range scan.Embedded(spec) {
		found = p.namesProfile(pkg, f, embedded) || found
	}
	return found
}

func (p *Program) namesProfile(pkg *packages.Package, f *File, expr ast.Expr) bool {
	qualifier, name := ".", ""
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		if name = expr.Name; p.declaresProfile(pkg, name) {
			return true
		}
	case *ast.SelectorExpr:
		if x, ok := expr.X.(*ast.Ident); ok {
			qualifier, name = x.Name, expr.Sel.Name
		}
	case *ast.IndexExpr:
		return p.namesProfile(pkg, f, expr.X)
	case *ast.IndexListExpr:
		return p.namesProfile(pkg, f, expr.X)
	}
	return token.IsExported(name) && slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported := pkg.Imports[importPath(spec)]
		return imported != nil && imported.Module != nil &&
			(spec.Name == nil && imported.Name == qualifier || spec.Name != nil && spec.Name.Name == qualifier) && p.declaresProfile(imported, name)
	})
}

// IsProfile reports whether a type of a listed package is a profile.
func (p *Program) IsProfile(path, name string) bool {
	return p.listed[path] != nil && p.declaresProfile(p.listed[path], name)
}

type typeID struct{ pkg, name string }

// declaresProfile reports whether a type of pkg is a profile, or an alias of one.
func (p *Program) declaresProfile(pkg *packages.Package, name string) bool {
	id := typeID{pkg.ID, name}
	if is, known := p.profiles[id]; known || pkg.Dir == "" {
		return is
	}
	p.profiles[id] = false // against cycles, which the type checker reports
	alias := regexp.MustCompile(regexp.QuoteMeta(name) + `\s*=`)
	files := p.filesOf(pkg, func(f *File) bool {
		return bytes.Contains(f.Content, []byte(name)) && (f.mentionsDirective || alias.Match(f.Content))
	})
	p.parseFiles(files)
	for _, f := range files {
		for _, spec := range scan.TypeSpecs(f.Syntax) {
			switch {
			case spec.Name.Name != name:
			case slices.ContainsFunc(f.Types, func(t *scan.Type) bool { return t.Spec == spec && t.Profile() != nil }):
				p.embedsProfile(pkg, f, spec)
				p.profiles[id], p.hasProfiles[pkg.PkgPath] = true, true
			case spec.Assign.IsValid():
				p.profiles[id] = p.namesProfile(pkg, f, spec.Type)
			}
		}
	}
	return p.profiles[id]
}
