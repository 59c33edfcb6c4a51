package resilimpl

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
)

// An Exchange is what a guarded connection knows of one request.
type Exchange struct {
	// Server selects the breaker, and the limit or the share of a pool that has per=server. Only its hash is kept.
	Server string
	// Operation, if it is set, has a breaker of its own at that server.
	Operation string
	// Lasting says that the result goes on using the context, which therefore gets no deadline.
	Lasting bool
	// Untimed says that the request waits by design.
	Untimed bool
	// Patience is a limit that the program has set, and that the context does not show. The timeout begins after it.
	Patience time.Duration
	// UnderWay says that the request continues earlier work, as a commit does. It is never refused or held.
	UnderWay bool
	// Ping says that the request asks whether the server is up, so it is not held until it is.
	Ping bool
	// Scarce says that the request holds one of a few connections, for which other callers queue unseen.
	Scarce bool
	// Nests says that sending may lead through another guard, which must then let the request pass uncounted.
	Nests bool
}

// Send makes one request at a guarded connection. It is [Do], except that the
// timeout is a connection's: see [Watch].
func Send(ctx context.Context, m Method, x Exchange, send func(context.Context, *Watch) error) error {
	ctx = OrBackground(ctx)
	server := keyOf(x.Server)
	above, isNested := ctx.Value(guardedAbove{}).(*Watch)
	if isNested && above.server == server {
		for _, arg := range m.arguments {
			defer arg.Finish()
		}
		return send(ctx, new(Watch))
	}
	e := &exchange{Exchange: x, server: server}
	m.bind(e)
	return Do(ctx, m, func(ctx context.Context) error { return send(ctx, e.watch) })
}

var serverSeed = maphash.MakeSeed()

func keyOf(name string) Key { return Key(maphash.String(serverSeed, name)) }

// bind makes m's next call that exchange, under the breaker, the limit and the pool of its server.
func (m *Method) bind(e *exchange) {
	m.exchange, m.breakerKey, m.limitKey, m.poolKey = e, e.server, e.server, e.server
	if e.Operation != "" {
		m.breakerKey += keyOf(e.Operation)
	}
}

// guardedAbove is the context key of the watch of the guard that is sending a request.
type guardedAbove struct{}

// nestingContext is [context.WithValue] for that key, without an allocation of its own.
type nestingContext struct {
	context.Context
	watch *Watch
}

func (c *nestingContext) Value(key any) any {
	if key == (guardedAbove{}) {
		return c.watch
	}
	return c.Context.Value(key)
}

// exchange is the state that a call at a connection has beside the usual.
type exchange struct {
	Exchange
	server Key
	split  bool // it is a [Split], which has one attempt

	silence  time.Duration // the longest wait that the timeout allows; zero if it does not apply
	enforced bool
	watch    *Watch // of the latest attempt
	first    Watch  // as a rule there is no other
}

// fit returns the plan for this one call, whose caller has ctx.
func (e *exchange) fit(ctx context.Context, plan *state.Plan, now time.Time) *state.Plan {
	timeout := plan.Timeout.Attempt
	deadline, hasDeadline := ctx.Deadline()
	switch {
	case timeout == 0, e.Untimed:
		timeout = 0
	case hasDeadline:
		// Nothing is cut, and the breaker does not take an answer within the deadline for a late one.
		timeout = max(timeout, deadline.Sub(now))
	default:
		timeout += max(0, e.Patience)
		e.silence = timeout
	}
	e.enforced = timeout > 0 && plan.Timeout.Enforced() > 0
	if timeout == plan.Timeout.Attempt && !e.UnderWay && !e.Ping {
		return plan
	}
	fitted := *plan
	fitted.Timeout.Attempt = timeout
	if timeout != plan.Timeout.Attempt {
		fitted.Timeout.Total = 0
	}
	fitted.NeverHeld = plan.NeverHeld || e.Ping
	if e.UnderWay {
		fitted.Breaker, fitted.Limit, fitted.Pool = nil, nil, nil
	}
	fitted.TotalTime = fitted.Total()
	return &fitted
}

// watchWith makes w the watch of the latest attempt, which is a.
func (e *exchange) watchWith(w *Watch, a *attempt) {
	w.method, w.server, w.start, w.silence, w.enforced = a.method, e.server, a.start, e.silence, e.enforced
	e.watch = w
}

// tryWatched is [try] at a connection, where a [Watch] stands in for the attempt's deadline.
func tryWatched[T any](c *call, a *attempt, do func(context.Context) (T, error), r *result[T]) {
	e := c.exchange
	a.allowed, a.observed = 0, 0
	w := &e.first
	if e.watch != nil {
		w = new(Watch)
	}
	e.watchWith(w, a)
	ctx := w.begin(a.caller, e.Lasting)
	if e.Nests {
		w.nesting = nestingContext{ctx, w}
		ctx = &w.nesting
	}
	collect(ctx, c, a, r, func(ctx context.Context) (T, error) {
		defer w.endUnlessKept()
		value, err := invoke(ctx, a, do)
		if w.returned(err) {
			a.allowed = a.timeout // by which it is judged to have timed out
		}
		return value, err
	})
	w.observe(r.outcome.Answered())
}
