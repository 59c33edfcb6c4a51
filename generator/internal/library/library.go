// Package library knows client libraries: how a method is recognised as one's,
// which of its errors are answers, and which of its calls go to a server.
//
// Each library is one file in descriptions, named as preset= names it. The file
// holds directives, as a profile does, under a header of these lines:
//
//	title T              the library's name for people
//	package Q PATH       one of its packages, and the qualifier that the other lines use for it
//	import Q PATH        another package whose errors it returns
//	types Q.T,…          only these types show the library, and not all of its packages'
//	generated            so does a generated or foreign declaration that imports its first package
//	like NAME            what that description says holds too
//	adapter PACKAGE      the runtime's package whose Adapter reads the library's errors
//	usual E,…            the answer that resilgen init writes: the first that can be named
//	attempts N ADVICE    the attempts that it makes by itself, and how to stop that
//	calls ON,… F,… [W]   the calls that go to a server, and the type to wrap if not ON
//	instead Q.T ADVICE   a type that cannot usefully be wrapped
//	reads M,…            methods that the server itself declares to change nothing
//	partial M,…          methods that return a part, and no error, when their context ends
//	tokens F,…           fields of an argument into which an idempotency token is written
//
// Paths match whatever their major version. An error that the version in use
// does not declare is left out. A line that starts with # is a comment.
package library

import (
	"embed"
	"fmt"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Library is one description.
type Library struct {
	Name    string
	Title   string
	Adapter string
	// Attempts is how many attempts the library makes of each call by default,
	// or zero if it makes one. Unless says how to stop that.
	Attempts int
	Unless   string
	Usual    []string
	Packages []Package
	// Tokens name the fields of an argument into which an attempt may write an
	// idempotency token, which the next attempt must send again.
	Tokens []string
	// Annotations are its directives. Their positions are in no real file.
	Annotations []*scan.Annotation

	like      []string
	types     []string
	generated bool
	calls     []calls
	reads     []string
	partial   []string
	instead   map[string]string
}

// Package is a package that a description names.
type Package struct {
	Qualifier string
	Path      string // may be a pattern of path.Match
	Own       bool   // the library's, and not merely one whose errors it returns
}

//go:embed descriptions/*.resil
var descriptions embed.FS

// All returns the libraries, sorted by name.
var All = sync.OnceValue(func() (all []*Library) {
	files, _ := fs.Glob(descriptions, "descriptions/*") // the pattern is well formed
	for _, file := range files {
		text, _ := descriptions.ReadFile(file) // it has just been listed
		library, err := parse(strings.TrimSuffix(path.Base(file), ".resil"), string(text))
		if err != nil {
			panic(err) // any test would have shown it
		}
		all = append(all, library)
	}
	return all
})

// Named returns the library that preset= calls name, or nil.
func Named(name string) *Library {
	return first(func(l *Library) bool { return strings.EqualFold(l.Name, name) })
}

func first(holds func(*Library) bool) *Library {
	if i := slices.IndexFunc(All(), holds); i >= 0 {
		return All()[i]
	}
	return nil
}

// Names returns the names of libraries.
func Names(libraries []*Library) (names []string) {
	for _, l := range libraries {
		names = append(names, l.Name)
	}
	return names
}

// WithBases returns the libraries, each once, after those that it is like.
func WithBases(libraries []*Library) (all []*Library) {
	for _, l := range libraries {
		for _, next := range append(WithBases(l.bases()), l) {
			if !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}

// Distinct returns the libraries in order of name, without those that another of them is like.
func Distinct(libraries []*Library) []*Library {
	var implied []*Library
	for _, l := range libraries {
		implied = append(implied, WithBases(l.bases())...)
	}
	var distinct []*Library
	for _, l := range All() {
		if slices.Contains(libraries, l) && !slices.Contains(implied, l) {
			distinct = append(distinct, l)
		}
	}
	return distinct
}

func (l *Library) bases() (bases []*Library) {
	for _, name := range l.like {
		bases = append(bases, Named(name))
	}
	return bases
}

// Partial reports whether the method may return only a part of its result when
// its context ends, and not say so: its error is nil, or an answer such as "no keys".
func (l *Library) Partial(method string) bool { return listed(l.partial, method) }

// Describing returns the library in whose description a stands, or nil.
func Describing(a *scan.Annotation) *Library {
	return first(func(l *Library) bool { return slices.Contains(l.Annotations, a) })
}

func parse(name, text string) (*Library, error) {
	l := &Library{Name: name, instead: make(map[string]string)}
	for i, line := range strings.Split(text, "\n") {
		pos := token.Position{Filename: name + ".resil", Line: i + 1}
		if text, ok := strings.CutPrefix(line, "//resil:"); ok {
			d, problems := directive.Parse(text)
			if problems != nil {
				return nil, fmt.Errorf("%s: %w", pos, problems[0])
			}
			l.Annotations = append(l.Annotations, &scan.Annotation{Directive: d, Pos: pos})
		} else if words := strings.Fields(line); len(words) > 0 && words[0] != "#" && !l.readHeader(words[0], words[1:]) {
			return nil, fmt.Errorf("%s: %q is no line of a description", pos, line)
		}
	}
	return l, nil
}

// readHeader reports whether the line is well formed.
func (l *Library) readHeader(key string, args []string) bool {
	list := func(i int) []string { return strings.Split(args[i], ",") }
	switch n := len(args); {
	case key == "title" && n > 0:
		l.Title = strings.Join(args, " ")
	case (key == "package" || key == "import") && n == 2:
		l.Packages = append(l.Packages, Package{Qualifier: args[0], Path: args[1], Own: key == "package"})
	case key == "types" && n == 1:
		l.types = list(0)
	case key == "generated" && n == 0:
		l.generated = true
	case key == "like" && n == 1:
		l.like = append(l.like, args[0])
	case key == "usual" && n == 1:
		l.Usual = list(0)
	case key == "adapter" && n == 1:
		l.Adapter = args[0]
	case key == "attempts" && n > 1:
		var err error
		l.Attempts, err = strconv.Atoi(args[0])
		l.Unless = strings.Join(args[1:], " ")
		return err == nil
	case key == "calls" && (n == 2 || n == 3):
		l.calls = append(l.calls, calls{on: list(0), functions: list(1), wrap: strings.Join(args[2:], "")})
	case key == "instead" && n > 1:
		l.instead[args[0]] = strings.Join(args[1:], " ")
	case key == "reads" && n == 1:
		l.reads = append(l.reads, list(0)...)
	case key == "partial" && n == 1:
		l.partial = append(l.partial, list(0)...)
	case key == "tokens" && n == 1:
		l.Tokens = append(l.Tokens, list(0)...)
	default:
		return false
	}
	return true
}
