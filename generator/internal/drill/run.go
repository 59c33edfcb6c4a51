package drill

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// binary is the compiled tests of one package.
type binary struct {
	Tested
	path    string
	env     []string
	short   bool
	scratch string // for the tests' temporary files, which a crash would leave behind

	tests    map[string]*testOutcome // those that pass without a fault
	overhead time.Duration           // what a run takes besides its tests
	alone    map[string]*outcome     // the healthy run of each test by itself, once that has been needed
}

// site is a place from which a method is called.
type site struct{ method, place string }

// usage is what one test did at one site.
type usage struct {
	attempts, injected int
	// success is the end of the first attempt that succeeded. Its number is zero if none did.
	success probe.Event
	// ways, again and ids are the Callers, Again and IDs of its events.
	ways  [][]string
	again bool
	ids   []string
	// ignored says that an injected fault has had no effect.
	ignored bool
}

// outcome is what one run of a binary showed.
type outcome struct {
	passed   bool
	timedOut bool
	took     time.Duration
	silent   time.Duration // since the last attempt
	output   string        // without events

	tests  map[string]*testOutcome
	last   *testOutcome // the one that was running at the end
	usages map[site]*usage
	// begun has the start of each attempt, by its number at its site.
	begun map[site]map[int]probe.Event
	sent  map[sending]int
}

// sending is a write with some arguments, by one goroutine or, if that is empty, by any.
type sending struct {
	method    string
	args      uint64
	goroutine string
}

// testOutcome is what a run showed of one top-level test.
type testOutcome struct {
	verdict string        // PASS, FAIL, SKIP, or empty if it never ended
	took    time.Duration // with its parallel subtests, which its own report leaves out
	sites   map[site]reach
}

// reach is how often a test has called from a site, and whether some attempt succeeded.
type reach struct {
	attempts  int
	succeeded bool
}

const (
	maxOutput = 4 << 20
	// maxDigests bounds what is kept of a run that calls in a loop.
	maxDigests = 10_000
	// grace is how long a binary may outlive its own -test.timeout, which does not cover TestMain.
	grace = time.Minute
)

// run runs the tests that flags select, one at a time, so that each call is known to be one test's.
// It returns an error only if the binary cannot be run, or ctx ends.
func (b *binary) run(ctx context.Context, plan probe.Plan, timeout time.Duration, flags ...string) (*outcome, error) {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, timeout+grace)
	defer cancel()
	cmd := exec.CommandContext(limited, b.path, append([]string{"-test.v", "-test.parallel=1", "-test.paniconexit0", fmt.Sprint("-test.short=", b.short), "-test.timeout=" + timeout.String()}, flags...)...)
	cmd.Dir, cmd.WaitDelay = b.Dir, time.Second
	cmd.Env = append(append(cmd.Environ(), b.env...), probe.Variable+"="+string(encoded), "TMPDIR="+b.scratch, "GOTRACEBACK=single")
	reader, writer := io.Pipe()
	cmd.Stdout, cmd.Stderr = writer, writer
	isolate(cmd)

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		killGroup(cmd.Process)
		ended <- err
		_ = writer.Close() // it never fails
	}()
	o := read(reader)
	err = <-ended
	o.passed, o.took = err == nil || errors.Is(err, exec.ErrWaitDelay), time.Since(start)
	o.timedOut = !o.passed && stuck.MatchString(o.output)
	return o, ctx.Err()
}

var (
	testStarts = regexp.MustCompile(`=== (?:RUN|CONT|NAME) +([^/\s]+)`)
	testEnds   = regexp.MustCompile(`(?:^|\S)--- (PASS|FAIL|SKIP): ([^/\s]+) \([\d.]+s\)`)
	stuck      = regexp.MustCompile(`(?m)^panic: (test timed out after|deadlock: all goroutines in bubble)`)
)

func read(output io.Reader) *outcome {
	o := &outcome{
		tests: make(map[string]*testOutcome), usages: make(map[site]*usage),
		begun: make(map[site]map[int]probe.Event), sent: make(map[sending]int),
	}
	var text []byte
	last, lastLine := time.Now(), time.Now()
	current := &testOutcome{sites: make(map[site]reach)} // what TestMain does belongs to no test
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if current.verdict == "" {
			current.took += time.Since(lastLine)
		}
		lastLine = time.Now()
		line, encoded, isEvent := strings.Cut(line, probe.Prefix)
		var event probe.Event
		if isEvent && json.Unmarshal([]byte(encoded), &event) == nil {
			o.note(event, current)
			last = time.Now()
		}
		if found := testStarts.FindStringSubmatch(line); found != nil {
			if o.tests[found[1]] == nil {
				o.tests[found[1]] = &testOutcome{sites: make(map[site]reach)}
			}
			current = o.tests[found[1]]
		} else if found := testEnds.FindStringSubmatch(line); found != nil && o.tests[found[2]] != nil {
			o.tests[found[2]].verdict = found[1]
		}
		if text = append(text, line...); len(text) > 2*maxOutput {
			text = text[len(text)-maxOutput:] // a crash comes last
		}
		if err != nil {
			o.output, o.silent, o.last = string(text), time.Since(last), current
			return o
		}
	}
}

func (o *outcome) note(e probe.Event, test *testOutcome) {
	at := site{e.Method, e.Site}
	if o.usages[at] == nil {
		o.usages[at], o.begun[at] = new(usage), make(map[int]probe.Event)
	}
	u := o.usages[at]
	if e.Ignored {
		u.ignored = true
		return
	}
	if e.Injected {
		u.injected++
	}
	if e.Done {
		test.sites[at] = reach{test.sites[at].attempts, true}
		if e.IDs != nil {
			u.ids = e.IDs
		}
		if u.success.Number == 0 || e.Injected {
			u.success = e
		}
		return
	}
	test.sites[at] = reach{test.sites[at].attempts + 1, test.sites[at].succeeded}
	if u.again = u.again || e.Again; e.Callers != nil {
		u.ways = append(u.ways, e.Callers)
	}
	if u.attempts++; e.Number < maxDigests {
		o.begun[at][e.Number] = e
		o.sent[sending{e.Method, e.Args, ""}]++
		o.sent[sending{e.Method, e.Args, e.Goroutine}]++
	}
}

// timesSent returns how many attempts had the arguments of a site's first success, in all or on its goroutine.
func (o *outcome) timesSent(at site, sameGoroutine bool) int {
	done := o.usage(at).success
	before := sending{at.method, o.begun[at][done.Number].Args, ""}
	if sameGoroutine {
		before.goroutine = done.Goroutine
	}
	after := before
	if after.args = done.Args; after == before {
		return o.sent[before]
	}
	return o.sent[before] + o.sent[after]
}

// attempts returns how many a method has had, from all its sites.
func (o *outcome) attempts(method string) (n int) {
	for at, u := range o.usages {
		if at.method == method {
			n += u.attempts
		}
	}
	return n
}

func (o *outcome) usage(at site) usage {
	if u := o.usages[at]; u != nil {
		return *u
	}
	return usage{}
}

// only returns the pattern that selects one top-level test, and of its subtests those that the user's -run does.
func only(test, run string) string {
	if _, subtests, ok := strings.Cut(run, "/"); ok {
		return "^" + test + "$/" + subtests
	}
	return "^" + test + "$"
}
