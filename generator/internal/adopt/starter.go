package adopt

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/shape"
)

// interfaceDirectives are what every adopted interface starts with.
var interfaceDirectives = []string{
	"//resil:timeout 1s // a guess: set it a little above the P99 latency",
	"//resil:breaker",
}

// starter is a method and the directive that its signature needs, if any.
type starter struct {
	fn        *types.Func
	shape     *shape.Shape
	guarded   bool
	directive string // with its remark
}

func newStarter(fn *types.Func, pkg *types.Package) starter {
	s := starter{fn: fn, shape: shape.Of(fn.Signature(), pkg)}
	if s.shape.WhyForwarded(fn.Name()) != "" {
		return s
	}
	s.guarded = s.shape.Error != shape.NoError
	switch {
	case !s.guarded:
		s.directive = "skip // it has no error result to report a failure with"
	case !s.shape.HasContext():
		s.directive = "timeout off // it has no context to carry a deadline"
	case s.waitsAsTold():
		s.directive = "timeout off // it waits for as long as its argument says"
	case s.shape.Covers() == "open":
		s.directive = "timeout covers=open // limits getting the result, not reading it"
	case s.shape.Covers() == "all":
		s.directive = "timeout covers=all // limits reading the result too"
	}
	return s
}

// waitsAsTold recognises a blocking call such as Redis's BLPOP.
func (s starter) waitsAsTold() bool {
	return slices.ContainsFunc(slices.Collect(s.shape.Params().Variables()), func(param *types.Var) bool {
		return param.Name() == "timeout" && shape.Is(param.Type(), "time", "Duration")
	})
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
	writes = regexp.MustCompile(`(Add|And|Create|Del|Delete|EX|Ex|In|Incr|Lock|Next|Or|Out|Pop|Put|Remove|Set|Store|Update)([A-Z0-9]|$)`)
)

// likelyIdempotent goes by names alone, so it is advice: only a person can know.
func likelyIdempotent(methods []starter) (names []string) {
	for _, s := range methods {
		if name := s.fn.Name(); s.guarded && reads.MatchString(name) && !writes.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}
