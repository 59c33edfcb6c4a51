package library

import (
	"embed"
	"fmt"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// Extension ends the name of a description's file.
const Extension = ".resil"

//go:embed descriptions/*.resil
var descriptions embed.FS

// catalog is a set of descriptions. It is replaced whole, so that readers need no lock.
type catalog struct {
	libraries []*Library // sorted by name
	// listings remembers the answers of [listingsOf], which is asked about every type of every method.
	listings sync.Map
}

var (
	added  atomic.Pointer[catalog] // nil until [Add] has been called
	adding sync.Mutex
)

func current() *catalog {
	if c := added.Load(); c != nil {
		return c
	}
	return builtIn()
}

var builtIn = sync.OnceValue(func() *catalog {
	c := new(catalog)
	files, _ := fs.Glob(descriptions, "descriptions/*") // the pattern is well formed
	for _, file := range files {
		text, _ := descriptions.ReadFile(file) // it has just been listed
		l, findings := parse(path.Base(file), string(text), true)
		if findings != nil {
			panic(fmt.Sprint(findings)) // any test would have shown it
		}
		c.libraries = append(c.libraries, l)
	}
	return c
})

// All returns the libraries, sorted by name.
func All() []*Library { return current().libraries }

// Add makes a team's own description known to the process, in place of any of the
// same name, unless it has mistakes. A description speaks of import paths, which
// mean the same in every module, so one that a run has no use for does no harm.
func Add(file, text string) diag.List {
	adding.Lock()
	defer adding.Unlock()
	l, findings := parse(file, text, false)
	for _, name := range l.like {
		// Only those that are built in, so that the order in which files are read plays no part.
		if !slices.ContainsFunc(builtIn().libraries, func(base *Library) bool { return base.Name == name }) {
			findings.Errorf(token.Position{Filename: file, Line: 1}, "name one of "+strings.Join(Names(builtIn().libraries), ", "), "like %s names no built-in description", name)
		}
	}
	switch old := Named(l.Name); {
	case findings != nil:
	case old != nil && old.Path == "":
		findings.Errorf(token.Position{Filename: file, Line: 1}, "rename the file, and write like "+old.Name+" in it to build on that one",
			"%s is the name of a built-in description", old.Name)
	case old == nil || old.Path != file || old.text != text: // otherwise a second load keeps the first one's pointers good
		libraries := append(slices.DeleteFunc(slices.Clone(All()), func(other *Library) bool { return other == old }), l)
		slices.SortFunc(libraries, func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
		added.Store(&catalog{libraries: libraries})
	}
	return findings
}

func nameOf(file string) string { return strings.TrimSuffix(filepath.Base(file), Extension) }

// listing is a package as one description lists it.
type listing struct {
	Package
	in *Library
}

// listingsOf returns the descriptions that list a package: a team's own first, and then by name.
func listingsOf(importPath string) []listing {
	c := current()
	if known, ok := c.listings.Load(importPath); ok {
		return known.([]listing)
	}
	var own, others []listing
	for _, l := range c.libraries {
		for _, p := range l.Packages {
			switch {
			case !p.Matches(importPath):
			case l.Path != "":
				own = append(own, listing{p, l})
			default:
				others = append(others, listing{p, l})
			}
		}
	}
	found := slices.Concat(own, others)
	c.listings.Store(importPath, found)
	return found
}
