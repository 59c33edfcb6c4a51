package adopt

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// starter is a method and the directive that it needs, if any.
type starter struct {
	fn        *types.Func
	shape     *shape.Shape
	libraries []*library.Library // that it shows, or that it is a method of
	guarded   bool
	skip      string // the reason, if it is not guarded and a directive has to say so
	timeout   timeout
	claim     claim // only if the method is guarded, and keeps the interface's limit on its time
}

// directive returns the method's own directive with its remark, or "".
func (s starter) directive() string {
	if s.skip != "" {
		return "skip // " + s.skip
	}
	return s.timeout.String()
}

func (a *adoption) newStarter(fn *types.Func, pkg *types.Package) starter {
	s := starter{fn: fn, shape: shape.Of(fn.Signature(), pkg), libraries: library.Of(fn, a.program.GeneratorImports(nil, fn))}
	if s.shape.WhyForwarded(fn.Name()) != "" {
		return s
	}
	switch {
	case s.describedSkip() != "":
		s.skip = s.describedSkip()
	case s.shape.NeedsSkip(fn.Name()):
		s.skip = s.shape.WhyUnguarded(fn.Name())
	case !s.shape.HasContext() && a.isLocal(fn):
		s.skip = "it does not wait for the server"
	default:
		s.guarded, s.timeout = true, a.timeoutOf(s)
	}
	return s
}

// isLocal reports whether a description lists the type's calls, and fn is none of them.
func (a *adoption) isLocal(fn *types.Func) bool {
	_, outbound := library.Outbound(fn, a.object.Type())
	return !outbound && library.IsClient(a.object)
}

// describedSkip returns the reason that the method's own library gives to leave it unguarded, or "".
func (s starter) describedSkip() string {
	if s.fn.Pkg() != nil && library.Declaring(s.fn.Pkg().Path()) != nil {
		return library.Declaring(s.fn.Pkg().Path()).WhySkipped(s.fn.Name())
	}
	return ""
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
		d := s.directive()
		if d != "" && names[d] == nil {
			directives = append(directives, d)
		}
		names[d] = append(names[d], s.fn.Name())
	}
	for _, d := range directives {
		lines = append(lines, "//resil:method "+strings.Join(names[d], ",")+" "+d)
	}
	return lines
}

// likelyIdempotent goes by names alone, so it is advice: only a person can know.
func likelyIdempotent(methods []starter) (names []string) {
	for _, s := range methods {
		if name := s.fn.Name(); s.guarded && s.claim == (claim{}) && shape.LooksLikeRead(name) {
			names = append(names, name)
		}
	}
	return names
}
