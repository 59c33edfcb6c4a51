package resilpgx

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/resilgen/resilgen/runtime/internal/sqltext"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// linger is how long a call stays open once it is up to the program: it has its connection and sends nothing, or has
// the start of its reply and reads on. Most end sooner, and are then judged by their error. The rest count as answered.
// It may take twice as long, because the timer of a busy connection is left to run, and is not moved for each call.
const linger = 100 * time.Millisecond

// conn is the tracer of one connection. The program uses that from one goroutine at a time, but
// pgx also writes to it and closes it on others, and so does the timer here.
type conn struct {
	ownTracer
	pool             *pool
	statementTimeout time.Duration // the program's, if its configuration has one

	// These are nil until it has connected.
	traced *pgx.Conn
	socket net.Conn
	cut    context.CancelCauseFunc // [conn.interrupt], bound once

	// These are the program's goroutine's alone.
	held      bool            // it was handed out through the queue
	migrating bool            // the transaction has had a statement without a timeout
	lengthy   map[string]bool // the names of prepared statements that have none
	preparing bool            // on behalf of the present statement

	running     atomic.Pointer[resilimpl.Split] // the present statement
	awaitsReply atomic.Bool                     // to that, and not to its preparation
	heard       atomic.Bool                     // the server has said something since the connection was last idle
	interrupted atomic.Bool

	mu    sync.Mutex
	fresh *resilimpl.Split // the call that has been handed the connection, until its first statement
	timer *time.Timer
	armed bool
	moved bool // a call has begun to linger since the timer was set
}

var _ interface {
	pgx.QueryTracer
	pgx.BatchTracer
	pgx.CopyFromTracer
	pgx.PrepareTracer
	pgx.ConnectTracer
} = (*conn)(nil)

// dataKey is where a connection's custom data has its tracer.
const dataKey = "github.com/resilgen/resilgen/runtime/resilpgx"

// connOf returns nil if there is no connection, or it has no guard.
func connOf(of *pgx.Conn) *conn {
	if of == nil {
		return nil
	}
	c, _ := of.PgConn().CustomData()[dataKey].(*conn)
	return c
}

func (c *conn) TraceConnectEnd(ctx context.Context, data pgx.TraceConnectEndData) {
	// The program may open another connection with this one's configuration. That gets no guard.
	if data.Err == nil && c.socket == nil {
		c.traced, c.socket, c.cut = data.Conn, data.Conn.PgConn().Conn(), c.interrupt
		c.timer = time.AfterFunc(time.Hour, c.lingered)
		c.timer.Stop()
		data.Conn.PgConn().CustomData()[dataKey] = c
	}
	c.ownTracer.TraceConnectEnd(ctx, data)
}

func (c *conn) handOut(call *resilimpl.Split) {
	c.held = true
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fresh = call
	c.beginLingering()
}

// beginLingering needs the lock.
func (c *conn) beginLingering() {
	c.moved = c.armed
	if !c.armed {
		c.armed = true
		c.timer.Reset(linger)
	}
}

func (c *conn) lingerOn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beginLingering()
}

// takeBack ends whatever is still open, and reports whether the queue counts the connection as held.
func (c *conn) takeBack(conn *pgx.Conn) (wasHeld bool) {
	var err error
	if conn.IsClosed() { // as by a Ping, which no tracer is told of
		err = net.ErrClosed
	}
	c.endFresh(c.takeFresh(), err)
	c.end(conn, err)
	c.heard.Store(false)
	wasHeld, c.held = c.held, false
	return wasHeld
}

func (c *conn) takeFresh() (call *resilimpl.Split) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call, c.fresh = c.fresh, nil
	return call
}

// endFresh ends a call that has made no statement. A dial or a ping may still have shown that the server is well.
func (c *conn) endFresh(call *resilimpl.Split, err error) {
	switch {
	case call == nil:
		return
	case err != nil || c.heard.Load():
		call.Conclude(err)
	default:
		call.Drop()
	}
	call.End()
}

func (c *conn) lingered() {
	fresh, replied := c.overstayed()
	c.endFresh(fresh, nil)
	switch {
	case replied == nil:
	case replied.Waiting(): // the rest of the reply may never come
		c.lingerOn()
	default:
		replied.Conclude(nil)
	}
}

// overstayed returns the call that has lingered since the timer was set, if there is one: before its statement, or in the reply.
func (c *conn) overstayed() (fresh, replied *resilimpl.Split) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.armed = false
	if c.moved {
		c.beginLingering()
		return nil, nil
	}
	fresh, c.fresh = c.fresh, nil
	if replied = c.running.Load(); c.awaitsReply.Load() {
		replied = nil
	}
	return fresh, replied
}

// start begins a statement, which nothing can refuse any more.
func (c *conn) start(ctx context.Context, conn *pgx.Conn, untimed bool) {
	if conn != c.traced {
		return
	}
	c.end(conn, nil) // pgx does not trace the end of every statement that fails early
	c.migrating = untimed || c.migrating && conn.PgConn().TxStatus() != 'I'
	call := c.takeFresh()
	if call == nil {
		call = new(resilimpl.Split)
		if _, err := call.Begin(ctx, c.pool.method, resilimpl.Exchange{Server: c.pool.server, UnderWay: true}); err != nil {
			return // its context has ended, and pgx will say so
		}
	}
	call.Continue(ctx, resilimpl.Exchange{Untimed: c.migrating, Patience: c.statementTimeout}, c.cut)
	c.awaitsReply.Store(true)
	c.running.Store(call)
}

func (c *conn) end(conn *pgx.Conn, err error) {
	if conn != c.traced {
		return
	}
	call := c.running.Swap(nil)
	if call == nil {
		return
	}
	call.Conclude(err)
	call.End()
	if c.interrupted.Swap(false) && !conn.IsClosed() { // the reply came in that very moment
		_ = c.socket.SetDeadline(time.Time{}) // it fails only on a socket that is closed
	}
}

// interrupt ends a wait as pgx does for a context that has ended. pgx then asks the server
// to cancel the statement, and closes the connection. The program's context is left alone.
func (c *conn) interrupt(cause error) {
	if cause == nil {
		return
	}
	c.interrupted.Store(true)
	_ = c.socket.SetDeadline(time.Unix(0, 0)) // it fails only on a socket that is closed
}

func (c *conn) waitsByDesign(sql string) bool { return c.lengthy[sql] || sqltext.WaitsByDesign(sql) }

func (c *conn) TraceQueryStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	ctx = c.ownTracer.TraceQueryStart(ctx, conn, data)
	c.start(ctx, conn, c.waitsByDesign(data.SQL))
	return ctx
}

func (c *conn) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryEndData) {
	c.end(conn, data.Err)
	c.ownTracer.TraceQueryEnd(ctx, conn, data)
}

func (c *conn) TraceBatchStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	ctx = c.ownTracer.TraceBatchStart(ctx, conn, data)
	c.start(ctx, conn, slices.ContainsFunc(data.Batch.QueuedQueries, func(q *pgx.QueuedQuery) bool { return c.waitsByDesign(q.SQL) }))
	return ctx
}

func (c *conn) TraceBatchEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchEndData) {
	c.end(conn, data.Err)
	c.ownTracer.TraceBatchEnd(ctx, conn, data)
}

// TraceCopyFromStart gives a copy no timeout, because pgx waits for its reply all the while that the program makes rows.
func (c *conn) TraceCopyFromStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceCopyFromStartData) context.Context {
	ctx = c.ownTracer.TraceCopyFromStart(ctx, conn, data)
	c.start(ctx, conn, true)
	return ctx
}

func (c *conn) TraceCopyFromEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceCopyFromEndData) {
	c.end(conn, data.Err)
	c.ownTracer.TraceCopyFromEnd(ctx, conn, data)
}

func (c *conn) TracePrepareStart(ctx context.Context, conn *pgx.Conn, data pgx.TracePrepareStartData) context.Context {
	ctx = c.ownTracer.TracePrepareStart(ctx, conn, data)
	if conn != c.traced {
		return ctx
	}
	if c.running.Load() != nil {
		c.preparing = true
		return ctx
	}
	if sqltext.WaitsByDesign(data.SQL) {
		if c.lengthy == nil {
			c.lengthy = make(map[string]bool)
		}
		c.lengthy[data.Name] = true
	}
	c.start(ctx, conn, false)
	return ctx
}

func (c *conn) TracePrepareEnd(ctx context.Context, conn *pgx.Conn, data pgx.TracePrepareEndData) {
	switch {
	case conn != c.traced:
	case c.preparing:
		c.preparing = false
		c.awaitsReply.Store(true) // what has come so far only describes the statement
	default:
		c.end(conn, data.Err)
	}
	c.ownTracer.TracePrepareEnd(ctx, conn, data)
}

// wait times one read or write of the present statement.
func (c *conn) wait(transfer func([]byte) (int, error), p []byte) (int, error) {
	call := c.running.Load()
	if call == nil {
		return transfer(p)
	}
	call.Resume()
	n, err := transfer(p)
	call.Pause()
	if err != nil {
		err = call.Explain(err)
	}
	return n, err
}

type reader struct {
	next io.Reader
	conn *conn
}

func (r reader) Read(p []byte) (int, error) {
	c := r.conn
	n, err := c.wait(r.next.Read, p)
	if n == 0 {
		return n, err
	}
	c.heard.Store(true)
	if c.running.Load() != nil && c.awaitsReply.Load() {
		c.lingerOn() // first, so that a timer that is due does not take the reply for an old one
		c.awaitsReply.Store(false)
	}
	return n, err
}

type writer struct {
	next io.Writer
	conn *conn
}

func (w writer) Write(p []byte) (int, error) { return w.conn.wait(w.next.Write, p) }
