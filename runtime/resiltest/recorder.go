package resiltest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

// A Recorder keeps a registry's events. It is safe for concurrent use.
type Recorder struct {
	mu     sync.Mutex
	events Events
}

// Record keeps reg's events from now until the test ends.
func Record(t testing.TB, reg *resil.Registry) *Recorder {
	r := new(Recorder)
	t.Cleanup(reg.Observe(func(_ context.Context, e resil.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}))
	return r
}

// Events returns the events so far of the given kinds, or all if none is given.
func (r *Recorder) Events(kinds ...resil.EventKind) Events {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.events.Where(func(e resil.Event) bool { return len(kinds) == 0 || slices.Contains(kinds, e.Kind) })
}

// Reset forgets the events so far.
func (r *Recorder) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = nil
}

// Events is a selection of events, in the order in which they happened. Its
// assertions list the events when they fail, and let the test go on.
type Events []resil.Event

// Where selects the events that keep accepts.
func (es Events) Where(keep func(resil.Event) bool) Events {
	return slices.DeleteFunc(slices.Clone(es), func(e resil.Event) bool { return !keep(e) })
}

// Of selects the events of a client's method. Either may be [Any].
func (es Events) Of(client, method string) Events {
	return es.Where(func(e resil.Event) bool { return target{client, method}.matches(e.Client, e.Method) })
}

// Named selects the changes of one breaker, limit or setting.
func (es Events) Named(name string) Events {
	return es.Where(func(e resil.Event) bool { return e.Name == name })
}

// WantCount fails the test unless there are n events.
func (es Events) WantCount(t testing.TB, n int) {
	t.Helper()
	if len(es) != n {
		t.Errorf("got %d events, want %d%s", len(es), n, es.listing())
	}
}

// WantKinds fails the test unless the events have exactly these kinds.
func (es Events) WantKinds(t testing.TB, kinds ...resil.EventKind) {
	t.Helper()
	wantSequence(t, es, kinds, func(e resil.Event) resil.EventKind { return e.Kind })
}

// WantOutcomes fails the test unless the events have exactly these outcomes.
func (es Events) WantOutcomes(t testing.TB, outcomes ...resil.Outcome) {
	t.Helper()
	wantSequence(t, es, outcomes, func(e resil.Event) resil.Outcome { return e.Outcome })
}

// WantStates fails the test unless the events are changes to exactly these states of a breaker.
func (es Events) WantStates(t testing.TB, states ...resil.BreakerState) {
	t.Helper()
	wantSequence(t, es, states, func(e resil.Event) resil.BreakerState { return resil.BreakerState(e.To) })
}

func wantSequence[V comparable](t testing.TB, es Events, want []V, field func(resil.Event) V) {
	t.Helper()
	got := make([]V, len(es))
	for i, e := range es {
		got[i] = field(e)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v%s", got, want, es.listing())
	}
}

// listing puts each of the first events on a line of its own.
func (es Events) listing() string {
	const most = 30
	var b strings.Builder
	for _, e := range es[:min(len(es), most)] {
		fmt.Fprintf(&b, "\n\t%v %s", e.Kind, describe(e))
	}
	if len(es) > most {
		fmt.Fprintf(&b, "\n\tand %d more", len(es)-most)
	}
	return b.String()
}

func describe(e resil.Event) string {
	if e.Client == "" {
		return fmt.Sprintf("%s: from %s to %s", e.Name, e.From, e.To)
	}
	text := fmt.Sprintf("%s.%s, attempt %d", e.Client, e.Method, e.Attempt)
	if e.Kind != resil.Hedging && e.Kind != resil.BudgetExhausted {
		text += fmt.Sprintf(": %v, %v", e.Outcome, e.Duration)
	}
	if e.Err != nil {
		text += fmt.Sprintf(" (%v)", e.Err)
	}
	return text
}
