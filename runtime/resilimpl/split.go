package resilimpl

import (
	"context"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/health"
	"github.com/resilgen/resilgen/runtime/resil"
)

// A Split is [Send] for a library that tells a hook when a request starts and ends, and gives it no function to call.
// It has one attempt. The program may run in the middle of that, so the server is judged
// only by the waits between [Split.Resume] and [Split.Pause]. It is safe for concurrent use.
type Split struct {
	mu      sync.Mutex
	call    call
	attempt attempt
	watch   Watch

	waiting   bool
	waited    bool // at any time
	concluded bool
}

// Begin admits a request, which starts in a pause. An enforced timeout ends the context that it returns.
// Unless there is an error, [Split.Conclude] or [Split.Drop] must follow, and then [Split.End]. It is called once, on a zero value.
func (s *Split) Begin(ctx context.Context, m Method, x Exchange) (context.Context, error) {
	c, a, w := &s.call, &s.attempt, &s.watch
	c.beginAt(ctx, &m, &x)
	c.seam.split = true
	w.watchTimeout = c.fit(ctx, &x)
	var refusal reply
	if !c.admitFirst(a, &refusal) {
		return ctx, c.conclude(&refusal)
	}
	c.queued += a.waited
	a.allowed, a.observed = 0, 0
	w.method, w.start, w.measures = a.method, a.start, true
	w.paused.Store(1)
	if w.cuts() && !x.UnderWay {
		ctx, w.cut = context.WithCancelCause(ctx)
	}
	if c.state.Registry.Faults == nil || x.UnderWay {
		return ctx, nil
	}
	s.Resume()
	_, err := invoke(ctx, a, func(context.Context) (none, error) { return none{}, nil })
	s.Pause()
	if err != nil {
		err = s.Explain(err)
		s.Conclude(err)
		s.End()
	}
	return ctx, err
}

// Continue says, once and in a pause, what the request turns out to be: ctx replaces its context, and x says anew how it is timed.
// An enforced timeout calls interrupt with its cause, which must end the wait that is going on, and must not block. The end of the request calls it with nil.
func (s *Split) Continue(ctx context.Context, x Exchange, interrupt context.CancelCauseFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, a := &s.call, &s.attempt
	timeout := c.fit(ctx, &x)
	a.caller, a.timeout = ctx, 0
	if timeout.enforced {
		a.timeout = c.bounds.Attempt
	}
	s.watch.retime(timeout, interrupt)
}

// Resume begins a wait for the server.
func (s *Split) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.waiting {
		s.waiting, s.waited = true, true
		s.watch.Resume()
	}
}

// Pause ends the wait that is going on, if there is one.
func (s *Split) Pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause()
}

func (s *Split) pause() {
	if s.waiting {
		s.waiting = false
		s.watch.Pause()
	}
}

// Waiting reports whether a wait is going on.
func (s *Split) Waiting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting
}

// Explain returns the timeout's error if that has interrupted the request, and otherwise err.
func (s *Split) Explain(err error) error { return s.watch.Explain(err) }

// Conclude judges the request and counts it, unless that has been done. The timeout goes on until [Split.End].
func (s *Split) Conclude(err error) { s.conclude(err, true) }

// Drop is [Split.Conclude] for a request that has asked the server nothing, and so says nothing of its health.
func (s *Split) Drop() { s.conclude(nil, false) }

func (s *Split) conclude(err error, asked bool) {
	r, report, first := s.judge(err)
	if !first {
		return
	}
	if !asked {
		report = health.Report{}
	}
	// The lock is not held, because observers are the program's code.
	c, a := &s.call, &s.attempt
	took := time.Since(a.start)
	c.answeredAfter = c.elapsed + took
	a.conclude(&r, report, took)
	s.watch.observe(r.outcome.Answered())
	_ = c.conclude(&r) // the library gives the caller its own error
}

func (s *Split) judge(err error) (_ reply, _ health.Report, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.concluded {
		return reply{}, health.Report{}, false
	}
	s.concluded = true
	a, w := &s.attempt, &s.watch
	w.mu.Lock()
	e := a.evidence(succeeded, w.longest)
	if err != nil && w.stalled {
		e.took, e.allowed = max(e.took, a.timeout), a.timeout
	}
	w.kept = !w.stalled // so that a later timeout is counted too
	w.mu.Unlock()
	if err != nil {
		e.kind = a.method.classify(err, nil)
	}
	r, report := a.weigh(&e, err)
	if r.outcome == resil.OutcomeCanceled && !s.waited {
		report = health.Report{} // its caller has left without ever waiting for the server
	}
	return r, report, true
}

// End stops the timeout. It will interrupt nothing afterwards.
func (s *Split) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause()
	s.watch.End()
}
