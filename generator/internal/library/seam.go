package library

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file has what the descriptions say of connections: which of the runtime's
// packages guards them, which functions make them, and what each call sends through them.

// A Seam is a family of connections that one of the runtime's packages can guard. It is a guard line.
type Seam struct {
	Package string // of the runtime; it declares Connection and Guard
	Name    string // for a dependency that the code has no better name for
	Title   string // for people
	Preset  string // the description that has the line
	// Breaker is the directive that resilgen init gives to such a connection.
	Breaker string

	requests  []requests
	inProcess []string
}

// Seams returns them all, in the order of their descriptions' names.
func Seams() (seams []*Seam) {
	for _, l := range builtIn().libraries {
		if l.seam != nil {
			seams = append(seams, l.seam)
		}
	}
	return seams
}

// SeamOf returns the connection that the named library's calls cannot be made without, or nil.
// An SDK that is like http has none, since it may make its own client.
func SeamOf(name string) *Seam {
	l := Named(name)
	switch {
	case l == nil:
		return nil
	case l.seam != nil || l.openers == nil:
		return l.seam
	}
	return SeamOf(l.like[0])
}

// Carries reports whether the calls of the named library can go through the seam, as those of database/sql do through pgx's pool.
func (s *Seam) Carries(name string) bool {
	return s.Preset == name || slices.Contains(Named(s.Preset).like, name)
}

// IsInProcess reports whether a driver's name or import path is that of a database without a server.
func (s *Seam) IsInProcess(driver string) bool {
	return slices.ContainsFunc(s.inProcess, func(part string) bool { return strings.Contains(driver, part) })
}

// requests is one requests line.
type requests struct {
	functions []string // patterns for Q.Name, and the word stream
	methods   []string
}

// Requests returns the methods of the seam's Connection that a call of fn may come to.
// Fn is nil for a reverse proxy. The result is nil for a call that the guard cannot time.
func (s *Seam) Requests(fn *types.Func) []string {
	names := []string{""}
	if fn != nil {
		names = []string{Named(s.Preset).qualifier(fn.Pkg().Path()) + "." + fn.Name()}
	}
	if fn != nil && returnsStream(fn) {
		names = append(names, "stream")
	}
	i := slices.IndexFunc(s.requests, func(r requests) bool { return listed(r.functions, names...) })
	return s.requests[i].methods // the last line is for all
}

// How is the way in which a guard is put on what a function makes.
type How string

// The ways, as an opens line has them.
const (
	Replaced   How = "replaced"   // the guard has a method of the same name
	Through    How = "through"    // its result goes through the guard's method Via
	Configured How = "configured" // its receiver goes through the guard's method Via
	Helped     How = "helped"     // its result goes through the helper Via
	Shorthand  How = "shorthand"  // it stands for the same method of the default client
	Adapted    How = "adapted"    // the function itself goes through the runtime's Guarded
	Never      How = "never"      // no guard can be put on it, for the reason in Via
)

// An Opener is a function that makes connections.
type Opener struct {
	Seam *Seam
	How  How
	Via  string
}

// The helpers that resilgen init writes, to guard what a library that the runtime does not import has opened.
const (
	Sqlx      = "Sqlx"
	MustSqlx  = "MustSqlx"
	Gorm      = "Gorm"
	EntDriver = "EntDriver"
	Ent       = "Ent"
)

// Helpers lists them, each before any that its name starts with.
var Helpers = []string{Sqlx, MustSqlx, Gorm, EntDriver, Ent}

// opens is one opens line. Its path is exact, because a guard fits only one major version.
type opens struct {
	path      string
	functions []string // Name, or Type.Name for a method
	how       How
	via       string
}

// OpenerOf reports whether fn makes connections.
func OpenerOf(fn *types.Func) (Opener, bool) {
	if fn.Pkg() == nil {
		return Opener{}, false
	}
	for _, l := range builtIn().libraries {
		for _, o := range l.openers {
			if o.path == fn.Pkg().Path() && slices.Contains(o.functions, memberName(fn)) {
				return Opener{SeamOf(l.Name), o.how, o.via}, true
			}
		}
	}
	return generatedOpener(fn)
}

func memberName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		if owner := gotype.Name(recv.Type()); owner != nil {
			return owner.Name() + "." + fn.Name()
		}
		return ""
	}
	return fn.Name()
}

// Replaces reports whether the seam's guard has a method that takes the place of the library's function of this name.
func (s *Seam) Replaces(name string) bool {
	return slices.ContainsFunc(Named(s.Preset).openers, func(o opens) bool { return o.how == Replaced && slices.Contains(o.functions, name) })
}

// DriverMakers returns the functions whose package tells the driver, if t is a type by which a library is given one.
func DriverMakers(t types.Type) []string {
	name := libraryType(t)
	if name == nil {
		return nil
	}
	l := Declaring(name.Pkg().Path())
	return l.drivers[l.qualifier(name.Pkg().Path())+"."+name.Name()]
}

func (l *Library) readGuard(args []string) error {
	l.seam = &Seam{Package: args[0], Name: args[1], Title: args[2], Preset: l.Name, Breaker: "breaker"}
	return nil
}

// ofSeam returns the reader of a line that adds to a guard line.
func ofSeam(read func(s *Seam, args []string)) func(*Library, []string) error {
	return func(l *Library, args []string) error {
		if l.seam == nil {
			return errors.New("no guard line is above it")
		}
		read(l.seam, args)
		return nil
	}
}

func (s *Seam) readRequests(args []string) {
	r := requests{functions: strings.Split(args[0], ",")}
	if args[1] != "none" {
		r.methods = strings.Split(args[1], ",")
	}
	s.requests = append(s.requests, r)
}

func (l *Library) readOpens(args []string) error {
	word, via, _ := strings.Cut(args[2], " ")
	how := How(word)
	switch {
	case l.seam == nil && l.like == nil:
		return errors.New("no guard or like line is above it")
	case !slices.Contains([]How{Replaced, Through, Configured, Helped, Shorthand, Never}, how):
		return fmt.Errorf("%s is no way to put a guard on", word)
	case how == Helped && !slices.Contains(Helpers, via):
		return fmt.Errorf("%s is no helper", via)
	}
	l.openers = append(l.openers, opens{args[0], strings.Split(args[1], ","), how, via})
	return nil
}
