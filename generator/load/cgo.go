package load

import (
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// translateCgo replaces the syntax of files that import "C" by cgo's
// translation, whose positions lead back to them.
func (p *Program) translateCgo() error {
	paths := make(map[string]bool)
	for _, pkg := range p.sources {
		if slices.ContainsFunc(pkg.Files, func(f *File) bool { return slices.Contains(f.Imports(), "C") }) {
			paths[pkg.Path] = true
		}
	}
	if len(paths) == 0 {
		return nil
	}
	// The go command does not run cgo on a package with a file that it cannot parse.
	if _, err := p.goTool.hideOutput(); err != nil {
		return err
	}
	compiled, err := p.goTool.load(packages.NeedName|packages.NeedFiles|packages.NeedCompiledGoFiles, false, nil, sortedKeys(paths))
	if err != nil {
		return err
	}
	for _, pkg := range compiled {
		d := p.dir(pkg.Dir)
		for _, path := range pkg.CompiledGoFiles {
			if slices.Contains(pkg.GoFiles, path) {
				continue
			}
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			translated := &File{mentionsDirective: true}
			translated.parse(p.Fset, path, content)
			if original := d.File(p.Fset.Position(translated.Syntax.Package).Filename); original != nil {
				original.File = translated.File
			} else {
				d.cgoSupport = append(d.cgoSupport, translated.Syntax)
			}
		}
	}
	return nil
}
