package resilreuse

import (
	"context"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Every request runs on the goroutine and under the context of a caller who
// wants it. The others wait, and whenever that request turns out to be of no use
// to them, one of them sends the next. No caller is failed by a request that
// began before it came, or by another caller's deadline, quota or panic.

// mostPatience is the longest that a caller relies on a request which was out
// when it came. That request may be lost, and the caller may hang up soon.
const mostPatience = time.Second

// flights are one method's calls that may still be joined. The zero value is ready.
type flights struct {
	mu    sync.Mutex // guards each flight too
	byKey map[string]*flight
}

// flight is the identical calls that are out together. It lives in the first caller's key.
type flight struct {
	key    string
	writes uint64 // the client's count when it began
	*crowd        // nil until a second caller comes, so that a call on its own costs little
}

// crowd is a flight's requests, numbered from 1, and those who wait for them.
type crowd struct {
	callers int
	changed chan struct{} // closed and replaced when a request ends

	latest       int
	latestIsOut  bool
	senderWaited time.Duration // before it sent the latest request

	answer    any // a *request, which ends the flight
	failure   any // the *request with the number failed
	failed    int
	disbanded bool // the method fills in its arguments, so each caller has to ask for itself

	unwanted context.Context // ends when there is an answer
	answered context.CancelFunc
}

// share gets the call's reply from a request that it sends with ask, or from an identical call's.
func share[T any](c *call, attempts *resilimpl.Attempts, ask func(context.Context, time.Time) request[T], copyOf func(*Copier, T) T) request[T] {
	all := &c.method.flights
	f, cameIn := all.join(c.Key)
	defer all.leave(f)
	if cameIn == 0 {
		return send(c, f, 1, copyOf, func() request[T] { return ask(c.ctx, c.start) })
	}
	attempts.Joined()
	shared, number := c.wait(f, cameIn)
	switch {
	case shared != nil:
		return adopt(c, shared, copyOf)
	case number == 0:
		return request[T]{Reply: resilimpl.Reply[T]{Ending: attempts.StopWaiting()}}
	}
	// It gets a total of its own, so long as the whole call takes at most two.
	start := time.Now()
	if total := c.plan.TotalTime; total > 0 && start.Sub(c.start) > total {
		start = c.start.Add(total)
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(f.unwanted, cancel)()
	return send(c, f, number, copyOf, func() request[T] { return ask(ctx, start) })
}

// join returns the key's flight, and the number of its latest request. That is zero if the flight is new.
func (all *flights) join(key *Key) (_ *flight, cameIn int) {
	writes := key.wrapper.client.writes.Load()
	all.mu.Lock()
	defer all.mu.Unlock()
	if f := all.byKey[key.text()]; f != nil && f.writes >= writes {
		if f.crowd == nil {
			f.crowd = &crowd{callers: 1, changed: make(chan struct{}), latest: 1, latestIsOut: true}
			f.unwanted, f.answered = context.WithCancel(context.Background())
		}
		f.callers++
		return f, f.latest
	}
	if all.byKey == nil {
		all.byKey = make(map[string]*flight)
	}
	key.flight = flight{key: key.text(), writes: writes}
	all.byKey[key.flight.key] = &key.flight
	return &key.flight, 0
}

func (all *flights) leave(f *flight) {
	if f.key == "" {
		return // send has seen that nobody came
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if f.callers--; f.callers == 0 {
		all.close(f)
	}
}

// close lets no more callers join f.
func (all *flights) close(f *flight) {
	if all.byKey[f.key] == f {
		delete(all.byKey, f.key)
	}
}

// wait returns a reply that the caller can take, or the number of a request that
// it has to send itself, or neither if it has left or its time is up.
func (c *call) wait(f *flight, cameIn int) (shared any, number int) {
	// Half of the caller's time is left for a request of its own.
	patience := mostPatience
	if deadline, ok := c.ctx.Deadline(); ok {
		patience = min(patience, deadline.Sub(c.start)/2)
	}
	var timeUp <-chan time.Time
	if total := c.plan.TotalTime; total > 0 {
		patience, timeUp = min(patience, c.plan.Timeout.Attempt/2), time.After(2*total)
	}
	impatient := time.After(max(1, patience))
	for c.ctx.Err() == nil {
		shared, number, changed := c.method.flights.next(f, cameIn, time.Since(c.start), patience)
		if changed == nil {
			return shared, number
		}
		select {
		case <-changed:
		case <-impatient:
		case <-c.ctx.Done():
		case <-timeUp:
			return nil, 0
		}
	}
	return nil, 0
}

// next decides what a waiting caller does now. It returns a channel if that is to go on waiting.
func (all *flights) next(f *flight, cameIn int, waited, patience time.Duration) (shared any, number int, changed <-chan struct{}) {
	all.mu.Lock()
	defer all.mu.Unlock()
	overdue := waited >= patience && f.latest == cameIn
	// Where senders keep leaving before their answers come, a caller who has outlasted them takes over.
	outlasts := waited > 2*(patience+f.senderWaited)
	switch {
	case f.answer != nil:
		return f.answer, 0, nil
	case f.failed > cameIn:
		return f.failure, 0, nil
	case f.disbanded, !f.latestIsOut, overdue, outlasts:
		f.latest++
		f.latestIsOut, f.senderWaited = true, waited
		return nil, f.latest, nil
	}
	return nil, 0, f.changed
}

// send makes the flight's request with this number, and tells the others how it went.
func send[T any](c *call, f *flight, number int, copyOf func(*Copier, T) T, ask func() request[T]) (r request[T]) {
	all, returned := &c.method.flights, false
	defer func() {
		if !returned {
			all.land(f, number, func() {}) // the panic is this caller's alone
		}
	}()
	r = ask()
	if all.endAlone(f) {
		returned = true
		return r
	}
	answers := r.Outcome().Answered()
	fails := r.Outcome() == resil.OutcomeFailed || r.Outcome() == resil.OutcomeTimeout
	var shared *request[T]
	if (answers || fails) && !r.private {
		shared = new(request[T])
		*shared = r
		shared.Value = copyOf(new(Copier), r.Value) // this caller may write to its own as soon as it has it
	}
	var earlier any
	returned = true
	all.land(f, number, func() {
		switch earlier = f.answer; {
		case earlier != nil:
		case r.filledIn:
			f.disbanded = true
			all.close(f)
		case shared != nil && answers:
			f.answer = shared
			f.answered()
			all.close(f)
		case shared != nil && number > f.failed:
			f.failure, f.failed = shared, number
		}
	})
	if earlier != nil && !r.filledIn && c.ctx.Err() == nil && (!answers || r.private) {
		return adopt(c, earlier, copyOf)
	}
	return r
}

// endAlone ends f if nobody has joined it, and reports whether that is so.
func (all *flights) endAlone(f *flight) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if f.crowd == nil {
		all.close(f)
		f.key = ""
	}
	return f.crowd == nil
}

// land runs record under the lock, and wakes those who wait.
func (all *flights) land(f *flight, number int, record func()) {
	if all.endAlone(f) {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	record()
	f.latestIsOut = f.latestIsOut && number != f.latest
	close(f.changed)
	f.changed = make(chan struct{})
}

// adopt returns the caller's own copy of another's reply.
func adopt[T any](c *call, shared any, copyOf func(*Copier, T) T) request[T] {
	r := *shared.(*request[T])
	if r.Value = copyOf(new(Copier), r.Value); r.stale {
		marks.MarkStale(c.ctx, r.staleFor)
	}
	return r
}
