package drill

import (
	"context"
	"fmt"
	"go/token"
	"go/types"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/adopt"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// trial is one test, and one place from which it calls a method.
type trial struct {
	*drill
	binary  *binary
	test    string
	method  *model.Method
	at      site
	healthy *outcome // of the test alone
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

func (t *trial) run(ctx context.Context, fault probe.Fault, number int, stretch time.Duration) (*outcome, error) {
	timeout := stretch * (patience + slowdown*t.healthy.took)
	if retry := t.method.Policy.Retry; retry != nil && fault != probe.Refused {
		timeout += patience // for the wrapper's own pauses
	}
	plan := probe.Plan{Fault: fault, Method: t.at.method, Site: t.at.place, Number: max(1, number)}
	return t.binary.run(ctx, plan, timeout, "-test.run="+only(t.test, t.options.Run))
}

func (t *trial) judge(ctx context.Context, fault probe.Fault, stretch time.Duration) (*Finding, error) {
	o, err := t.run(ctx, fault, t.healthy.usage(t.at).success.Number, stretch)
	if err != nil || o.usage(t.at).injected == 0 {
		return nil, err
	}
	t.report.markDrilled(t.method)
	if t.options.Verbose && stretch == 1 {
		t.progress("%s under %s of %s:\n%s", t.test, fault, nameOf(t.method), o.output)
	}
	var found *Finding
	pos, value, panicked := t.source.panicIn(o.output)
	if usual, _, always := t.source.panicIn(t.healthy.output); always && usual == pos {
		panicked = false
	}
	switch {
	case panicked:
		found = &Finding{Kind: Panic, Pos: pos, Message: fmt.Sprintf("the code panics in %s when %s: %s", t.test, t.describe(fault), value)}
	case fault == probe.Lost && !isRepeatable(t.method) && t.repeats(o):
		found = t.repeatedWrite()
	case o.timedOut:
		found = t.hang(fault, o)
	case fault == probe.Lost && isRepeatable(t.method) && !o.passed:
		if found, err = t.notIdempotent(ctx, o); err != nil {
			return nil, err
		}
	case fault == probe.Down && o.passed && t.at.place != "" && t.method.Fallbacks == nil && t.method.Reuse == nil && t.healthy.usage(t.at).success.Number > 0:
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

func (t *trial) repeats(o *outcome) bool {
	// Under a test that makes load, how often the same write is sent varies by itself. One goroutine's share may not.
	sameArgs := t.healthy.sent[sending{t.at.method, o.usage(t.at).success.Args, ""}] // parallel subtests may come in another order
	inAll, onGoroutine := max(sameArgs, t.healthy.timesSent(t.at, false)), t.healthy.timesSent(t.at, true)
	switch {
	case t.at.place == "":
		return false
	case inAll <= fewWrites:
		return o.timesSent(t.at, false) > inAll
	}
	return onGoroutine == 1 && o.timesSent(t.at, true) > 1
}

func (t *trial) repeatedWrite() *Finding {
	found := &Finding{Kind: RepeatedWrite, Pos: t.callPos(), Message: fmt.Sprintf(
		"%s is not idempotent, but in %s it is sent again with the same arguments after its reply is lost", nameOf(t.method), t.test)}
	if adopt.LooksLikeRead(t.method.Name) {
		found.Kind, found.Message = Doubtful, found.Message+"; if it only reads, declare it readonly"
	}
	return found
}

// notIdempotent judges a test that has failed after a lost reply. The second application is to blame only if the test survives a retry as such.
func (t *trial) notIdempotent(ctx context.Context, lost *outcome) (*Finding, error) {
	first := lost.usage(t.at).success
	if lost.usage(t.at).attempts <= first.Number {
		return nil, nil // nothing repeated it
	}
	if blip, err := t.run(ctx, probe.Blip, first.Number, 2); err != nil || !blip.passed {
		return nil, err
	}
	if t.source.onlyCounts(t.method, first.Type) || complainsOfCalls.MatchString(lost.output) {
		return nil, nil
	}
	claim := "idempotent"
	if t.method.Readonly {
		claim = "readonly"
	}
	return &Finding{Kind: NotIdempotent, Pos: t.method.Pos, Message: fmt.Sprintf("%s is declared %s, but %s fails when it is applied twice", nameOf(t.method), claim, t.test)}, nil
}

func (t *trial) hang(fault probe.Fault, o *outcome) *Finding {
	if mockGaveUp.MatchString(o.output) {
		return nil
	}
	more := o.usage(t.at).attempts - t.healthy.usage(t.at).attempts
	pos, state, blocked := t.source.blockedIn(o.output)
	doesNotEnd := fmt.Sprintf("%s does not end when %s", t.test, t.describe(fault))
	switch {
	case more >= hotLoop && t.at.place != "":
		return &Finding{Kind: Hang, Pos: t.callPos(), Message: doesNotEnd + ": the call is repeated without end"}
	case blocked && state != "sleep" && (o.silent > o.took/2 || strings.Contains(state, "durable")): // code that still makes attempts is only pausing
		return &Finding{Kind: Hang, Pos: pos, Message: doesNotEnd + ": it waits here (" + state + ")"}
	}
	return &Finding{Kind: Doubtful, Pos: t.callPos(), Message: doesNotEnd + ", but it may only be slow, or be waiting for the call to succeed"}
}

// callPos returns where the user's code makes the call, or else where the method is declared.
func (t *trial) callPos() token.Position {
	for place := range strings.SplitSeq(t.at.place, "\t") {
		colon := strings.LastIndex(place, ":")
		if file := t.source.files[place[:max(0, colon)]]; file != nil {
			line, _ := strconv.Atoi(place[colon+1:]) // the probe has printed it
			return token.Position{Filename: file.path, Line: line}
		}
	}
	return t.method.Pos
}

// faults returns those that make sense here.
func (t *trial) faults() []probe.Fault {
	// A lost function or channel, such as a lock's release, can be ended by nobody, so what follows would not be the code's fault.
	losable := t.healthy.usage(t.at).success.Number > 0
	for result := range t.method.Func.Signature().Results().Variables() {
		switch result.Type().Underlying().(type) {
		case *types.Signature, *types.Chan:
			losable = false
		}
	}
	// The caller cannot tell a lost reply from a blip, so one run shows both. The blip then runs only to judge a failure.
	switch {
	case t.options.Fault == probe.Lost && !losable:
		return nil
	case t.options.Fault != "":
		return []probe.Fault{t.options.Fault}
	case losable && t.healthy.took > spare && t.report.isDrilled(t.method):
		return []probe.Fault{probe.Down, probe.Lost} // the method has met a refusal elsewhere, and this test costs time
	case losable:
		return []probe.Fault{probe.Refused, probe.Down, probe.Lost}
	}
	return []probe.Fault{probe.Refused, probe.Down, probe.Blip}
}

func nameOf(m *model.Method) string { return m.Client.Interface.Name() + "." + m.Name }
