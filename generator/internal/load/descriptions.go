package load

import (
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/library"
)

// readDescriptions makes known the descriptions at the top of the packages' modules. Of two with
// one name the user's own counts, so that a library's description can be corrected without a fork.
func (l *loader) readDescriptions(listed []*packages.Package) {
	for _, main := range []bool{true, false} {
		for _, pkg := range listed {
			if pkg.Module == nil || pkg.Module.Main != main {
				continue
			}
			if dir := moduleDir(pkg); dir != "" && !slices.Contains(l.described.dirs, dir) {
				l.described.dirs = append(l.described.dirs, dir)
				l.readDescriptionsIn(dir)
			}
		}
	}
}

// described is where a load has looked for descriptions, and what it has found.
type described struct{ dirs, names []string }

// moduleDir goes by the package for a vendored module, which has no directory of its own.
func moduleDir(pkg *packages.Package) string {
	if pkg.Module.Dir != "" {
		return pkg.Module.Dir
	}
	return strings.TrimSuffix(pkg.Dir, filepath.FromSlash(strings.TrimPrefix(pkg.PkgPath, pkg.Module.Path)))
}

func (l *loader) readDescriptionsIn(dir string) {
	for _, path := range l.descriptionFiles(dir) {
		text, overlaid := l.config.Overlay[path]
		if overlaid && text == nil {
			library.Remove(path) // an earlier load may have read it from the disk
			continue
		}
		name := filepath.Base(path)
		if slices.Contains(l.described.names, name) {
			continue
		}
		l.described.names = append(l.described.names, name)
		var err error
		if !overlaid {
			text, err = os.ReadFile(path)
		}
		if err != nil {
			l.Findings.Errorf(token.Position{Filename: path}, "make it readable, or remove it", "cannot read the description: %v", err)
		} else {
			l.Findings = append(l.Findings, library.Add(path, string(text))...)
		}
	}
}

// descriptionFiles returns the paths of those in dir, on the disk or in the overlay, in order.
func (l *loader) descriptionFiles(dir string) []string {
	paths := slices.Collect(maps.Keys(l.config.Overlay))
	entries, _ := os.ReadDir(dir) // the go command has just read it
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		// Editors leave hidden files beside the one that is open.
		return filepath.Ext(path) != library.Extension || filepath.Dir(path) != filepath.Clean(dir) || filepath.Base(path)[0] == '.'
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}
