package audit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// Render returns the report in one of the formats of [diag.Render].
func (r *Report) Render(format diag.Format) ([]byte, error) {
	return diag.Render(printed{r}, format, "audit", r.dir)
}

// printed is a report as a [diag.Report].
type printed struct{ *Report }

func (f Finding) sentence() string {
	if f.NoDeadline && f.Kind.fails() && f.Kind != NoDeadline {
		return f.Message + ", and has no deadline"
	}
	return f.Message
}

const guardConnections = "resilgen init --all --wire"

// fixes returns what to do about a group, with the init command for its type last.
func (g *group) fixes() []string {
	fixes := slices.Clone(g.advice)
	if g.command != "" {
		fixes = append(fixes, g.command)
	}
	switch {
	case !g.atConnection:
		return fixes
	case len(fixes) == 0:
		return []string{guardConnections}
	}
	return append([]string{guardConnections, "or, for a typed wrapper:"}, fixes...)
}

// Summary returns the report's last lines.
func (r printed) Summary() (lines []string) {
	if r.Accepted > 0 {
		lines = append(lines, fmt.Sprintf("%d accepted with //resil:unguarded", r.Accepted))
	}
	if r.Known > 0 {
		lines = append(lines, fmt.Sprintf("%d in the baseline", r.Known))
	}
	if r.LifeCycle > 0 {
		lines = append(lines, fmt.Sprintf("%d at start-up or clean-up, which need no policy", r.LifeCycle))
	}
	last := fmt.Sprintf("%d of %d guarded", r.Guarded, r.Total)
	if r.Observed > 0 {
		last += fmt.Sprintf(", %d observed", r.Observed)
		lines = append(lines, "An observed timeout cuts nothing yet. resilgen tune --write enforces it.")
	}
	if r.TimeoutOff > 0 {
		last += fmt.Sprintf(", %d with timeout off", r.TimeoutOff)
	}
	switch unjudged := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != Unjudged })); {
	case unjudged == 1:
		last += ", and 1 package not judged"
	case unjudged > 1:
		last += fmt.Sprintf(", and %d packages not judged", unjudged)
	}
	return append(lines, last)
}

func (r printed) WriteText(out *bytes.Buffer) {
	for _, g := range r.groups() {
		fmt.Fprintln(out, "#", g.title)
		for _, f := range g.findings {
			fmt.Fprintf(out, "%s: %s\n", diag.Place(r.dir, f.Pos), f.sentence())
		}
		for _, fix := range g.fixes() {
			fmt.Fprintf(out, "\t%s\n", fix)
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, strings.Join(r.Summary(), "\n"))
}

func (r printed) WriteMarkdown(out *bytes.Buffer) {
	for _, g := range r.groups() {
		fmt.Fprintf(out, "### %s\n\n| Place | Finding |\n|---|---|\n", diag.EscapeMarkdown(g.title))
		for _, f := range g.findings {
			fmt.Fprintf(out, "| %s | %s |\n", diag.EscapeMarkdown(diag.Place(r.dir, f.Pos)), diag.EscapeMarkdown(f.sentence()))
		}
		if g.atConnection {
			fmt.Fprintf(out, "\nTo guard their connections, run `%s`.\n", guardConnections)
		}
		for _, advice := range g.advice {
			fmt.Fprintf(out, "\nTo guard them, %s.\n", diag.EscapeMarkdown(advice))
		}
		if g.command != "" {
			fmt.Fprintf(out, "\n    %s\n", strings.ReplaceAll(g.command, "\n", "\n    "))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, strings.Join(r.Summary(), "\n\n"))
}

func (r printed) Document() any {
	type entry struct {
		File       string `json:"file"`
		Line       int    `json:"line"`
		Column     int    `json:"column"`
		Kind       Kind   `json:"kind"`
		Dependency string `json:"dependency,omitempty"`
		Function   string `json:"function,omitempty"`
		Call       string `json:"call,omitempty"`
		NoDeadline bool   `json:"no_deadline"`
		Message    string `json:"message"`
		Fix        string `json:"fix,omitempty"`
	}
	document := struct {
		Guarded    int     `json:"guarded"`
		Observed   int     `json:"observed"`
		TimeoutOff int     `json:"timeout_off"`
		Total      int     `json:"total"`
		Accepted   int     `json:"accepted"`
		Known      int     `json:"baseline"`
		LifeCycle  int     `json:"life_cycle"`
		Findings   []entry `json:"findings"`
		Unjudged   []entry `json:"unjudged"`
		Unknown    []entry `json:"unknown"`
		Unused     []entry `json:"unused"`
	}{r.Guarded, r.Observed, r.TimeoutOff, r.Total, r.Accepted, r.Known, r.LifeCycle, []entry{}, []entry{}, []entry{}, []entry{}}
	for _, g := range r.groups() {
		for _, f := range g.findings {
			list := &document.Findings
			if !f.Kind.fails() {
				list = map[Kind]*[]entry{Unjudged: &document.Unjudged, Unknown: &document.Unknown, Unused: &document.Unused}[f.Kind]
			}
			*list = append(*list, entry{
				diag.Relative(r.dir, f.Pos.Filename), f.Pos.Line, f.Pos.Column, f.Kind, f.Remedy.Dependency, f.Function, f.Call, f.NoDeadline, f.Message, strings.Join(g.fixes(), "\n"),
			})
		}
	}
	return document
}

var rules = map[Kind]string{
	Bare:       "An outbound call has no policy",
	Bypass:     "A call goes round a wrapper",
	Skipped:    "A wrapper forwards an outbound call without a policy",
	Unwired:    "An annotated interface is never wrapped",
	NoDeadline: "A wrapper's deadline does not reach an outbound call",
	Unjudged:   "A library reaches the network, and has no description",
	Unknown:    "A call may have no policy",
	Unused:     "An unguarded directive accepts nothing",
}

func (r printed) Results() (results []diag.Result) {
	for _, g := range r.groups() {
		for _, f := range g.findings {
			text := strings.Join(append([]string{f.sentence()}, g.fixes()...), "\n")
			results = append(results, diag.Result{Rule: string(f.Kind), Description: rules[f.Kind], Pos: f.Pos, Text: text, Fails: f.Kind.fails()})
		}
	}
	return results
}
