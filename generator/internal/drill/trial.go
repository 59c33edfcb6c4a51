package drill

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/adopt"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// trial is one test, and one place from which it calls a method.
type trial struct {
	*drill
	binary   *binary
	test     string
	method   *model.Method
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
	// hotLoop is how many more attempts than in a healthy run show that code retries without a pause or an end.
	hotLoop = 1000
	// fewWrites is the most identical writes of a healthy run whose number is taken to be fixed.
	fewWrites = 10
)

// errUnfit says that a test cannot show what a fault does at a site.
var errUnfit = errors.New("the test does not meet the fault when it runs alone")

// meetAll reports what each fault does. It stops at a hang.
func (t *trial) meetAll(ctx context.Context) (hangs bool, _ error) {
	for _, fault := range t.faults() {
		if t.first != nil && t.wouldShowTheSame(fault) {
			continue
		}
		found, err := t.meet(ctx, fault)
		if err != nil {
			return false, err
		}
		if found != nil {
			if t.report.add(*found); found.Kind == Hang {
				return true, nil
			}
		}
	}
	return false, nil
}

// meet runs the test with one fault. It returns what it saw, confirmed if that is a finding, or nil.
func (t *trial) meet(ctx context.Context, fault probe.Fault) (*Finding, error) {
	first, err := t.judge(ctx, fault, 1)
	if err != nil || first == nil || !first.Kind.fails() || t.report.has(*first) {
		return first, err
	}
	for range confirmations {
		if again, err := t.judge(ctx, fault, 2); err != nil || again == nil || again.Kind != first.Kind {
			return nil, err
		}
	}
	return first, nil
}

// healthy returns the run of the test alone and without a fault. It is nil until [trial.runAlone] has made it.
func (t *trial) healthy() *outcome { return t.binary.alone[t.test] }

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
		o, err := t.binary.run(ctx, probe.Plan{}, time.Minute+slowdown*t.cost(), "-test.run="+only(t.test, t.options.Run))
		if err != nil {
			return err
		}
		t.binary.alone[t.test] = o
	}
	if !t.healthy().passed {
		t.report.drop(t.binary.Path, t.test) // it is flaky, or needs another test to run first
	}
	if !t.healthy().passed || t.healthy().usage(t.at).attempts == 0 {
		return errUnfit
	}
	return nil
}

func (t *trial) run(ctx context.Context, fault probe.Fault, number int, stretch time.Duration) (*outcome, error) {
	plan := probe.Plan{Fault: fault, Method: t.at.method, Site: t.at.place, Number: max(1, number)}
	return t.binary.run(ctx, plan, stretch*(patience+slowdown*t.cost()), "-test.run="+only(t.test, t.options.Run))
}

// observe runs the test with a fault, and without one if the two have to be compared.
func (t *trial) observe(ctx context.Context, fault probe.Fault, stretch time.Duration) (*outcome, error) {
	// A blip is aimed at the attempt that would have succeeded.
	if t.healthy() != nil || fault == probe.Blip && t.surveyed.succeeded {
		if err := t.runAlone(ctx); err != nil {
			return nil, err
		}
		return t.run(ctx, fault, t.healthy().usage(t.at).success.Number, stretch)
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
	switch u := o.usage(t.at); {
	case t.source.panicIn(o.output) != nil, o.timedOut, u.injected == 0:
		return true
	case fault != probe.Lost:
		return false
	case isRepeatable(t.method):
		return t.mayBeAppliedTwice(o)
	}
	return t.at.place != "" && o.timesSent(t.at, false) > 1
}

func (t *trial) judge(ctx context.Context, fault probe.Fault, stretch time.Duration) (*Finding, error) {
	o, err := t.observe(ctx, fault, stretch)
	switch {
	case err != nil:
		return nil, err
	case o.usage(t.at).ignored:
		t.report.markReached(t.method, "only the implementation can build a failed result, and the one in its tests ignores an ended context")
		return nil, errUnfit
	case o.usage(t.at).injected == 0:
		return nil, nil
	}
	t.report.markDrilled(t.method)
	if t.first == nil {
		t.first = o
	}
	if t.options.Verbose && stretch == 1 {
		t.progress("%s under %s of %s:\n%s", t.test, fault, nameOf(t.method), o.output)
	}
	var found *Finding
	switch crashed := t.source.panicIn(o.output); {
	case crashed != nil && !t.alwaysPanicsAt(crashed.pos):
		found = t.panicked(fault, crashed, o.usage(t.at).ways)
	case fault == probe.Lost && !isRepeatable(t.method) && t.repeats(o):
		found = t.repeatedWrite()
	case o.timedOut:
		found = t.hang(fault, o)
	case fault == probe.Lost && isRepeatable(t.method) && t.mayBeAppliedTwice(o):
		if found, err = t.notIdempotent(ctx, o); err != nil {
			return nil, err
		}
	case fault == probe.Down && o.passed && t.at.place != "" && t.method.Fallbacks == nil && t.method.Reuse == nil && t.surveyed.succeeded:
		found = &Finding{Kind: Swallowed, Pos: t.callPos(), Message: fmt.Sprintf("%s still passes when %s: the error is swallowed, or the test does not look", t.test, t.describe(fault))}
	}
	if found != nil {
		found.Method, found.Test, found.Fault, found.Replay = t.method, t.test, fault, t.replay(fault)
	}
	return found, nil
}

func (t *trial) describe(fault probe.Fault) string {
	return fmt.Sprintf(map[probe.Fault]string{
		probe.Refused: "%s is refused", probe.Down: "%s is down", probe.Blip: "%s fails once", probe.Lost: "the reply of %s is lost",
	}[fault], nameOf(t.method))
}

func (t *trial) alwaysPanicsAt(pos token.Position) bool {
	usual := t.source.panicIn(t.healthy().output)
	return usual != nil && usual.pos == pos
}

func (t *trial) panicked(fault probe.Fault, c *crash, ways [][]string) *Finding {
	found := &Finding{Kind: Panic, Pos: c.pos, Message: fmt.Sprintf("the code panics in %s when %s: %s", t.test, t.describe(fault), c.value)}
	if name := t.source.uncheckedResult(c.stack, ways); name != "" {
		return found.doubt("the test may only have used " + name + " after an error")
	}
	if strings.Contains(c.value, "nil pointer dereference") {
		if name := t.source.leftUnset(c.pos, t.method, ways); name != "" {
			return found.doubt("the test may only have left " + name + " unset")
		}
	}
	return found
}

func (t *trial) repeats(o *outcome) bool {
	if t.at.place == "" || o.timesSent(t.at, false) <= 1 {
		return false
	}
	// Under a test that makes load, how often the same write is sent varies by itself. One goroutine's share may not.
	sameArgs := t.healthy().sent[sending{t.at.method, o.usage(t.at).success.Args, ""}] // parallel subtests may come in another order
	inAll, onGoroutine := max(sameArgs, t.healthy().timesSent(t.at, false)), t.healthy().timesSent(t.at, true)
	if inAll <= fewWrites {
		return o.timesSent(t.at, false) > inAll
	}
	return onGoroutine == 1 && o.timesSent(t.at, true) > 1
}

func (t *trial) repeatedWrite() *Finding {
	found := &Finding{Kind: RepeatedWrite, Pos: t.callPos(), Message: fmt.Sprintf(
		"%s is not declared idempotent, but in %s it is sent again with the same arguments after its reply is lost", nameOf(t.method), t.test)}
	switch name := t.method.Name; {
	case adopt.LooksLikeRead(name):
		return found.doubt("if it only reads, declare it readonly")
	case overwrites.MatchString(name) && !conditional.MatchString(name):
		return found.doubt("if that does no harm, declare it idempotent")
	}
	return found
}

// By its name, such a write leaves the same state however often it is sent, unless it has a condition or a second half.
var (
	overwrites  = regexp.MustCompile(`^(Clear|Delete|Remove|Replace|Set|Upsert)([A-Z0-9]|$)`)
	conditional = regexp.MustCompile(`(And|If|NX|Next|Or)([A-Z0-9]|$)`)
)

// mayBeAppliedTwice reports whether an attempt has followed a lost reply, and something other than a count of calls has changed.
func (t *trial) mayBeAppliedTwice(lost *outcome) bool {
	u := lost.usage(t.at)
	failed := !lost.passed && !complainsOfCalls.MatchString(lost.output)
	return u.attempts > u.success.Number && (failed || u.ids != nil) && !t.source.onlyCounts(t.method, u.success.Type)
}

// notIdempotent judges such a run. The second application is to blame for a failure only if the test survives a retry as such.
func (t *trial) notIdempotent(ctx context.Context, lost *outcome) (*Finding, error) {
	u := lost.usage(t.at)
	claim := "idempotent"
	if t.method.Readonly {
		claim = "readonly"
	}
	found := &Finding{Kind: NotIdempotent, Pos: t.method.Pos, Message: fmt.Sprintf("%s is declared %s, but ", nameOf(t.method), claim)}
	if !lost.passed && !complainsOfCalls.MatchString(lost.output) {
		blip, err := t.run(ctx, probe.Blip, u.success.Number, 2)
		if err != nil {
			return nil, err
		}
		if blip.passed {
			found.Message += t.test + " fails when it is applied twice"
			return found, nil
		}
	}
	if u.ids == nil {
		return nil, nil
	}
	found.Message += fmt.Sprintf("in %s it makes a second record when it is applied twice: the ID is %q, and then %q", t.test, u.ids[0], u.ids[1])
	// A fake often numbers its replies where the real thing would not.
	if _, isFake := t.source.methodsOf(u.success.Type); isFake {
		return found.doubt("that may only be its fake"), nil
	}
	return found, nil
}

func (t *trial) hang(fault probe.Fault, o *outcome) *Finding {
	if mockGaveUp.MatchString(o.output) {
		return nil
	}
	more := o.attempts(t.at.method) - t.healthy().attempts(t.at.method)
	pos, state, blocked := t.source.blockedIn(o.output)
	doesNotEnd := fmt.Sprintf("%s does not end when %s", t.test, t.describe(fault))
	switch {
	case more >= hotLoop && t.at.place != "":
		return &Finding{Kind: Hang, Pos: t.callPos(), Message: doesNotEnd + ": the call is repeated without end"}
	case t.source.waitsInAttempt(o.output, t.method):
	case blocked && state != "sleep" && (o.silent > o.took/2 || strings.Contains(state, "durable")): // code that still makes attempts is only pausing
		return &Finding{Kind: Hang, Pos: pos, Message: doesNotEnd + ": it waits here (" + state + ")"}
	}
	return &Finding{Kind: Doubtful, Pos: t.callPos(), Message: doesNotEnd + ", but it may only be slow, or be waiting for the call to succeed"}
}

// callPos returns where the user's code makes the call, or else where the method is declared.
func (t *trial) callPos() token.Position {
	for place := range strings.SplitSeq(t.at.place, "\t") {
		if file, line := t.source.locate(place); file != nil {
			return token.Position{Filename: file.path, Line: line}
		}
	}
	return t.method.Pos
}

// faults returns those that make sense here.
func (t *trial) faults() []probe.Fault {
	// A lost function or channel, such as a lock's release, can be ended by nobody, so what follows would not be the code's fault.
	losable := t.surveyed.succeeded
	for result := range t.method.Func.Signature().Results().Variables() {
		switch result.Type().Underlying().(type) {
		case *types.Signature, *types.Chan:
			losable = losable && t.method.Shape.Error == shape.Yielded
		}
	}
	// The caller cannot tell a lost reply from a blip, so one run shows both. The blip then runs only to judge a failure.
	switch {
	case t.options.Fault == probe.Lost && !losable:
		return nil
	case t.options.Fault != "":
		return []probe.Fault{t.options.Fault}
	case losable && t.at.place == "":
		return []probe.Fault{probe.Lost, probe.Down, probe.Refused} // as a rule a test makes the call itself, and the first is enough
	case losable:
		return []probe.Fault{probe.Down, probe.Refused, probe.Lost}
	}
	return []probe.Fault{probe.Down, probe.Refused, probe.Blip}
}

// wouldShowTheSame reports whether the code under test cannot tell a fault from the first one.
func (t *trial) wouldShowTheSame(fault probe.Fault) bool {
	m, u := t.method, t.first.usage(t.at)
	all := func(holds func([]string) bool) bool {
		return u.ways != nil && !slices.ContainsFunc(u.ways, func(callers []string) bool { return !holds(callers) })
	}
	switch {
	case m.Fallbacks != nil || m.Reuse != nil: // those go by the error
		return false
	case all(t.source.onlyTests):
		return true
	// To run a quick test is cheaper than to reason about it.
	case t.cost() <= spare, t.at.place == "", m.Shape.Error != shape.Returned, len(m.Shape.Failed) > 0, m.Shape.Commands != nil, !all(t.source.isBlind):
		return false
	case fault == probe.Refused:
		return true
	}
	// With one attempt on each value, to be down is to fail once. A lost reply differs only by what the attempt has done.
	callsBack := slices.ContainsFunc(m.Shape.Consumed, func(c shape.Consumed) bool { return c.Kind != shape.Filled && c.Kind != shape.Anything })
	harmless := !callsBack && (m.Readonly || t.source.onlyCounts(m, t.first.begun[t.at][1].Type))
	return !u.again && u.attempts >= t.surveyed.attempts && (fault == probe.Blip || harmless)
}

func nameOf(m *model.Method) string { return m.Client.Interface.Name() + "." + m.Name }
