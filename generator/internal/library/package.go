package library

import (
	"path"
	"slices"
	"strings"
)

// Package is a package that a description names.
type Package struct {
	Qualifier string
	// Path may be a pattern of path.Match, and may end in /... for all that is beneath it too.
	Path string
	// Former is the path that older versions have, or empty.
	Former string
	Own    bool // the library's, and not merely one whose errors it returns
}

// Matches reports whether importPath is this package, in any major version.
func (p Package) Matches(importPath string) bool {
	return matches(p.Path, importPath) || p.Former != "" && matches(p.Former, importPath)
}

func matches(pattern, importPath string) bool {
	// Most paths differ in their host, and this is asked of every dependency.
	if host, _, _ := strings.Cut(pattern, "/"); !strings.HasPrefix(importPath, host) {
		return false
	}
	pattern, beneath := strings.CutSuffix(pattern, "/...")
	wanted, elements := unversioned(pattern), unversioned(importPath)
	if beneath && len(elements) > len(wanted) {
		elements = elements[:len(wanted)]
	}
	ok, _ := path.Match(path.Join(wanted...), path.Join(elements...)) // the parser has checked the pattern
	return ok
}

// In returns the package's path in a module, if that is some major version of its own.
func (p Package) In(module string) (importPath string, ok bool) {
	prefix := unversioned(module)
	for _, home := range []string{p.Path, p.Former} {
		if elements := unversioned(home); len(elements) >= len(prefix) && slices.Equal(elements[:len(prefix)], prefix) {
			return path.Join(module, path.Join(elements[len(prefix):]...)), true
		}
	}
	return "", false
}

// unversioned returns the elements of a path, without those like v2.
func unversioned(importPath string) []string {
	return slices.DeleteFunc(strings.Split(importPath, "/"), func(element string) bool {
		return len(element) > 1 && strings.TrimRight(element, "0123456789") == "v"
	})
}
