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

// Render returns the report as "json", "markdown", "github", "sarif", or else as text.
func (r *Report) Render(format string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch format {
	case "json":
		err = r.writeJSON(&out)
	case "sarif":
		err = diag.WriteSARIF(&out, r.dir, r.results())
	case "markdown":
		r.writeMarkdown(&out)
	case "github":
		for _, result := range r.results() {
			out.WriteString(result.WorkflowCommand("drill", r.dir))
		}
		// A test's output may have lines that the runner would take for commands.
		fmt.Fprintln(&out, strings.ReplaceAll(strings.Join(r.summary(), "\n"), "\n\t", "\n| "))
	default:
		for _, f := range r.shown() {
			if f.Kind.fails() {
				fmt.Fprintf(&out, "%s: %s (%s)\n\treplay: %s\n", r.place(f.Pos), f.Message, f.Kind, f.Replay)
			} else {
				fmt.Fprintf(&out, "%s: note: %s\n", r.place(f.Pos), f.Message)
			}
		}
		fmt.Fprintln(&out, strings.Join(r.summary(), "\n"))
	}
	return out.Bytes(), err
}

func (r *Report) results() (results []diag.Result) {
	for _, f := range r.shown() {
		results = append(results, diag.Result{Rule: string(f.Kind), Description: rules[f.Kind], Pos: f.Pos, Text: f.Message + "\nreplay: " + f.Replay, Fails: f.Kind.fails()})
	}
	return results
}

func (r *Report) writeMarkdown(out *bytes.Buffer) {
	if all := r.shown(); len(all) > 0 {
		fmt.Fprintln(out, "| Place | Kind | What happened | Replay |\n|---|---|---|---|")
		for _, f := range all {
			fmt.Fprintf(out, "| %s | %s | %s | %s |\n", diag.EscapeMarkdown(r.place(f.Pos)), f.Kind, diag.EscapeMarkdown(f.Message), diag.EscapeMarkdown(f.Replay))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, diag.EscapeMarkdown(strings.Join(r.summary(), "\n\n")))
}

func (r *Report) writeJSON(out *bytes.Buffer) error {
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
	return diag.WriteIndented(out, struct {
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
	})
}
