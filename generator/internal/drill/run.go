package drill

import (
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
	runner  string // the path of test2json
	env     []string
	short   bool
	scratch string // for the tests' temporary files, which a crash would leave behind

	tests    map[string]*testOutcome // those that pass without a fault, with their subtests
	overhead time.Duration           // what a run takes besides its tests
	alone    map[string]*outcome     // the healthy run of each test by itself, once that has been needed
}

// grace is how long a binary may outlive its own -test.timeout, which does not cover TestMain.
const grace = time.Minute

// run runs the tests that flags select. It returns an error only if the binary cannot be run, or ctx ends.
func (b *binary) run(ctx context.Context, plan probe.Plan, timeout time.Duration, flags ...string) (*outcome, error) {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, timeout+grace)
	defer cancel()
	args := []string{b.path, "-test.v=test2json", "-test.paniconexit0", fmt.Sprint("-test.short=", b.short), "-test.timeout=" + timeout.String()}
	// The binary is not test2json's child, since that would wait for the servers which a crashed test leaves running.
	tests, converter := exec.CommandContext(limited, args[0], append(args[1:], flags...)...), exec.CommandContext(ctx, b.runner)
	tests.Dir, tests.WaitDelay = b.Dir, time.Second
	tests.Env = append(append(tests.Environ(), b.env...), probe.Variable+"="+string(encoded), "TMPDIR="+b.scratch, "GOTRACEBACK=single")
	isolate(tests)
	text, err := converter.StdinPipe()
	if err != nil {
		return nil, err
	}
	events, err := converter.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := converter.Start(); err != nil {
		return nil, err
	}
	tests.Stdout, tests.Stderr = text, text

	start := time.Now()
	ended := make(chan error, 1)
	go func() {
		err := tests.Run()
		if tests.Process != nil {
			killGroup(tests.Process)
		}
		ended <- err
		_ = text.Close() // it fails only if the converter has gone, which Wait reports
	}()
	o := read(events)
	_, _ = io.Copy(io.Discard, events) // nothing is left, unless the converter has printed something other than JSON
	err, converting := <-ended, converter.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case tests.Process == nil:
		return nil, err
	case converting != nil:
		return nil, fmt.Errorf("test2json: %w", converting)
	}
	o.passed, o.took = err == nil || errors.Is(err, exec.ErrWaitDelay), time.Since(start)
	o.timedOut = !o.passed && stuck.MatchString(o.output)
	return o, nil
}

// stuck matches what package testing and the runtime say of a test that does not end.
var stuck = regexp.MustCompile(`(?m)^panic: (test timed out after|deadlock: all goroutines in bubble)`)

// only returns the pattern that selects one test, and of a top-level test's subtests those that the user's -run does.
func only(test, run string) string {
	names := strings.Split(test, "/")
	for i, name := range names {
		names[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	if _, subtests, ok := strings.Cut(run, "/"); ok && len(names) == 1 {
		names = append(names, subtests)
	}
	return strings.Join(names, "/")
}
