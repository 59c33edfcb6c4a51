package load

import (
	"go/token"
	"go/version"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"
)

const listing = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule | packages.NeedForTest

// list adds packages and their dependencies to the import graph. It compiles nothing.
func (l *loader) list(patterns []string, tests bool) ([]*packages.Package, error) {
	matched, err := l.goTool.load(listing, tests, nil, patterns)
	if err != nil {
		// Old output may import what go.mod no longer provides.
		if hid, hideErr := l.goTool.hideOutput(); !hid || hideErr != nil {
			return nil, err
		}
		return l.list(patterns, tests)
	}
	var added []*packages.Package
	packages.Visit(matched, nil, func(pkg *packages.Package) {
		if l.listed[pkg.ID] == nil {
			l.listed[pkg.ID], added = pkg, append(added, pkg)
		}
	})
	l.readDescriptions(added)
	l.findProfileClients(added)
	return matched, nil
}

// survey reads the matched directories, and returns the packages that have to be checked.
func (l *loader) survey() (starts []*packages.Package, _ error) {
	matched, err := l.list(l.config.Patterns, true)
	if err != nil {
		return nil, err
	}
	if len(matched) == 0 && !l.config.AllowMissing {
		l.Findings.Errorf(token.Position{}, "name a directory of a Go module, or ./... for all beneath it",
			"%s matches no packages", strings.Join(l.config.Patterns, " "))
	}
	matched = slices.DeleteFunc(matched, func(pkg *packages.Package) bool { return !l.admit(pkg) })
	var relevant []*Dir
	for _, d := range l.Dirs {
		if len(d.Outputs) > 0 || slices.ContainsFunc(d.Files, func(f *File) bool { return f.mentionsDirective }) {
			relevant = append(relevant, d)
		}
	}
	l.parse(relevant...)
	for _, d := range relevant {
		for _, f := range d.Files {
			if f.Built && f.syntaxError != nil {
				l.Findings.Errorf(f.syntaxError.Pos, "fix the file so that it parses", "syntax error: %s", f.syntaxError.Msg)
			} else if f.Built {
				l.Findings = append(l.Findings, f.Strays...)
			}
		}
	}

	all := l.config.All || l.config.Bodies && slices.ContainsFunc(relevant, (*Dir).HasClients)
	for _, pkg := range matched {
		d, forTest := l.dir(pkg.Dir), pkg.ForTest != ""
		annotated := d.parsed && slices.ContainsFunc(d.Files, func(f *File) bool {
			return f.Test == forTest && len(f.Types) > 0 && slices.Contains(pkg.GoFiles, f.Path)
		})
		if annotated || all && !forTest {
			starts = append(starts, pkg)
			l.checkGoVersion(pkg)
		}
	}
	return starts, nil
}

// admit takes in a matched package, or reports why it cannot.
func (l *loader) admit(pkg *packages.Package) bool {
	switch {
	case pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") && l.listed[strings.TrimSuffix(pkg.ID, ".test")] != nil:
		return false
	case pkg.Dir == "" || len(pkg.GoFiles)+len(pkg.IgnoredFiles) == 0 && len(pkg.Errors) > 0:
		if !l.config.AllowMissing && len(pkg.Errors) > 0 {
			l.Findings.Errorf(token.Position{}, "name a package of this module, or ./... for all beneath this directory", "%s", pkg.Errors[0].Msg)
		}
		return false
	case pkg.Module != nil && !pkg.Module.Main, pkg.Module == nil && isStandard(pkg.PkgPath) && pkg.PkgPath != "command-line-arguments":
		l.Findings.Errorf(token.Position{}, "embed its interface in one of your own, as resilgen init does", "package %s is not in this module", pkg.PkgPath)
		return false
	case strings.HasPrefix(pkg.PkgPath, "command-line-arguments"):
		l.Findings.Errorf(token.Position{}, "name the directory", "resilgen takes packages, not files")
		return false
	}
	l.roots[pkg.ID] = true
	d := l.dir(pkg.Dir)
	if !slices.Contains(l.Dirs, d) {
		l.Dirs = append(l.Dirs, d)
	}
	for _, f := range d.Files {
		f.Built = f.Built || slices.Contains(pkg.GoFiles, f.Path)
	}
	return true
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

// reinstall is the fix for a tool that is too old to read the code.
const reinstall = "rebuild it with your Go: install the binary again, or run go get -tool " + ToolPath + " and call it as go tool resilgen"

func builtWith() string {
	toolchain, _, _ := strings.Cut(runtime.Version(), " ")
	return version.Lang(toolchain)
}

func (l *loader) checkGoVersion(pkg *packages.Package) {
	if pkg.Module == nil || builtWith() == "" {
		return
	}
	if needed := version.Lang("go" + pkg.Module.GoVersion); version.Compare(needed, builtWith()) > 0 {
		l.Findings.Errorf(token.Position{}, reinstall, "resilgen was built with %s, and module %s needs %s", builtWith(), pkg.Module.Path, needed)
	}
}

// gather follows imports and the references in directives from the start
// packages. It returns the paths of the packages that come from export data.
func (l *loader) gather(queue []*packages.Package) ([]string, error) {
	external := make(map[string]bool)
	if l.listed[RuntimePath] == nil {
		external[RuntimePath] = true // only to see whether the module has one that fits
	}
	var unlisted []string
	need := func(from *Package, path string) {
		switch pkg := l.find(from, path); {
		case !IsImportPath(path):
		case pkg != nil && l.fromSource(pkg):
			queue = append(queue, pkg)
		case pkg != nil || strings.HasPrefix(path, RuntimeRoot) || slices.Contains(l.std, path):
			external[path] = true
		case !slices.Contains(unlisted, path):
			unlisted = append(unlisted, path)
		}
	}
	for _, path := range l.config.Imports {
		need(nil, path)
	}
	for len(queue)+len(unlisted) > 0 {
		if len(queue) == 0 {
			// A directive names a package by a path that no file imports.
			paths := unlisted
			// Looking for a package that no module has can make the go command ask for a tidy
			// go.mod. Whatever it leaves unlisted is reported where it is named.
			if _, err := l.list(paths, false); err != nil && len(paths) > 1 {
				for _, path := range paths {
					_, _ = l.list([]string{path}, false)
				}
			}
			for _, path := range paths {
				need(nil, path)
			}
			unlisted = nil
			continue
		}
		wave := l.addSources(queue)
		queue = nil
		for _, pkg := range wave {
			paths, err := l.needs(pkg)
			if err != nil {
				return nil, err
			}
			for _, path := range paths {
				need(pkg, path)
			}
		}
	}
	return sortedKeys(external), nil
}

// IsImportPath keeps a directive's text from reaching the go command as a flag or a pattern.
func IsImportPath(path string) bool {
	return module.CheckImportPath(path) == nil && !slices.Contains([]string{"C", "unsafe", "all", "std", "cmd", "tool", "work", "main"}, path)
}

func (l *loader) addSources(listed []*packages.Package) (added []*Package) {
	var dirs []*Dir
	for _, one := range listed {
		if l.sources[one.ID] != nil {
			continue
		}
		tested := one.ForTest != "" && (one.PkgPath == one.ForTest || one.PkgPath == one.ForTest+"_test")
		pkg := &Package{Path: one.PkgPath, Name: one.Name, Dir: l.dir(one.Dir), ForTest: tested, listed: one}
		pkg.Root = l.roots[one.ID]
		if one.Module != nil {
			pkg.Module, pkg.ModuleDir, pkg.Main = one.Module.Path, one.Module.Dir, one.Module.Main
		}
		for _, f := range pkg.Dir.Files {
			if slices.Contains(one.GoFiles, f.Path) {
				f.Built = true
				pkg.Files = append(pkg.Files, f)
			}
		}
		l.sources[one.ID] = pkg
		added, dirs = append(added, pkg), append(dirs, pkg.Dir)
	}
	l.parse(dirs...)
	for _, pkg := range added {
		// The go command takes the name from the first file, which may be old output.
		if len(pkg.Files) > 0 {
			pkg.Name = pkg.Files[0].Syntax.Name.Name
		}
	}
	return added
}

// needs returns the paths of the packages that pkg's files and directives refer to.
func (l *loader) needs(pkg *Package) (paths []string, _ error) {
	for _, f := range pkg.Files {
		paths = append(paths, f.Imports()...)
		if slices.Contains(f.Imports(), "C") {
			paths = append(paths, "runtime/cgo", "syscall") // cgo's own output imports these
		}
	}
	for _, f := range pkg.Files {
		for _, t := range f.Types {
			for _, a := range t.All() {
				for _, ref := range a.References() {
					if ref.Path != "" {
						paths = append(paths, ref.Path)
					} else if err := l.searchQualifier(pkg, f, ref.Names[0]); err != nil {
						return nil, err
					} else {
						paths = append(paths, l.Qualifier(pkg, f, ref.Names[0])...)
					}
				}
			}
		}
	}
	return append(paths, l.libraryNeeds(pkg)...), nil
}
