package drill

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// site is a place from which a method is called, or from which requests of one kind are sent.
type site struct{ method, place string }

// attempt is what the events of one attempt say.
type attempt struct {
	site
	number    int
	goroutine string
	frames    []probe.Frame
	sent      probe.Request
	// args and argsAfter are digests of a write's arguments, which its implementation may have filled in.
	args, argsAfter uint64
	reply           uint64
	implementation  string
	mock            bool
	done, injected  bool
}

// usage is what one run did at one site.
type usage struct {
	attempts, injected int
	// success is the attempt whose reply was lost, or else the first that succeeded. It is zero if none did.
	success attempt
	ids     []string
	// ignored says that an injected fault has had no effect.
	ignored bool
}

// outcome is what one run of a binary showed.
type outcome struct {
	passed   bool
	timedOut bool
	ended    bool // the binary has given its verdict, and so has not crashed
	took     time.Duration
	silent   time.Duration // since the last attempt
	output   string        // without events

	tests  map[string]*testOutcome
	last   *testOutcome // the top-level one that was running at the end
	usages map[site]*usage
	// attempts are in the order of their starts. Of each site's, the first maxKept are kept.
	attempts []*attempt

	begun map[site]map[int]*attempt
	ways  map[int][]probe.Frame
}

// testOutcome is what a run showed of one test. All of it but the verdict includes the subtests.
type testOutcome struct {
	verdict string        // pass, fail, skip, or empty if it never ended
	took    time.Duration // with its parallel subtests, which its own report leaves out
	sites   map[site]reach
	output  tail
}

// reach is what a test has sent from a site.
type reach struct {
	// These are of the first attempt that succeeded, or else of the first.
	sent      probe.Request
	frames    []probe.Frame
	succeeded bool
}

const (
	maxOutput     = 4 << 20
	maxTestOutput = 16 << 10
	// maxKept bounds what is kept of a run that calls in a loop.
	maxKept = 10_000
)

// tail keeps the end of a text, since a crash comes last.
type tail []byte

func (t *tail) add(text string, size int) {
	*t = append(*t, text...)
	if len(*t) > 2*size {
		*t = (*t)[len(*t)-size:]
	}
}

// read takes the output of test2json. The tests run one at a time, so each attempt is known to be one test's.
func read(events io.Reader) *outcome {
	o := &outcome{
		tests: make(map[string]*testOutcome), usages: make(map[site]*usage),
		begun: make(map[site]map[int]*attempt), ways: make(map[int][]probe.Frame),
	}
	var (
		output  tail
		line    strings.Builder // test2json cuts long ones up
		current string
		running []*testOutcome // the current test, after those that it is a subtest of
	)
	lastAttempt, lastEvent := time.Now(), time.Now()
	for decoder := json.NewDecoder(events); ; {
		var event struct{ Action, Test, Output string }
		err := decoder.Decode(&event)
		for _, test := range running {
			if test.verdict == "" {
				test.took += time.Since(lastEvent)
			}
		}
		if err != nil {
			o.output, o.silent = string(output)+line.String(), time.Since(lastAttempt)
			return o
		}
		// A parallel test's verdict may come after the next has begun, so only these say which one is running.
		switch {
		case event.Action == "run", event.Action == "cont":
			current = event.Test
		case event.Action != "output" && event.Test == current:
			current = current[:max(0, strings.LastIndex(current, "/"))]
		}
		lastEvent, running = time.Now(), o.lineage(current)
		if running != nil {
			o.last = running[0]
		}
		switch event.Action {
		case "pass", "fail", "skip":
			if test := o.tests[event.Test]; test != nil {
				test.verdict = event.Action
			} else {
				o.ended = true
			}
		case "output":
			line.WriteString(event.Output)
			if !strings.HasSuffix(event.Output, "\n") && strings.Contains(line.String(), probe.Prefix[:1]) {
				continue
			}
			text, encoded, _ := strings.Cut(line.String(), probe.Prefix)
			line.Reset()
			var probed probe.Event
			if json.Unmarshal([]byte(encoded), &probed) == nil {
				o.note(probed, running)
				lastAttempt = time.Now()
			}
			output.add(text, maxOutput)
			if printing := o.lineage(cmp.Or(event.Test, current)); printing != nil {
				printing[0].output.add(text, maxTestOutput)
			}
		}
	}
}

// lineage returns the named test after those that it is a subtest of. What TestMain does belongs to no test.
func (o *outcome) lineage(name string) (tests []*testOutcome) {
	if name == "" {
		return nil
	}
	if slash := strings.LastIndex(name, "/"); slash >= 0 {
		tests = o.lineage(name[:slash])
	}
	if o.tests[name] == nil {
		o.tests[name] = &testOutcome{sites: make(map[site]reach)}
	}
	return append(tests, o.tests[name])
}

func (o *outcome) note(e probe.Event, tests []*testOutcome) {
	at := site{e.Method, e.Site}
	if o.usages[at] == nil {
		o.usages[at], o.begun[at] = new(usage), make(map[int]*attempt)
	}
	u := o.usages[at]
	if e.Injected {
		u.injected++
	}
	switch a := o.begun[at][e.Number]; {
	case e.Ignored:
		u.ignored = true
	case !e.Done:
		o.begin(at, e, tests)
	case a != nil:
		a.done, a.injected, a.argsAfter, a.reply = true, e.Injected, e.Args, e.Reply
		if !u.success.done || e.Injected {
			u.success = *a
		}
		if e.IDs != nil {
			u.ids = e.IDs
		}
		for _, test := range tests {
			if !test.sites[at].succeeded {
				test.sites[at] = reach{a.sent, a.frames, true}
			}
		}
	}
}

func (o *outcome) begin(at site, e probe.Event, tests []*testOutcome) {
	o.usages[at].attempts++
	if e.Frames != nil {
		o.ways[e.Way] = e.Frames
	}
	for _, test := range tests {
		if _, isKnown := test.sites[at]; !isKnown {
			test.sites[at] = reach{e.Sent, o.ways[e.Way], false}
		}
	}
	if e.Number <= maxKept {
		a := &attempt{
			site: at, number: e.Number, goroutine: e.Goroutine, frames: o.ways[e.Way], sent: e.Sent,
			args: e.Args, argsAfter: e.Args, implementation: e.Type, mock: e.Mock, injected: e.Injected,
		}
		o.begun[at][e.Number], o.attempts = a, append(o.attempts, a)
	}
}

func (o *outcome) usage(at site) usage {
	if u := o.usages[at]; u != nil {
		return *u
	}
	return usage{}
}

// faulted returns the attempts that have met a fault.
func (o *outcome) faulted() []*attempt {
	return slices.DeleteFunc(slices.Clone(o.attempts), func(a *attempt) bool { return !a.injected })
}

// timesApplied returns how many attempts like this one the dependency has taken, in all or from its goroutine.
func (o *outcome) timesApplied(like attempt, sameGoroutine bool) (n int) {
	for _, a := range o.attempts {
		// A server that refuses the repeat, as over a unique key, has made it harmless. A fake's refusal proves nothing.
		isTaken := a.done || a.implementation != ""
		if isTaken && a.method == like.method && (a.args == like.args || a.args == like.argsAfter) && (!sameGoroutine || a.goroutine == like.goroutine) {
			n++
		}
	}
	return n
}

// attemptsOf returns how many a method has had, from all its sites.
func (o *outcome) attemptsOf(method string) (n int) {
	for at, u := range o.usages {
		if at.method == method {
			n += u.attempts
		}
	}
	return n
}
