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
	mu        sync.Mutex
	call      call
	exchange  exchange
	attempt   attempt
	continued Watch
	cancel    context.CancelFunc // of the context that Begin has made, if any

	waiting   time.Time // when the present wait began; zero in a pause
	longest   time.Duration
	concluded bool
}

// Begin admits a request, which starts in a pause. An enforced timeout ends the context that it returns.
// Unless there is an error, [Split.Conclude] or [Split.Drop] must follow, and then [Split.End].
func Begin(ctx context.Context, m Method, x Exchange) (context.Context, *Split, error) {
	s := &Split{exchange: exchange{Exchange: x, server: keyOf(x.Server), split: true}}
	c, a, e := &s.call, &s.attempt, &s.exchange
	m.bind(e)
	c.begin(ctx, &m)
	var refusal reply
	if !c.admitFirst(a, &refusal) {
		c.warnCallers(&refusal)
		c.finish(&refusal)
		return ctx, nil, refusal.callerError()
	}
	c.queued += a.waited
	a.allowed, a.observed = 0, 0
	if e.enforced && e.silence > 0 && !x.UnderWay {
		ctx, s.cancel = context.WithCancel(ctx)
	}
	s.follow(&e.first, s.cancel)
	if c.state.Registry.Faults == nil || x.UnderWay {
		return ctx, s, nil
	}
	s.Resume()
	_, err := invoke(ctx, a, func(context.Context) (none, error) { return none{}, nil })
	s.Pause()
	if err != nil {
		err = s.Explain(err)
		s.Conclude(err)
		s.End()
		return ctx, nil, err
	}
	return ctx, s, nil
}

// follow makes w the request's watch, in a pause. If its timeout is enforced, it calls interrupt.
func (s *Split) follow(w *Watch, interrupt func()) {
	s.exchange.watchWith(w, &s.attempt)
	w.paused.Store(1)
	if !w.enforced || !w.Timed() || interrupt == nil {
		return
	}
	w.cut = func(cause error) {
		if cause != nil {
			interrupt()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer, w.armed = time.AfterFunc(w.silence, w.check), true
}

// Continue says, once and in a pause, what the request turns out to be: the arguments replace its context and what its [Exchange] said.
// An enforced timeout calls interrupt, which must end the wait that is going on, and must not block.
func (s *Split) Continue(ctx context.Context, untimed bool, patience time.Duration, interrupt func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, e := &s.call, &s.exchange
	s.endWatch()
	e.Untimed, e.Patience, e.silence = untimed, patience, 0
	s.attempt.caller, s.attempt.timeout = ctx, e.fit(ctx, c.state.Plan(), c.now).Timeout.Enforced()
	if untimed {
		c.excuseWait()
	}
	e.first.mu.Lock()
	s.continued.longest = e.first.longest
	e.first.mu.Unlock()
	s.follow(&s.continued, interrupt)
}

// Resume begins a wait for the server.
func (s *Split) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting.IsZero() {
		s.waiting = time.Now()
		s.exchange.watch.Resume()
	}
}

// Pause ends the wait that is going on, if there is one.
func (s *Split) Pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause()
}

func (s *Split) pause() {
	if !s.waiting.IsZero() {
		s.exchange.watch.Pause()
		s.longest, s.waiting = max(s.longest, time.Since(s.waiting)), time.Time{}
	}
}

// Waiting reports whether a wait is going on.
func (s *Split) Waiting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.waiting.IsZero()
}

// Explain returns the timeout's error if that has interrupted the request, and otherwise err.
func (s *Split) Explain(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exchange.watch.Explain(err)
}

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
	a.conclude(&r, report, time.Since(a.start))
	s.exchange.watch.observe(r.outcome.Answered())
	if !r.outcome.Answered() {
		c.warnCallers(&r)
	}
	c.finish(&r)
}

func (s *Split) judge(err error) (_ reply, _ health.Report, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.concluded {
		return reply{}, health.Report{}, false
	}
	s.concluded = true
	a, w := &s.attempt, s.exchange.watch
	e := a.evidence(succeeded, s.longest)
	w.mu.Lock()
	if err != nil && w.stalled {
		e.took, e.allowed = max(e.took, a.timeout), a.timeout
	}
	w.kept = !w.stalled // so that a later timeout is counted too
	w.mu.Unlock()
	if err != nil {
		e.kind = a.method.classify(err, nil)
	}
	r, report := a.weigh(&e, err)
	if r.outcome == resil.OutcomeCanceled && s.longest == 0 {
		report = health.Report{} // its caller has left without ever waiting for the server
	}
	return r, report, true
}

// End stops the timeout. It will call no interrupt afterwards.
func (s *Split) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause()
	s.endWatch()
}

func (s *Split) endWatch() {
	s.exchange.watch.End()
	if s.cancel != nil {
		s.cancel()
	}
}
