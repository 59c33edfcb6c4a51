package resilradix

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mediocregopher/radix/v4"
	"github.com/mediocregopher/radix/v4/resp/resp3"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// session is the connection that one action sees. If the action can share a connection, each of its round trips
// goes through the pool. Otherwise its first one borrows a connection, which it keeps until the action ends.
type session struct {
	*pool
	properties radix.ActionProperties

	borrowing sync.Mutex
	loan      atomic.Pointer[loan]
	cut       atomic.Bool // a round trip was left unanswered
}

// largestKept bounds the buffer that one round trip leaves to the next.
const largestKept = 64 << 10

// errUnfinished has the pool close a borrowed connection, which may be in the middle of a transaction.
var errUnfinished = errors.New("resil: the action did not finish")

func (s *session) Do(ctx context.Context, action radix.Action) error { return action.Perform(ctx, s) }

func (s *session) Addr() net.Addr {
	if l := s.loan.Load(); l != nil {
		return l.conn.Addr()
	}
	return s.pool.Addr()
}

// Close closes only a connection that the action has to itself.
func (s *session) Close() error {
	if l := s.loan.Load(); l != nil {
		return l.conn.Close()
	}
	return nil
}

func (s *session) EncodeDecode(ctx context.Context, commands, into any) error {
	if commands == nil || into == nil { // one half of a subscription
		return s.forward(ctx, &roundTrip{session: s, commands: commands, into: into})
	}
	trip := s.trips.Get().(*roundTrip)
	r := &trip.request
	if err := r.encode(commands); err != nil {
		return err
	}
	trip.session, trip.commands, trip.into = s, r, into
	if r.commands == 0 {
		return s.forward(ctx, trip)
	}
	method := s.methods.Command
	if r.commands > 1 {
		method = s.methods.Pipeline
	}
	// Once it has a connection, the server may be watching keys or queueing commands for it.
	x := resilimpl.Exchange{Server: s.server, Untimed: r.blocks, Ping: r.isPing, UnderWay: s.loan.Load() != nil}
	var redirect error
	err := resilimpl.Send(ctx, method, x, func(ctx context.Context, w *resilimpl.Watch) (err error) {
		if w.Enforced() {
			err = s.forwardDetached(ctx, r, into)
		} else {
			err = s.forward(ctx, trip)
		}
		if err != nil && isRedirect(err) {
			redirect, err = err, nil
		}
		return err
	})
	if err != nil {
		return err // and radix may still have the trip
	}
	if cap(r.encoded) <= largestKept {
		trip.session, trip.into = nil, nil
		s.trips.Put(trip)
	}
	return redirect
}

// isRedirect reports whether a healthy node has named another, which a cluster then asks.
func isRedirect(err error) bool {
	var reply resp3.SimpleError
	return errors.As(err, &reply) && (strings.HasPrefix(reply.S, "MOVED ") || strings.HasPrefix(reply.S, "ASK "))
}

// forward makes a round trip as radix would without a guard.
func (s *session) forward(ctx context.Context, trip *roundTrip) error {
	if s.properties.CanShareConn {
		return s.next.Do(ctx, trip)
	}
	conn, err := s.borrow(ctx)
	if err != nil {
		return err
	}
	return trip.Perform(ctx, conn)
}

// forwardDetached lets the caller go when ctx ends. radix would not: a command waits
// for the replies to those before it on its connection, whatever its context says.
func (s *session) forwardDetached(ctx context.Context, r *request, into any) error {
	if !s.properties.CanShareConn { // a loan must not begin after the action has ended
		if _, err := s.borrow(ctx); err != nil {
			return err
		}
	}
	receiver := &reply{ctx: ctx, into: into, count: r.commands}
	done := make(chan error, 1)
	trip := &roundTrip{session: s, commands: r, into: receiver}
	s.runners.run(func() { done <- s.forward(ctx, trip) })
	select {
	case err := <-done:
		if !receiver.claim() || ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
		if !receiver.claim() {
			return <-done // the reply is being read, and radix ends that with the context
		}
	}
	s.cut.Store(true)
	return ctx.Err()
}

// roundTrip is one exchange of an action. It is an action itself, for a connection that can be shared.
type roundTrip struct {
	session        *session
	commands, into any
	request        request // what commands points at, once they are encoded
}

func (r *roundTrip) Properties() radix.ActionProperties { return r.session.properties }

func (r *roundTrip) Perform(ctx context.Context, conn radix.Conn) error {
	return conn.EncodeDecode(ctx, r.commands, r.into)
}

// A loan is an action that only holds a connection. A pool lends one for as long as Perform runs, so that has a goroutine.
type loan struct {
	properties radix.ActionProperties
	conn       radix.Conn
	lent       chan radix.Conn
	outcome    chan error // the action's, by which the pool keeps or closes the connection
	returned   chan error
}

func (l *loan) Properties() radix.ActionProperties { return l.properties }

func (l *loan) Perform(ctx context.Context, conn radix.Conn) error {
	select {
	case l.lent <- conn:
		return <-l.outcome
	case <-ctx.Done():
		return nil // the borrower has left, and the connection is unused
	}
}

func (s *session) borrow(ctx context.Context) (radix.Conn, error) {
	s.borrowing.Lock()
	defer s.borrowing.Unlock()
	if l := s.loan.Load(); l != nil {
		return l.conn, nil
	}
	l := &loan{properties: s.properties, lent: make(chan radix.Conn), outcome: make(chan error, 1), returned: make(chan error, 1)}
	go func() { l.returned <- s.next.Do(ctx, l) }()
	select {
	case l.conn = <-l.lent:
		s.loan.Store(l)
		return l.conn, nil
	case err := <-l.returned:
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
	}
	return nil, ctx.Err()
}

// end gives a borrowed connection back, with the action's error.
func (s *session) end(err error) {
	l := s.loan.Load()
	switch {
	case l == nil:
	case s.cut.Load():
		l.outcome <- errUnfinished // without a wait, since the pool's lock may be held by a command that hangs
	default:
		l.outcome <- err
		<-l.returned //nolint:errcheck // it is err again
	}
}
