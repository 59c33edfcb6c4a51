package audit

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// Kind is what is wrong.
type Kind string

// The kinds. The last three fail no run.
const (
	Bare       Kind = "bare"        // no wrapper guards the call
	Bypass     Kind = "bypass"      // the call goes round a wrapper
	Skipped    Kind = "skipped"     // the wrapper forwards the call without a policy
	Unwired    Kind = "unwired"     // the wrapper's constructor is never called
	NoDeadline Kind = "no-deadline" // the call is guarded, but the deadline does not reach it
	Unjudged   Kind = "unjudged"    // a library reaches the network, and has no description
	Unknown    Kind = "unknown"     // the source does not show whether the call is guarded
	Unused     Kind = "unused"      // an unguarded directive accepts nothing
)

func (k Kind) fails() bool { return k != Unjudged && k != Unknown && k != Unused }

// Finding is a call or an interface that is not known to be guarded.
type Finding struct {
	Kind       Kind
	Pos        token.Position
	Package    string
	Function   string
	Call       string
	Message    string
	NoDeadline bool
	Remedy     Remedy

	also   []Remedy // for the other interfaces through which the call is reached
	text   string   // a digest of the call, to tell it from its neighbours
	pkg    *load.Package
	breach *flow.Edge
}

// Report is the result of an audit.
type Report struct {
	Findings []Finding
	// Of the Total outbound calls, some are Guarded, and some Accepted by an unguarded directive.
	Total, Guarded, Accepted int
	// Others have a policy whose timeout is only Observed, or one with TimeoutOff.
	Observed, TimeoutOff int
	// Known is how many findings a baseline has taken out.
	Known int
	// LifeCycle is how many more calls only check a connection at the start, or close one.
	LifeCycle int
	// Unwired are the wrappers that are never made.
	Unwired []*Wiring
	// RunsOnce reports whether a function is seen to run just once, as main does.
	RunsOnce func(*types.Func) bool

	unproven []Remedy // the interfaces in front of calls that are not judged
	dir      string
}

// Failed reports whether any finding fails the run.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind.fails() })
}

// sort puts the calls without a deadline first, and otherwise keeps to the order of the source.
func (r *Report) sort() {
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank[a.NoDeadline], rank[b.NoDeadline]), cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Offset, b.Pos.Offset))
	})
}

// group is the findings about one dependency, and what would guard them.
type group struct {
	title    string
	findings []Finding
	advice   []string
	command  string
	// atConnection says that guarding the connections is the first choice, and the rest another.
	atConnection bool
}

func (g *group) advise(advice string) {
	if advice != "" && !slices.Contains(g.advice, advice) {
		g.advice = append(g.advice, advice)
	}
}

// groups returns the findings by dependency, in the order of each one's first, and then those that fail no run.
func (r *Report) groups() (groups []*group) {
	type key struct{ dependency, dir string }
	byKey, namesakes := make(map[key]*group), make(map[string]int)
	unknown, unused := &group{title: "Unknown, which fails no run"}, &group{title: "Unused directives, which fail no run"}
	unjudged := &group{title: "Not judged, which fails no run"}
	for _, remedy := range r.unproven {
		unjudged.advise(remedy.adoption().command(r.dir))
	}
	for _, f := range r.Findings {
		g := map[Kind]*group{Unjudged: unjudged, Unknown: unknown, Unused: unused}[f.Kind]
		if g == nil {
			k := key{f.Remedy.Dependency, f.Remedy.Dir}
			g = byKey[k]
			if g == nil {
				g = &group{title: f.Remedy.Dependency}
				groups, byKey[k] = append(groups, g), g
				namesakes[g.title]++
			}
			g.atConnection = g.atConnection || f.Remedy.AtConnection
			g.advise(f.Remedy.Advice)
			for _, remedy := range f.also {
				g.advise(cmp.Or(remedy.Advice, remedy.adoption().command(r.dir)))
			}
		}
		g.findings = append(g.findings, f)
	}
	for _, g := range groups {
		if dir := g.findings[0].Remedy.Dir; namesakes[g.title] > 1 && dir != "" {
			g.title += " in " + diag.Relative(r.dir, dir)
		}
		if run, ok := adoption(g.findings); ok {
			g.command = run.command(r.dir)
		}
	}
	return slices.DeleteFunc(append(groups, unjudged, unknown, unused), func(g *group) bool { return g.findings == nil })
}

// count counts a call that is no finding.
func (r *Report) count(c flow.Cover) {
	r.Total++
	switch c {
	case flow.Enforced:
		r.Guarded++
	case flow.Observed:
		r.Observed++
	case flow.Untimed, flow.Uncovered:
		r.TimeoutOff++
	}
}
