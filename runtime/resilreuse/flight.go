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
// to them, one of them sends the next. No caller is failed by a single
// request of another's, or by another's deadline, quota or panic.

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
	out          int
	hopeful      bool          // the latest that was sent is still out
	latestSent   time.Time     // zero for the first, which nobody has timed
	senderWaited time.Duration // before it sent the latest request

	answer    any // a *request, which ends the flight
	failure   any // the *request with the number failed
	failed    int
	failures  int
	disbanded bool // the method fills in its arguments, so each caller has to ask for itself

	unwanted context.Context // ends when there is an answer
	answered context.CancelFunc
}

// share gets the call's reply from a request that it sends with ask, or from an identical call's.
func share[T any](c *call, attempts *resilimpl.Attempts, ask func(context.Context, time.Time) request[T], copyOf func(*Copier, T) T) request[T] {
	all := &c.method.flights
	f, came := all.join(c.Key)
	defer all.leave(f)
	if came.latest == 0 {
		r, _ := send(c, f, 1, copyOf, func() request[T] { return ask(c.ctx, c.start) })
		return r
	}
	attempts.Joined()
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(f.unwanted, cancel)()
	for w := newWaiter(c, f, came); ; {
		shared, number := w.wait()
		switch {
		case shared != nil:
			return adopt(c, shared, copyOf)
		case number == 0:
			return request[T]{Reply: resilimpl.Reply[T]{Ending: attempts.StopWaiting()}}
		}
		// It gets a total of its own, so long as the whole call takes at most two.
		start := time.Now()
		if total := c.plan.Total(); total > 0 && start.Sub(c.start) > total {
			start = c.start.Add(total)
		}
		if r, waitsOn := send(c, f, number, copyOf, func() request[T] { return ask(ctx, start) }); !waitsOn {
			return r
		}
	}
}

// arrival is how far a flight had come when a caller joined it. It is zero for the first caller.
type arrival struct{ latest, failures int }

// join returns the key's flight, which may be a new one.
func (all *flights) join(key *Key) (*flight, arrival) {
	writes := key.wrapper.client.writes.Load()
	all.mu.Lock()
	defer all.mu.Unlock()
	if f := all.byKey[key.text()]; f != nil && f.writes >= writes {
		if f.crowd == nil {
			f.crowd = &crowd{callers: 1, changed: make(chan struct{}), latest: 1, out: 1, hopeful: true}
			f.unwanted, f.answered = context.WithCancel(context.Background())
		}
		f.callers++
		return f, arrival{f.latest, f.failures}
	}
	if all.byKey == nil {
		all.byKey = make(map[string]*flight)
	}
	key.flight = flight{key: key.text(), writes: writes}
	all.byKey[key.flight.key] = &key.flight
	return &key.flight, arrival{}
}

func (all *flights) leave(f *flight) {
	if f.key == "" {
		return // send has seen that nobody came
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	f.callers--
	if f.callers == 0 {
		all.close(f)
	}
}

// close lets no more callers join f.
func (all *flights) close(f *flight) {
	if all.byKey[f.key] == f {
		delete(all.byKey, f.key)
	}
}

// send makes the flight's request with this number, and tells the others how it went.
// If it is refused while an earlier one is still out, the caller waits on for that.
func send[T any](c *call, f *flight, number int, copyOf func(*Copier, T) T, ask func() request[T]) (r request[T], waitsOn bool) {
	all, landed := &c.method.flights, false
	defer func() {
		if !landed && !all.endAlone(f) {
			all.land(f, number, landing{}) // the panic is this caller's alone
		}
	}()
	r = ask()
	landed = all.endAlone(f)
	if landed {
		return r, false
	}
	outcome := r.Outcome()
	l := landing{answers: outcome.Answered() && !r.private, refused: outcome.Refused(), filledIn: r.filledIn}
	if l.answers || !r.private && (outcome == resil.OutcomeFailed || outcome == resil.OutcomeTimeout) {
		shared := r
		shared.Value = copyOf(new(Copier), r.Value) // this caller may write to its own as soon as it has it
		l.reply = &shared
	}
	landed = true
	earlier, othersOut := all.land(f, number, l)
	if earlier != nil && !l.answers && !r.filledIn && c.ctx.Err() == nil {
		return adopt(c, earlier, copyOf), false
	}
	return r, l.refused && othersOut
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

// landing is what a request means for the other callers.
type landing struct {
	reply                      any // a *request that they may take, or nil
	answers, refused, filledIn bool
}

// land wakes those who wait. It returns the answer that another request has brought, if one has.
func (all *flights) land(f *flight, number int, l landing) (earlier any, othersOut bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	earlier = f.answer
	switch {
	case earlier != nil:
	case l.filledIn:
		f.disbanded = true
		all.close(f)
	case l.answers:
		f.answer = l.reply
		f.answered()
		all.close(f)
	case l.reply != nil:
		f.failures++
		if number > f.failed {
			f.failure, f.failed = l.reply, number
		}
	}
	f.out--
	f.hopeful = f.hopeful && f.out > 0 && (number != f.latest || l.refused)
	close(f.changed)
	f.changed = make(chan struct{})
	return earlier, f.out > 0 && !f.disbanded
}

// adopt returns the caller's own copy of another's reply.
func adopt[T any](c *call, shared any, copyOf func(*Copier, T) T) request[T] {
	r := *shared.(*request[T])
	r.Value = copyOf(new(Copier), r.Value)
	if r.stale {
		marks.MarkStale(c.ctx, r.staleFor)
	}
	return r
}
