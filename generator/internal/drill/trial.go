package drill

import (
	"context"
	"errors"
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// trial is one test, and one site that it reaches.
type trial struct {
	*drill
	binary   *binary
	test     string
	focus    string // a flag that narrows the test, or ""
	subject  subject
	at       site
	surveyed reach    // in the healthy run of all the tests
	first    *outcome // under the first fault
}

const (
	// confirmations is how often a finding has to come again.
	confirmations = 2
	// A run counts as stuck after patience, and slowdown times its healthy time. One that confirms a hang gets twice that.
	patience = time.Second
	slowdown = 4
)

// errUnfit says that a test cannot show what a fault does at a site.
var errUnfit = errors.New("the test does not meet the fault when it runs alone")

// meetAll reports what each fault does. It stops at a hang.
func (t *trial) meetAll(ctx context.Context) (hangs bool, _ error) {
	for _, fault := range t.faults() {
		if t.first != nil && t.onlyTheTestCalls() {
			break
		}
		found, err := t.meet(ctx, fault)
		if err != nil {
			return false, err
		}
		if found == nil {
			continue
		}
		t.report.add(*found)
		if found.Kind == Hang {
			return true, nil
		}
	}
	return false, nil
}

// meet runs the test with one fault. It returns what it saw, confirmed if that is a finding, or nil.
func (t *trial) meet(ctx context.Context, fault probe.Fault) (*Finding, error) {
	first, err := t.judge(ctx, fault, 1)
	if err != nil || first == nil || !first.fails() || t.report.has(*first) {
		return first, err
	}
	for range confirmations {
		again, err := t.judge(ctx, fault, 2)
		if err != nil || again == nil || again.Kind != first.Kind {
			return nil, err
		}
	}
	return first, nil
}

// healthy returns the run of the test alone and without a fault. It is nil until [trial.runAlone] has made it.
func (t *trial) healthy() *outcome { return t.binary.alone[t.test+t.focus] }

// cost returns how long a healthy run of the test takes.
func (t *trial) cost() time.Duration {
	if t.healthy() != nil {
		return t.healthy().took
	}
	return t.binary.overhead + t.binary.tests[t.test].took
}

// runAlone makes the run that a faulted one is compared with. Most faulted runs leave nothing to compare, so it is put off.
func (t *trial) runAlone(ctx context.Context) error {
	if t.healthy() == nil {
		o, err := t.binary.run(ctx, probe.Plan{}, time.Minute+slowdown*t.cost(), t.selection()...)
		if err != nil {
			return err
		}
		t.binary.alone[t.test+t.focus] = o
	}
	// A subtest that needs its siblings is no loss, since its parent is tried next. So is a spec's suite.
	if !t.healthy().passed && !strings.Contains(t.test, "/") && t.focus == "" {
		t.report.drop(t.binary.Path+"."+t.test, "it fails when it runs alone", t.healthy().output)
	}
	if !t.healthy().passed || t.healthy().usage(t.at).attempts == 0 {
		return errUnfit
	}
	return nil
}

func (t *trial) selection() []string {
	flags := []string{"-test.run=" + only(t.test, t.options.Run), "-test.skip=" + t.options.Skip}
	if t.focus != "" {
		return append(flags, t.focus)
	}
	return flags
}

func (t *trial) run(ctx context.Context, fault probe.Fault, number int, stretch time.Duration) (*outcome, error) {
	plan := probe.Plan{Fault: fault, Method: t.at.method, Site: t.at.place, Number: max(1, number)}
	return t.binary.run(ctx, plan, stretch*(patience+slowdown*t.cost()), t.selection()...)
}

// observe runs the test with a fault, and without one if the two have to be compared.
func (t *trial) observe(ctx context.Context, fault probe.Fault, stretch time.Duration) (*outcome, error) {
	// A blip is aimed at the attempt that would have succeeded, and the survey has not timed a part of a suite.
	if t.healthy() != nil || t.focus != "" || fault == probe.Blip && t.surveyed.succeeded {
		if err := t.runAlone(ctx); err != nil {
			return nil, err
		}
		return t.run(ctx, fault, t.healthy().usage(t.at).success.number, stretch)
	}
	expected := t.cost()
	o, err := t.run(ctx, fault, 1, stretch)
	if err != nil || !t.isSuspect(fault, o) {
		return o, err
	}
	if err := t.runAlone(ctx); err != nil {
		return nil, err
	}
	if o.timedOut && t.cost() > 2*expected+spare {
		return t.observe(ctx, fault, stretch) // in the survey, an earlier test had set something up for it
	}
	return o, nil
}

// isSuspect reports whether a faulted run can be judged only against a healthy one.
func (t *trial) isSuspect(fault probe.Fault, o *outcome) bool {
	switch {
	case t.source.panicIn(o.output) != nil, o.timedOut, o.usage(t.at).injected == 0:
		return true
	case fault != probe.Lost:
		return o.consequences(t.at) != nil
	case t.claimsToBeRepeatable():
		return t.mayBeAppliedTwice(o)
	}
	return t.isSentAgain(o)
}

// faults returns those that make sense here.
func (t *trial) faults() []probe.Fault {
	losable := t.isLosable()
	// The caller cannot tell a lost reply from a blip, so one run shows both. The blip then runs only to judge a failure.
	switch {
	case t.options.Fault == probe.Lost && !losable, t.options.Fault == probe.Refused && t.subject.method == nil:
		return nil
	case t.options.Fault != "":
		return []probe.Fault{t.options.Fault}
	case t.subject.method == nil && losable:
		return []probe.Fault{probe.Down, probe.Lost}
	case t.subject.method == nil:
		return []probe.Fault{probe.Down}
	case losable && t.at.place == "":
		return []probe.Fault{probe.Lost, probe.Down, probe.Refused} // as a rule a test makes the call itself, and the first is enough
	case losable:
		return []probe.Fault{probe.Down, probe.Refused, probe.Lost}
	}
	return []probe.Fault{probe.Down, probe.Refused, probe.Blip}
}

// isLosable reports whether a lost reply could show more than a call that fails.
func (t *trial) isLosable() bool {
	m := t.subject.method
	if !t.surveyed.succeeded {
		return false
	}
	if m == nil {
		// A statement whose transaction fails is undone. Beneath a wrapper, the method says what may be repeated, and is drilled itself.
		sent := t.surveyed.sent
		return (sent.Effect == probe.Adds || sent.Effect == probe.Unknown) && sent.Transaction == 0 && !sent.Wrapped
	}
	// A lost function or channel, such as a lock's release, can be ended by nobody, so what follows would not be the code's fault.
	for result := range m.Func.Signature().Results().Variables() {
		switch result.Type().Underlying().(type) {
		case *types.Signature, *types.Chan:
			return m.Shape.Error == shape.Yielded
		}
	}
	return true
}

// onlyTheTestCalls reports whether the first fault has met none of the code under test, so that another would show the same.
func (t *trial) onlyTheTestCalls() bool {
	m := t.subject.method
	if m == nil || m.Fallbacks != nil || m.Reuse != nil { // those go by the error
		return false
	}
	return !slices.ContainsFunc(t.first.faulted(), func(a *attempt) bool {
		return a.frames == nil || slices.ContainsFunc(a.frames, func(f probe.Frame) bool { return !f.Test })
	})
}

// replay returns the command that runs one trial alone, and shows the test's output.
func (t *trial) replay(fault probe.Fault) string {
	words := []string{"resilgen", "drill", "-v", "--method", t.subject.name, "--fault", string(fault), "--run", only(t.test, t.options.Run)}
	if t.options.Short {
		words = append(words, "--short")
	}
	if t.config.Tags != "" {
		words = append(words, "--tags", t.config.Tags)
	}
	dir := diag.Relative(t.config.Dir, t.binary.Dir)
	if dir != "." && !strings.HasPrefix(dir+"/", "../") {
		dir = "./" + dir
	}
	words = append(words, dir)
	for i, word := range words {
		words[i] = diag.ShellWord(word)
	}
	return strings.Join(words, " ")
}
