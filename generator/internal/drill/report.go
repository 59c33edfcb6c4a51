package drill

import (
	"bytes"
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// Kind is what a drill has seen.
type Kind string

// The kinds. The last two are notes, which fail no run.
const (
	NotIdempotent Kind = "not-idempotent"
	RepeatedWrite Kind = "repeated-write"
	Panic         Kind = "panic"
	Hang          Kind = "hang"
	Swallowed     Kind = "swallowed"
	Doubtful      Kind = "doubtful"
)

var rules = map[Kind]string{
	NotIdempotent: "A method that is declared safe to repeat is not",
	RepeatedWrite: "A write is sent again after its reply is lost",
	Panic:         "The code panics when a call fails",
	Hang:          "The code does not end when a call fails",
	Swallowed:     "A test passes although a call fails",
	Doubtful:      "A failing call has an effect that may be harmless",
}

func (k Kind) fails() bool { return k != Swallowed && k != Doubtful }

// Finding is what one fault of one method did in one test.
type Finding struct {
	Kind    Kind
	Pos     token.Position
	Method  *model.Method
	Test    string
	Fault   probe.Fault
	Message string
	Replay  string
}

// doubt makes a note of f.
func (f *Finding) doubt(reason string) *Finding {
	f.Kind, f.Message = Doubtful, f.Message+"; "+reason
	return f
}

// Report is the result of a drill.
type Report struct {
	dir     string
	methods []*model.Method

	mu       sync.Mutex
	findings []Finding
	drilled  map[*model.Method]bool
	reached  map[*model.Method]string // why it has met no fault, if it has not
	// These have tests, as "import/path.TestName": those that fail without a fault, and those that are too slow.
	dropped, spared map[string]bool
}

func newReport(dir string) *Report {
	return &Report{
		dir: dir, drilled: make(map[*model.Method]bool), reached: make(map[*model.Method]string),
		dropped: make(map[string]bool), spared: make(map[string]bool),
	}
}

// has reports whether another test or fault has shown the same already.
func (r *Report) has(f Finding) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.findings, f.same)
}

func (f Finding) same(other Finding) bool {
	return f.Kind == other.Kind && f.Method == other.Method && f.Pos == other.Pos
}

func (r *Report) add(f Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.findings, f.same) {
		r.findings = append(r.findings, f)
	}
}

func (r *Report) markDrilled(m *model.Method) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drilled[m] = true
}

func (r *Report) isDrilled(m *model.Method) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.drilled[m]
}

func (r *Report) markReached(m *model.Method, obstacle string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reached[m] = cmp.Or(obstacle, r.reached[m], "its tests did not meet the fault when they ran alone")
}

func (r *Report) spare(pkg, test string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spared[pkg+"."+test] = true
}

func (r *Report) drop(pkg, test string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropped[pkg+"."+test] = true
}

// Failed reports whether there is a finding that is more than a note.
func (r *Report) Failed() bool { return len(r.sorted(true)) > 0 }

// sorted returns the findings, or else the notes, in the order of the source.
func (r *Report) sorted(failing bool) []Finding {
	found := slices.DeleteFunc(slices.Clone(r.findings), func(f Finding) bool { return f.Kind.fails() != failing })
	slices.SortFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Message, b.Message))
	})
	return found
}

func (r *Report) place(f Finding) string {
	return fmt.Sprintf("%s:%d", diag.Relative(r.dir, f.Pos.Filename), f.Pos.Line)
}

// undrilled returns the names of the methods that have met no fault, by the reason.
func (r *Report) undrilled() map[string][]string {
	names := make(map[string][]string)
	for _, m := range r.methods {
		reason := cmp.Or(whyNotDrilled(m), r.reached[m], "no test reaches it")
		if !r.drilled[m] {
			names[reason] = append(names[reason], m.FullName())
		}
	}
	return names
}

// summary returns the report's last lines.
func (r *Report) summary() (lines []string) {
	if len(r.dropped) > 0 {
		lines = append(lines, "Left out, because they fail once wrapped, with no fault: "+strings.Join(slices.Sorted(maps.Keys(r.dropped)), ", "))
	}
	if len(r.spared) > 0 {
		lines = append(lines, "Some calls are reached only by slow tests, which -run brings in: "+strings.Join(slices.Sorted(maps.Keys(r.spared)), ", "))
	}
	undrilled := r.undrilled()
	for _, reason := range slices.Sorted(maps.Keys(undrilled)) {
		lines = append(lines, fmt.Sprintf("Not drilled, because %s: %s", reason, strings.Join(undrilled[reason], ", ")))
	}
	count := fmt.Sprint(len(r.sorted(true)), " findings")
	if len(r.sorted(true)) == 1 {
		count = "1 finding"
	}
	return append(lines, fmt.Sprintf("%d of %d methods drilled, %s", len(r.drilled), len(r.methods), count))
}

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
		fmt.Fprintln(&out, strings.Join(r.summary(), "\n"))
	default:
		for _, f := range r.sorted(false) {
			fmt.Fprintf(&out, "%s: note: %s\n", r.place(f), f.Message)
		}
		for _, f := range r.sorted(true) {
			fmt.Fprintf(&out, "%s: %s\n\treplay: %s\n", r.place(f), f.Message, f.Replay)
		}
		fmt.Fprintln(&out, strings.Join(r.summary(), "\n"))
	}
	return out.Bytes(), err
}

func (r *Report) results() (results []diag.Result) {
	for _, f := range slices.Concat(r.sorted(true), r.sorted(false)) {
		results = append(results, diag.Result{Rule: string(f.Kind), Description: rules[f.Kind], Pos: f.Pos, Text: f.Message + "\nreplay: " + f.Replay, Fails: f.Kind.fails()})
	}
	return results
}

func (r *Report) writeMarkdown(out *bytes.Buffer) {
	if all := slices.Concat(r.sorted(true), r.sorted(false)); len(all) > 0 {
		fmt.Fprintln(out, "| Place | Kind | What happened | Replay |\n|---|---|---|---|")
		for _, f := range all {
			fmt.Fprintf(out, "| %s | %s | %s | %s |\n", diag.EscapeMarkdown(r.place(f)), f.Kind, diag.EscapeMarkdown(f.Message), diag.EscapeMarkdown(f.Replay))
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
			list = append(list, entry{f.Kind, f.Method.Client.Name, f.Method.Name, f.Test, f.Fault, diag.Relative(r.dir, f.Pos.Filename), f.Pos.Line, f.Message, f.Replay})
		}
		return list
	}
	notDrilled := slices.Concat(slices.Collect(maps.Values(r.undrilled()))...)
	slices.Sort(notDrilled)
	return diag.WriteIndented(out, struct {
		Drilled      int      `json:"drilled"`
		Total        int      `json:"total"`
		Findings     []entry  `json:"findings"`
		Notes        []entry  `json:"notes"`
		NotDrilled   []string `json:"not_drilled"`
		DroppedTests []string `json:"dropped_tests"`
	}{len(r.drilled), len(r.methods), entries(r.sorted(true)), entries(r.sorted(false)), append([]string{}, notDrilled...), append([]string{}, slices.Sorted(maps.Keys(r.dropped))...)})
}
