// Package library knows client libraries: how a method is recognised as one's,
// which of its errors are answers, which of its calls go to a server, and
// where it makes its connections.
//
// Each library is one file, named as preset= names it. Those in descriptions are
// built in, and [Add] takes a team's own. docs/describing.md gives the format.
//
// It takes methods, types and import paths, and answers from the descriptions. The set of descriptions
// belongs to the process, and is replaced whole, so it is safe for concurrent use. A description with
// a mistake is never added, and none can take the name of a built-in one.
package library

import (
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Library is one description.
type Library struct {
	Name  string
	Title string
	// Wrap tells people what to give to resilgen init, and Unseen what the wrapper then does not guard.
	Wrap, Unseen string
	// Path is the file of a team's own description, and empty for one that is built in.
	Path    string
	Adapter string
	// Check is the runtime's function by which a constructor refuses a client whose options defeat the policies.
	Check string
	// InTransaction is the runtime's function by which a constructor sees that its client's calls cannot be repeated one by one.
	InTransaction string
	// Inspected are the interfaces that no wrapper may satisfy.
	Inspected []Inspection
	// NoDeadline says that the library must not see the timeout as its context's deadline.
	NoDeadline bool
	// Attempts is how many attempts the library makes of each call by default,
	// [Unlimited], or zero if it makes one. Unless says how to stop that.
	Attempts int
	Unless   string
	// Timeout is what resilgen init gives the interface, or zero for its usual one.
	Timeout    time.Duration
	WhyTimeout string
	Usual      []string
	Packages   []Package
	// Tokens name the fields of an argument into which an attempt may write an
	// idempotency token, which the next attempt must send again.
	Tokens []string
	// Matches are the entries that its match and says lines define for its error lists.
	Matches map[string]Match
	// Annotations are its directives.
	Annotations []*scan.Annotation

	text      string
	like      []string
	types     []string
	generated bool
	database  bool
	calls     []calls
	reads     []string
	partial   []string
	miss      string
	eager     []string
	bound     []string
	consumes  []string
	skips     []skip
	unwrapped []unwrapped
	instead   map[string]string
	waits     map[string]string   // by result type
	asksFor   map[string][]string // by interface

	ownTimeout    []string // qualifiers
	whyOwnTimeout string

	seam    *Seam
	openers []opens
	drivers map[string][]string // by the type that stands for one
}

// Inspection is an interface whose concrete type the library goes by, so that it would misuse a wrapper.
type Inspection struct {
	Qualifier, Type string
	Without         string // the method that resilgen init leaves out
	Why             string
}

// Match picks errors for which a library has no name. It has a Type and a Test, or a Text.
type Match struct {
	Type string // as in an error list
	Test string // a Go expression about err, which is of that type
	Text string // a part of the message
	// Unless has the parts, one a line, that the message must not have.
	Unless string
}

// Unlimited is the attempts of a library that goes on until its context ends.
const Unlimited = -1

// skip is one skip line.
type skip struct {
	methods []string
	reason  string
}

// Named returns the library that preset= calls name, or nil.
func Named(name string) *Library {
	return first(func(l *Library) bool { return strings.EqualFold(l.Name, name) })
}

func first(holds func(*Library) bool) *Library {
	all := All()
	if i := slices.IndexFunc(all, holds); i >= 0 {
		return all[i]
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

// IsDatabase reports whether the library's server holds data that callers would rather wait for than do without.
func (l *Library) IsDatabase() bool {
	return l.database || slices.ContainsFunc(l.bases(), (*Library).IsDatabase)
}

// WhyOwnTimeout says how the library limits the calls of a client in the package, or returns "".
// A package that is not the library's may call any part of it.
func (l *Library) WhyOwnTimeout(importPath string) string {
	if qualifier := l.qualifier(importPath); qualifier != "" && !listed(l.ownTimeout, qualifier) {
		return ""
	}
	return l.whyOwnTimeout
}

// Describing returns the library in whose description a stands, or nil.
func Describing(a *scan.Annotation) *Library {
	return first(func(l *Library) bool { return slices.Contains(l.Annotations, a) })
}

// WhySkipped returns the reason that resilgen init leaves the method unguarded, or "".
func (l *Library) WhySkipped(method string) string {
	if i := slices.IndexFunc(l.skips, func(s skip) bool { return listed(s.methods, method) }); i >= 0 {
		return l.skips[i].reason
	}
	return ""
}
