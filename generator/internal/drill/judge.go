package drill

import (
	"context"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// This file says what a faulted run has shown. A verdict rests on attempts, stacks and whether the
// test has passed. It never rests on what a test prints, or on what a method is called.

const (
	// hotLoop is how many more attempts than in a healthy run show that code retries without a pause or an end.
	hotLoop = 1000
	// fewWrites is the most identical writes of a healthy run whose number is taken to be fixed.
	fewWrites = 10
)

func (t *trial) judge(ctx context.Context, fault probe.Fault, stretch time.Duration) (*Finding, error) {
	o, err := t.observe(ctx, fault, stretch)
	switch {
	case err != nil:
		return nil, err
	case o.usage(t.at).ignored:
		t.report.markReached(t.subject, "only the implementation can build a failed result, and the one in its tests ignores an ended context")
		return nil, errUnfit
	case o.usage(t.at).injected == 0:
		return nil, nil
	}
	t.report.markDrilled(t.subject)
	if t.first == nil {
		t.first = o
	}
	if t.options.Verbose && stretch == 1 && t.options.Method != "" {
		t.progress("%s under %s of %s:\n%s", t.test, fault, t.subject.name, o.output)
	}
	found, err := t.verdict(ctx, fault, o)
	if found != nil {
		found.subject, found.Test, found.Fault, found.Replay = t.subject, t.test, fault, t.replay(fault)
		found.accepted = t.source.accepts(*found)
	}
	return found, err
}

func (t *trial) verdict(ctx context.Context, fault probe.Fault, o *outcome) (*Finding, error) {
	var destroyed *Finding
	if fault != probe.Lost && o.consequences(t.at) != nil {
		destroyed = t.destroyed(fault, o)
	}
	m := t.subject.method
	switch crashed := t.source.panicIn(o.output); {
	case destroyed != nil && destroyed.Kind.fails(): // the test may well panic over the loss
		return destroyed, nil
	case crashed != nil && !t.alwaysPanicsAt(crashed.pos):
		return t.panicked(fault, crashed, o), nil
	case fault == probe.Lost && !t.claimsToBeRepeatable() && t.repeats(o):
		return t.repeatedWrite(), nil
	case o.timedOut:
		return t.hang(fault, o), nil
	case fault == probe.Lost && t.claimsToBeRepeatable() && t.mayBeAppliedTwice(o):
		return t.notIdempotent(ctx, o)
	case destroyed != nil:
		return destroyed, nil
	case fault == probe.Down && o.passed && t.at.place != "" && t.surveyed.succeeded && (m == nil || m.Fallbacks == nil && m.Reuse == nil):
		return &Finding{Kind: Swallowed, Pos: t.callPos(), Message: fmt.Sprintf("%s still passes when %s: the error is swallowed, or the test does not look", t.test, t.describe(fault))}, nil
	}
	return nil, nil
}

func (t *trial) describe(fault probe.Fault) string {
	name := t.subject.name
	if t.subject.method == nil {
		name = "the " + t.report.label(t.subject)
	}
	if fault == probe.Down && t.subject.method == nil {
		return name + " fails"
	}
	return fmt.Sprintf(map[probe.Fault]string{
		probe.Refused: "%s is refused", probe.Down: "%s is down", probe.Blip: "%s fails once", probe.Lost: "the reply of %s is lost",
	}[fault], name)
}

func (t *trial) destroyed(fault probe.Fault, o *outcome) *Finding {
	c := destruction(o, t.healthy(), t.at)
	if c == nil {
		return nil
	}
	write, what := t.subjectAt(c.write.site).name, "another key"
	if c.sameKey {
		what = "the same key"
	}
	found := &Finding{Kind: Destroys, Pos: t.source.position(c.write.frames[divergence(c.read, c.write)].Place), Message: fmt.Sprintf(
		"when %s in %s, the code sends %s for %s, which a healthy run leaves alone", t.describe(fault), t.test, write, what)}
	if !c.isCertain() {
		return found.doubt("that may only fill a cache, or record the failure")
	}
	return found
}

func (t *trial) alwaysPanicsAt(pos token.Position) bool {
	usual := t.source.panicIn(t.healthy().output)
	return usual != nil && usual.pos == pos
}

func (t *trial) panicked(fault probe.Fault, c *crash, o *outcome) *Finding {
	found := &Finding{Kind: Panic, Pos: c.pos, Message: fmt.Sprintf("the code panics in %s when %s: %s", t.test, t.describe(fault), c.value)}
	if t.source.callsPanic(c.pos) {
		return found.doubt("it does so on purpose")
	}
	// If the test has called the code again since the fault, it may have handed over the nil that came with an error.
	caller := t.source.testLine(c.stack)
	metInThatCall := slices.ContainsFunc(o.faulted(), func(a *attempt) bool {
		return slices.ContainsFunc(a.frames, func(f probe.Frame) bool { return t.source.position(f.Place) == caller }) ||
			!slices.ContainsFunc(a.frames, func(f probe.Frame) bool { return f.Test })
	})
	if caller.IsValid() && !metInThatCall {
		return found.doubt("the call had returned to the test, which may have gone on after an error")
	}
	return found
}

func (t *trial) claimsToBeRepeatable() bool {
	return t.subject.method != nil && (t.subject.method.Idempotent || t.subject.method.Readonly)
}

func (t *trial) isSentAgain(lost *outcome) bool {
	return t.at.place != "" && lost.timesApplied(lost.usage(t.at).success, false) > 1
}

func (t *trial) repeats(o *outcome) bool {
	if !t.isSentAgain(o) {
		return false
	}
	// Under a test that makes load, how often the same write is sent varies by itself. One goroutine's share may not.
	lost, usual := o.usage(t.at).success, t.healthy().usage(t.at).success
	inAll := max(t.healthy().timesApplied(lost, false), t.healthy().timesApplied(usual, false)) // parallel subtests may come in another order
	if inAll <= fewWrites {
		return o.timesApplied(lost, false) > inAll
	}
	return t.healthy().timesApplied(usual, true) == 1 && o.timesApplied(lost, true) > 1
}

func (t *trial) repeatedWrite() *Finding {
	again := "in " + t.test + " it is sent again with the same arguments after its reply is lost"
	found := &Finding{Kind: RepeatedWrite, Pos: t.callPos(), Message: t.subject.name + " is not declared idempotent, but " + again}
	if t.subject.method != nil {
		return found
	}
	found.Message = "this " + t.subject.name + " is applied twice: " + again
	if t.surveyed.sent.Effect == probe.Unknown {
		return found.doubt("its protocol does not say whether that does harm")
	}
	return found
}

// mayBeAppliedTwice reports whether an attempt has followed a lost reply, and something has changed. A mock shows only that it was called.
func (t *trial) mayBeAppliedTwice(lost *outcome) bool {
	u := lost.usage(t.at)
	return u.attempts > u.success.number && (!lost.passed || u.ids != nil) && !u.success.mock
}

// notIdempotent judges such a run. The second application is to blame for a failure only if the test survives a retry as such.
func (t *trial) notIdempotent(ctx context.Context, lost *outcome) (*Finding, error) {
	u, claim := lost.usage(t.at), "idempotent"
	if t.subject.method.Readonly {
		claim = "readonly"
	}
	found := &Finding{Kind: NotIdempotent, Pos: t.subject.method.Pos, Message: fmt.Sprintf("%s is declared %s, but ", t.subject.name, claim)}
	if !lost.passed {
		blip, err := t.run(ctx, probe.Blip, u.success.number, 2)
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
	if t.source.hasMethodsInTests(u.success.implementation) {
		return found.doubt("that may only be its fake"), nil
	}
	return found, nil
}

func (t *trial) hang(fault probe.Fault, o *outcome) *Finding {
	more := o.attemptsOf(t.at.method) - t.healthy().attemptsOf(t.at.method)
	pos, state, blocked := t.source.blockedIn(o.output)
	doesNotEnd := fmt.Sprintf("%s does not end when %s", t.test, t.describe(fault))
	switch {
	case more >= hotLoop && t.at.place != "":
		return &Finding{Kind: Hang, Pos: t.callPos(), Message: doesNotEnd + ": the call is repeated without end"}
	case t.source.waitsInAttempt(o.output):
	case slices.ContainsFunc(o.attempts, func(a *attempt) bool { return a.mock }) && !strings.Contains(state, "Mutex"):
		// A mock ends the goroutine of a call that it does not expect, which others may then wait for in vain.
	case blocked && (o.silent > o.took/2 || strings.Contains(state, "durable")): // code that still makes attempts is only pausing
		return &Finding{Kind: Hang, Pos: pos, Message: doesNotEnd + ": it waits here (" + state + ")"}
	}
	return &Finding{Kind: Doubtful, Pos: t.callPos(), Message: doesNotEnd + ", but it may only be slow, or be waiting for the call to succeed"}
}

// callPos returns where the user's code makes the call, or else where the method or the test is declared.
func (t *trial) callPos() token.Position {
	innermost, _, _ := strings.Cut(t.at.place, "\t")
	switch pos := t.source.position(innermost); {
	case pos.IsValid():
		return pos
	case t.subject.method != nil:
		return t.subject.method.Pos
	}
	return t.source.declarationOf(t.binary.Dir, t.test)
}
