package resilimpl

import (
	"context"
	"hash/maphash"
	"time"
)

// An Exchange is what a guarded connection knows of one request.
type Exchange struct {
	// Server selects the breaker, and the limit or the share of a pool that has per=server. [KeyOf] gives it.
	Server Key
	// Operation, if it is set, has a breaker of its own at that server.
	Operation string
	// Lasting says that the result goes on using the context, which therefore gets no deadline.
	Lasting bool
	// Room, if it is set, is a zero value for the first attempt's watch. A result that has one in it saves an allocation.
	Room *Watch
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

// seam is what the steps that all calls share need to know of one at a connection.
type seam struct {
	present  bool
	split    bool // it is a [Split], which has one attempt
	scarce   bool
	underWay bool
}

// Send makes one request at a guarded connection. It is [Do] with no fallback or hedge, and with
// a connection's timeout: see [Watch]. It keeps the stack shallow, because after a system call
// the processor mispredicts the return from every frame that lies above it.
func Send(ctx context.Context, m Method, x Exchange, send func(context.Context, *Watch) error) error {
	ctx = OrBackground(ctx)
	above, isNested := ctx.Value(guardedAbove{}).(*nestingContext)
	if isNested && above.server == x.Server {
		return sendNested(ctx, &m, send)
	}
	var c call
	c.beginAt(ctx, &m, &x)
	defer c.finish(&panicked) // unless conclude has got there first
	timeout := c.fit(ctx, &x)
	var a attempt
	var last reply
	for admitted := c.admitFirst(&a, &last); admitted; admitted = !last.outcome.Answered() && c.admitRetry(&a, &last) {
		c.queued += a.waited
		c.tryAt(&a, &x, timeout, send, &last)
	}
	return c.conclude(&last)
}

// sendNested passes on a request that a guard further up has counted.
func sendNested(ctx context.Context, m *Method, send func(context.Context, *Watch) error) error {
	for _, arg := range m.arguments {
		defer arg.Finish()
	}
	return send(ctx, &nestedWatch)
}

var serverSeed = maphash.MakeSeed()

// KeyOf returns the key of a server, which keeps nothing of its name but a hash.
func KeyOf(name string) Key { return Key(maphash.String(serverSeed, name)) }

// beginAt is [call.begin] under the breaker, the limit and the pool of one server.
func (c *call) beginAt(ctx context.Context, m *Method, x *Exchange) {
	c.seam = seam{present: true, scarce: x.Scarce, underWay: x.UnderWay}
	c.begin(ctx, m)
	c.breakerKey, c.limitKey, c.poolKey = x.Server, x.Server, x.Server
	if x.Operation != "" {
		c.breakerKey += KeyOf(x.Operation)
	}
}

// fit sets the bounds of a request whose caller has ctx, and returns the timeout of its waits.
func (c *call) fit(ctx context.Context, x *Exchange) (t watchTimeout) {
	c.bounds = c.plan.Bounds
	if x.Untimed {
		c.excuseWait()
	}
	timeout := c.bounds.Attempt
	deadline, hasDeadline := ctx.Deadline()
	switch {
	case timeout == 0, x.Untimed:
		timeout = 0
	case hasDeadline:
		// Nothing is cut, and the breaker does not take an answer within the deadline for a late one.
		timeout = max(timeout, deadline.Sub(c.now))
	default:
		timeout += max(0, x.Patience)
		t.silence = timeout
	}
	t.enforced = timeout > 0 && c.plan.Timeout.Enforced() > 0
	if timeout != c.bounds.Attempt && c.bounds.Total > 0 {
		fitted := c.plan.Policy
		fitted.Timeout.Attempt, fitted.Timeout.Total = timeout, 0
		c.bounds.Total = fitted.Total()
	}
	c.bounds.Attempt = timeout
	if x.Ping || x.UnderWay {
		c.bounds.Hold = 0
	}
	return t
}

// tryAt is [try] at a connection.
func (c *call) tryAt(a *attempt, x *Exchange, timeout watchTimeout, send func(context.Context, *Watch) error, r *reply) {
	a.allowed, a.observed = 0, 0
	ctx, w := a.caller, idleWatch(timeout)
	switch {
	case x.Lasting && timeout.silence > 0:
		w, x.Room = x.Room, nil
		if w == nil {
			w = new(Watch)
		}
		ctx = w.begin(a, timeout)
	case timeout.cuts(): // the request is one wait, so a deadline will do
		a.allowed = timeout.silence
		ctx, a.cancel = context.WithDeadline(ctx, a.start.Add(a.allowed))
	}
	if x.Nests {
		ctx = &nestingContext{ctx, x.Server}
	}
	settled := false
	defer func() {
		if !w.kept {
			w.End()
		}
		if !settled {
			a.drop(crashed)
		}
	}()
	var err error
	if a.method.Registry.Faults == nil {
		err = send(ctx, w)
	} else {
		_, err = invoke(ctx, a, func(ctx context.Context) (none, error) { return none{}, send(ctx, w) })
	}
	took := time.Since(a.start)
	if w.returned(err, took) {
		a.allowed = a.timeout // by which it is judged to have timed out
	}
	*r = reply{}
	a.settle(c, err, took, r)
	settled = true
	if w.measures {
		w.observe(r.outcome.Answered())
	} else if timeout.observes() {
		a.method.ObserveTimeout(timeout.silence, took, r.outcome.Answered())
	}
}

// guardedAbove is the context key of the request that a guard is sending.
type guardedAbove struct{}

// nestingContext is [context.WithValue] for that key, in one allocation.
type nestingContext struct {
	context.Context
	server Key
}

func (c *nestingContext) Value(key any) any {
	if key == (guardedAbove{}) {
		return c
	}
	return c.Context.Value(key)
}
