package drill

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"sync"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// Kind is what a drill has seen.
type Kind string

// The kinds. The last two are notes, which fail no run.
const (
	NotIdempotent Kind = annotation.NotIdempotent
	RepeatedWrite Kind = annotation.RepeatedWrite
	Panic         Kind = annotation.Panic
	Hang          Kind = annotation.Hang
	Destroys      Kind = annotation.DestroysOnFailure
	Swallowed     Kind = "swallowed"
	Doubtful      Kind = "doubtful"
)

var rules = map[Kind]string{
	NotIdempotent: "A method that is declared safe to repeat is not",
	RepeatedWrite: "A write is sent again after its reply is lost",
	Panic:         "The code panics when a call fails",
	Hang:          "The code does not end when a call fails",
	Destroys:      "The code deletes or overwrites a record when a read of it fails",
	Swallowed:     "A test passes although a call fails",
	Doubtful:      "A failing call has an effect that may be harmless",
}

func (k Kind) fails() bool { return k != Swallowed && k != Doubtful }

// Finding is what one fault did at one site in one test.
type Finding struct {
	Kind    Kind
	Pos     token.Position
	Test    string
	Fault   probe.Fault
	Message string
	Replay  string

	subject  subject
	accepted bool // by a directive
}

func (f Finding) fails() bool { return f.Kind.fails() && !f.accepted }

// doubt makes a note of f.
func (f *Finding) doubt(reason string) *Finding {
	f.Kind, f.Message = Doubtful, f.Message+"; "+reason
	return f
}

// same reports whether one edit would mend both. A line that panics, waits or destroys may do so for several calls.
func (f Finding) same(other Finding) bool {
	isOfLine := f.Kind == Panic || f.Kind == Hang || f.Kind == Destroys || f.Kind == Doubtful
	return f.Kind == other.Kind && f.Pos == other.Pos && (isOfLine || f.subject.name == other.subject.name)
}

// Report is the result of a drill.
type Report struct {
	dir       string
	source    *source
	showNotes bool

	mu       sync.Mutex
	findings []Finding
	// subjects has the guarded methods, and the requests that a test has sent. Each is given why it has met no fault, or "" if it has.
	subjects map[subject]string
	// These have tests, as "import/path.TestName": those that cannot be used, and those that are too slow.
	dropped map[string]leftOut
	spared  map[string]bool
	// unbuilt says that the tests of some package have not compiled.
	unbuilt bool
}

// leftOut is why a test is not used, and the end of what it has printed.
type leftOut struct{ reason, output string }

const unreached = "no test reaches it"

func newReport(dir string, source *source, methods []subject, showNotes bool) *Report {
	r := &Report{dir: dir, source: source, showNotes: showNotes, subjects: make(map[subject]string), dropped: make(map[string]leftOut), spared: make(map[string]bool)}
	for _, s := range methods {
		r.subjects[s] = cmp.Or(whyNotDrilled(s.method), unreached)
	}
	return r
}

// has reports whether another test or fault has shown the same already.
func (r *Report) has(f Finding) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.findings, f.same)
}

func (r *Report) add(f Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.findings, f.same) {
		r.findings = append(r.findings, f)
	}
}

func (r *Report) markDrilled(s subject) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.subjects[s] = ""
}

func (r *Report) isDrilled(s subject) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	obstacle, known := r.subjects[s]
	return known && obstacle == ""
}

// markReached notes that a test reaches a subject. The obstacle may be empty if none is known yet.
func (r *Report) markReached(s subject, obstacle string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, known := r.subjects[s]; !known || earlier == unreached || earlier != "" && obstacle != "" {
		r.subjects[s] = cmp.Or(obstacle, "its tests did not meet the fault when they ran alone")
	}
}

func (r *Report) spare(test string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spared[test] = true
}

// shownLines is how much of its output a test that is left out comes with.
const shownLines = 20

func (r *Report) drop(test, reason, output string) {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "=== ") })
	// A crash says what it is first, and a test that fails says so last.
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "panic: ") })
	if start < 0 {
		start = max(0, len(lines)-shownLines)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropped[test] = leftOut{reason, strings.Join(lines[start:min(len(lines), start+shownLines)], "\n")}
}

func (r *Report) dropPackage(path, output string) {
	r.drop(path, "its tests do not build", output)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unbuilt = true
}

// Failed reports whether there is a finding, the tests of a package do not build, or nothing has been drilled.
func (r *Report) Failed() bool { return len(r.failing()) > 0 || r.unbuilt || r.drilled() == 0 }

func (r *Report) failing() []Finding { return r.sorted(Finding.fails) }

func (r *Report) notes() []Finding { return r.sorted(func(f Finding) bool { return !f.Kind.fails() }) }

func (r *Report) accepted() []Finding { return r.sorted(func(f Finding) bool { return f.accepted }) }

// shown returns the findings, and the notes if those are asked for.
func (r *Report) shown() []Finding {
	if r.showNotes {
		return slices.Concat(r.notes(), r.failing())
	}
	return r.failing()
}

// sorted returns some of the findings in the order of the source.
func (r *Report) sorted(keep func(Finding) bool) []Finding {
	found := slices.DeleteFunc(slices.Clone(r.findings), func(f Finding) bool { return !keep(f) })
	slices.SortFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Message, b.Message))
	})
	return found
}

func (r *Report) place(pos token.Position) string {
	return fmt.Sprintf("%s:%d", diag.Relative(r.dir, pos.Filename), pos.Line)
}

// label names a subject for people.
func (r *Report) label(s subject) string {
	switch {
	case s.method != nil:
		return s.method.FullName()
	case s.place == probe.Library:
		return s.name + " of a library"
	}
	return s.name + " at " + r.place(r.source.position(s.place))
}

// undrilled returns the labels of the subjects that have met no fault, by the reason.
func (r *Report) undrilled() map[string][]string {
	labels := make(map[string][]string)
	for s, reason := range r.subjects {
		if reason != "" {
			labels[reason] = append(labels[reason], r.label(s))
			slices.Sort(labels[reason])
		}
	}
	return labels
}

func (r *Report) drilled() int {
	methods, _ := r.count(true)
	requests, _ := r.count(false)
	return methods + requests
}

// count is of the methods, or else of the calls at connections.
func (r *Report) count(methods bool) (drilled, total int) {
	for s, obstacle := range r.subjects {
		if (s.method != nil) != methods {
			continue
		}
		total++
		if obstacle == "" {
			drilled++
		}
	}
	return drilled, total
}
