package drill

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// Render returns the report in one of the formats of [diag.Render].
func (r *Report) Render(format diag.Format) ([]byte, error) {
	return diag.Render(printed{r}, format, "drill", r.dir)
}

// printed is a report as a [diag.Report].
type printed struct{ *Report }

func (r printed) WriteText(out *bytes.Buffer) {
	for _, f := range r.shown() {
		if f.Kind.fails() {
			fmt.Fprintf(out, "%s: %s (%s)\n\treplay: %s\n", r.place(f.Pos), f.Message, f.Kind, f.Replay)
		} else {
			fmt.Fprintf(out, "%s: note: %s\n", r.place(f.Pos), f.Message)
		}
	}
	fmt.Fprintln(out, strings.Join(r.Summary(), "\n"))
}

func (r printed) Results() (results []diag.Result) {
	for _, f := range r.shown() {
		results = append(results, diag.Result{Rule: string(f.Kind), Description: rules[f.Kind], Pos: f.Pos, Text: f.Message + "\nreplay: " + f.Replay, Fails: f.Kind.fails()})
	}
	return results
}

func (r printed) WriteMarkdown(out *bytes.Buffer) {
	if all := r.shown(); len(all) > 0 {
		fmt.Fprintln(out, "| Place | Kind | What happened | Replay |\n|---|---|---|---|")
		for _, f := range all {
			fmt.Fprintf(out, "| %s | %s | %s | %s |\n", diag.EscapeMarkdown(r.place(f.Pos)), f.Kind, diag.EscapeMarkdown(f.Message), diag.EscapeMarkdown(f.Replay))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, diag.EscapeMarkdown(strings.Join(r.Summary(), "\n\n")))
}

func (r printed) Document() any {
	type entry struct {
		Kind    Kind        `json:"kind"`
		Client  string      `json:"client"`
		Method  string      `json:"method"`
		Test    string      `json:"test"`
		Fault   probe.Fault `json:"fault"`
		File    string      `json:"file"`
		Line    int         `json:"line"`
		Message string      `json:"message"`
		Replay  string      `json:"replay"`
	}
	entries := func(findings []Finding) []entry {
		list := []entry{}
		for _, f := range findings {
			client, method, _ := strings.Cut(f.subject.name, " ")
			if m := f.subject.method; m != nil {
				client, method = m.Client.Name, m.Name
			}
			list = append(list, entry{f.Kind, client, method, f.Test, f.Fault, diag.Relative(r.dir, f.Pos.Filename), f.Pos.Line, f.Message, f.Replay})
		}
		return list
	}
	notDrilled := slices.Concat(slices.Collect(maps.Values(r.undrilled()))...)
	slices.Sort(notDrilled)
	outputs := make(map[string]string)
	for test, left := range r.dropped {
		outputs[test] = left.output
	}
	return struct {
		Drilled       int               `json:"drilled"`
		Total         int               `json:"total"`
		WhyNothing    string            `json:"why_nothing,omitempty"`
		Findings      []entry           `json:"findings"`
		Accepted      []entry           `json:"accepted"`
		Notes         []entry           `json:"notes"`
		NotDrilled    []string          `json:"not_drilled"`
		DroppedTests  []string          `json:"dropped_tests"`
		DroppedOutput map[string]string `json:"dropped_output"`
	}{
		r.drilled(), len(r.subjects), r.whyNothing(), entries(r.failing()), entries(r.accepted()), entries(r.notes()),
		append([]string{}, notDrilled...), append([]string{}, slices.Sorted(maps.Keys(r.dropped))...), outputs,
	}
}

// Summary returns the report's last paragraphs.
func (r printed) Summary() (lines []string) {
	for _, test := range slices.Sorted(maps.Keys(r.dropped)) {
		lines = append(lines, fmt.Sprintf("Left out %s, because %s:\n\t%s", test, r.dropped[test].reason, strings.ReplaceAll(r.dropped[test].output, "\n", "\n\t")))
	}
	if len(r.spared) > 0 {
		lines = append(lines, "Some calls are reached only by slow tests, which -run brings in: "+strings.Join(slices.Sorted(maps.Keys(r.spared)), ", "))
	}
	undrilled := r.undrilled()
	for _, reason := range slices.Sorted(maps.Keys(undrilled)) {
		lines = append(lines, fmt.Sprintf("Not drilled, because %s: %s", reason, strings.Join(undrilled[reason], ", ")))
	}
	if r.drilled() == 0 {
		return append(lines, r.whyNothing())
	}
	var drilled []string
	if n, total := r.count(true); total > 0 {
		drilled = append(drilled, fmt.Sprintf("%d of %d methods", n, total))
	}
	if n, total := r.count(false); total > 0 {
		drilled = append(drilled, fmt.Sprintf("%d of %d calls at connections", n, total))
	}
	last := strings.Join(drilled, " and ") + " drilled, " + diag.Count(len(r.failing()), "finding")
	if n := len(r.accepted()); n > 0 {
		last += fmt.Sprintf(", %d accepted", n)
	}
	if n := len(r.notes()); n > 0 && !r.showNotes {
		last += ", " + diag.Count(n, "note") + " (see -v)"
	}
	return append(lines, last)
}

// whyNothing returns the last line of a run that has drilled nothing, or "" for any other.
func (r *Report) whyNothing() string {
	const start = "Nothing was drilled, so this run shows nothing: "
	switch {
	case r.drilled() > 0:
		return ""
	case r.source.Tested == nil:
		return start + "these packages have no tests."
	case len(r.subjects)+len(r.dropped) > 0:
		return start + "no test that passes has met a fault."
	}
	return start + "in no test does the code call an annotated interface, or send through net/http, database/sql, gRPC or go-redis v9."
}
