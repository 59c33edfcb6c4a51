package adopt

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// starter is a method and the directive that it needs, if any.
type starter struct {
	fn        *types.Func
	shape     *shape.Shape
	libraries []*library.Library // that it shows, or that it is a method of
	guarded   bool
	directive string // with its remark
	claim     claim  // only if the method is guarded, and keeps the interface's limit on its time
}

func (a *adoption) newStarter(fn *types.Func, pkg *types.Package) starter {
	s := starter{fn: fn, shape: shape.Of(fn.Signature(), pkg), libraries: library.Of(fn, a.program.GeneratorImports(nil, fn))}
	if s.shape.WhyForwarded(fn.Name()) != "" {
		return s
	}
	switch {
	case s.describedSkip() != "":
		s.directive = "skip // " + s.describedSkip()
	case s.shape.NeedsSkip(fn.Name()):
		s.directive = "skip // " + s.shape.WhyUnguarded(fn.Name())
	case !s.shape.HasContext() && a.isLocal(fn):
		s.directive = "skip // it does not wait for the server"
	default:
		s.guarded, s.directive = true, a.timeout(s)
		if (s.directive == "" || strings.HasPrefix(s.directive, "timeout covers=")) && !s.takes(shape.Reader, shape.Writer, shape.Feed) {
			s.claim = a.claimOf(fn)
			s.directive = a.withTotal(s)
		}
	}
	return s
}

// isLocal reports whether a description lists the type's calls, and fn is none of them.
func (a *adoption) isLocal(fn *types.Func) bool {
	_, outbound := library.Outbound(fn, a.object.Type())
	return !outbound && library.IsClient(a.object)
}

// timeout returns the method's own timeout, or "" if the interface's will do.
func (a *adoption) timeout(s starter) string {
	described, why := s.describedTimeout(), a.whyItWaits(s)
	covers := s.shape.Covers()
	switch {
	case !s.shape.HasContext():
		return "timeout off // it has no context to carry a deadline"
	case described != nil && !described.Off && covers != "" && !described.Has("covers"):
		return described.String() + " covers=" + covers + " // " + described.Remark
	case described != nil:
		return described.String() + " // " + described.Remark
	case why != "":
		return "timeout off // " + why
	case s.takes(shape.Reader, shape.Writer) && !s.shape.HasResponse():
		return "timeout off // it takes as long as the data's size needs"
	case covers == "open":
		return "timeout covers=open // limits getting the result, not reading it"
	case covers == "all":
		return "timeout covers=all // limits reading the result too"
	}
	return ""
}

// describedSkip returns the reason that the method's own library gives to leave it unguarded, or "".
func (s starter) describedSkip() string {
	if s.fn.Pkg() != nil && library.Declaring(s.fn.Pkg().Path()) != nil {
		return library.Declaring(s.fn.Pkg().Path()).WhySkipped(s.fn.Name())
	}
	return ""
}

// describedTimeout returns the timeout that a library's description gives the method, or nil.
func (s starter) describedTimeout() *scan.Annotation {
	for _, l := range library.WithBases(s.libraries) {
		for _, a := range l.Annotations {
			if a.Name == directive.Timeout && a.Reaches(s.fn.Name()) {
				return a
			}
		}
	}
	return nil
}

func (s starter) takes(kinds ...shape.ConsumedKind) bool {
	return slices.ContainsFunc(s.shape.Consumed, func(c shape.Consumed) bool { return slices.Contains(kinds, c.Kind) })
}

func anyGuarded(methods []starter) bool {
	return slices.ContainsFunc(methods, func(s starter) bool { return s.guarded })
}

// methodLines gives the methods their directives from above the interface, one line for each directive.
func methodLines(methods []starter) (lines []string) {
	var directives []string
	names := make(map[string][]string)
	for _, s := range methods {
		if s.directive != "" && names[s.directive] == nil {
			directives = append(directives, s.directive)
		}
		names[s.directive] = append(names[s.directive], s.fn.Name())
	}
	for _, d := range directives {
		lines = append(lines, "//resil:method "+strings.Join(names[d], ",")+" "+d)
	}
	return lines
}

var (
	reads  = regexp.MustCompile(`^(Batch|[A-Z])?(Check|Count|Describe|Exists|Fetch|Find|Get|Has|Head|Is|List|Load|Lookup|Ping|Search|Stat)([A-Z0-9]|$)`)
	writes = regexp.MustCompile(`(Add|And|Create|Del|Delete|EX|Ex|In|Incr|Lock|Message|Next|Or|Out|Pop|Put|Remove|Set|Store|Update)([A-Z0-9]|$)`)
)

// LooksLikeRead reports whether a method's name suggests that it changes nothing.
func LooksLikeRead(name string) bool { return reads.MatchString(name) && !writes.MatchString(name) }

// likelyIdempotent goes by names alone, so it is advice: only a person can know.
func likelyIdempotent(methods []starter) (names []string) {
	for _, s := range methods {
		if name := s.fn.Name(); s.guarded && s.claim == (claim{}) && LooksLikeRead(name) {
			names = append(names, name)
		}
	}
	return names
}
