package resilpgx

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// pool is the tracer of one pool. A call begins when it asks for a connection, and goes on with its first statement.
type pool struct {
	ownTracer
	method         resilimpl.Method
	server         resilimpl.Key
	connectTimeout time.Duration // the program's, if it has set one
	queue          queue
}

var _ interface {
	pgxpool.AcquireTracer
	pgxpool.ReleaseTracer
} = (*pool)(nil)

// acquisition is the context in which a pool finds a connection. The pool returns its Err as it is, and
// touches no connection if it has ended already. That is the one way in which a tracer can refuse a call.
type acquisition struct {
	context.Context
	pool    *pool
	traced  context.Context // what the program's tracer has returned
	refusal error
	call    resilimpl.Split // unless it is refused
	place   int             // in the queue, under its lock
}

var closed = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

func (a *acquisition) Done() <-chan struct{} {
	if a.refusal != nil {
		return closed
	}
	return a.Context.Done()
}

// Value gives the acquisition itself for the key of its pool, in case another tracer has wrapped it.
func (a *acquisition) Value(key any) any {
	if key == a.pool {
		return a
	}
	return a.Context.Value(key)
}

func (a *acquisition) Err() error {
	if a.refusal != nil {
		return a.refusal
	}
	if err := a.Context.Err(); err != nil {
		return a.call.Explain(err)
	}
	return nil
}

func (p *pool) TraceAcquireStart(ctx context.Context, from *pgxpool.Pool, data pgxpool.TraceAcquireStartData) context.Context {
	if next, ok := p.next.(pgxpool.AcquireTracer); ok {
		ctx = next.TraceAcquireStart(ctx, from, data)
	}
	a := &acquisition{pool: p, traced: ctx}
	a.Context, a.refusal = a.call.Begin(ctx, p.method, resilimpl.Exchange{Server: p.server, Scarce: true, Patience: p.connectTimeout})
	if a.refusal == nil {
		p.queue.join(a, from)
	}
	return a
}

func (p *pool) TraceAcquireEnd(ctx context.Context, from *pgxpool.Pool, data pgxpool.TraceAcquireEndData) {
	a := ctx.Value(p).(*acquisition)
	if a.refusal == nil {
		p.acquired(a, data)
	}
	if next, ok := p.next.(pgxpool.AcquireTracer); ok {
		next.TraceAcquireEnd(a.traced, from, data)
	}
}

func (p *pool) acquired(a *acquisition, data pgxpool.TraceAcquireEndData) {
	c, call := connOf(data.Conn), &a.call
	p.queue.leave(a, c != nil)
	if c != nil {
		c.handOut(call)
		return
	}
	if data.Err != nil {
		call.Conclude(data.Err)
	} else {
		call.Drop()
	}
	call.End()
}

func (p *pool) TraceRelease(to *pgxpool.Pool, data pgxpool.TraceReleaseData) {
	if next, ok := p.next.(pgxpool.ReleaseTracer); ok {
		next.TraceRelease(to, data)
	}
	if c := connOf(data.Conn); c != nil && c.takeBack(data.Conn) {
		p.queue.release()
	}
}
