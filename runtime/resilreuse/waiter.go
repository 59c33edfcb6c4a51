package resilreuse

import "time"

// mostPatience is the longest that a caller relies on another's request. That
// may be lost, and the caller may hang up soon.
const mostPatience = time.Second

// waiter is a caller who has joined a flight.
type waiter struct {
	*call
	flight   *flight
	came     arrival
	patience time.Duration
	timeUp   <-chan time.Time

	// It looks twice whether the latest request is overdue, since that may have been sent just before the first look.
	look      <-chan time.Time
	looksLeft int
}

func newWaiter(c *call, f *flight, came arrival) waiter {
	// Half of the caller's time is left for a request of its own.
	w := waiter{call: c, flight: f, came: came, patience: mostPatience, looksLeft: 2}
	if deadline, ok := c.ctx.Deadline(); ok {
		w.patience = min(w.patience, deadline.Sub(c.start)/2)
	}
	if total := c.plan.Total(); total > 0 {
		w.patience, w.timeUp = min(w.patience, c.plan.Timeout.Attempt/2), time.After(2*total)
	}
	w.patience = max(w.patience, 2)
	w.look = time.After(w.patience)
	return w
}

// wait returns a reply that the caller can take, or the number of a request that
// it has to send itself, or neither if it has left or its time is up.
func (w *waiter) wait() (shared any, number int) {
	for looks := false; w.ctx.Err() == nil; {
		shared, number, changed := w.next(looks)
		if changed == nil {
			return shared, number
		}
		looks = false
		select {
		case <-changed:
		case <-w.look:
			looks, w.looksLeft = true, w.looksLeft-1
			if w.looksLeft > 0 {
				w.look = time.After(w.patience / 2)
			}
		case <-w.ctx.Done():
		case <-w.timeUp:
			return nil, 0
		}
	}
	return nil, 0
}

// next decides what to do now. It returns a channel if that is to go on waiting.
func (w *waiter) next(looks bool) (shared any, number int, changed <-chan struct{}) {
	w.method.flights.mu.Lock()
	defer w.method.flights.mu.Unlock()
	f, now := w.flight, time.Now()
	waited, overdue := now.Sub(w.start), looks && now.Sub(f.latestSent) >= w.patience/2
	// Where senders keep leaving before their answers come, a caller who has outlasted them takes over.
	outlasts := waited > 2*(w.patience+f.senderWaited)
	switch {
	case f.answer != nil:
		return f.answer, 0, nil
	case f.failed > w.came.latest && f.failures-w.came.failures > 1:
		return f.failure, 0, nil
	case f.disbanded, !f.hopeful, overdue, outlasts:
		f.latest++
		f.out++
		f.hopeful, f.latestSent, f.senderWaited = true, now, waited
		return nil, f.latest, nil
	}
	return nil, 0, f.changed
}
