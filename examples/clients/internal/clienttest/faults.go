package clienttest

import (
	"context"
	"sync"
	"time"
)

// Fault is what a server does with one request.
type Fault int

// The faults.
const (
	None  Fault = iota
	Fail        // answer with a transient failure
	Cut         // fail part of the way through the answer
	Slow        // answer, but long after a hedge would have started
	Stall       // wait until the client gives up
)

const slowness = 200 * time.Millisecond

// Faults tells a server how to treat its requests. The zero value lets all of
// them through. It is safe for concurrent use.
type Faults struct {
	mu       sync.Mutex
	requests int
	next     []Fault
	periods  []period
}

type period struct {
	every int
	fault Fault
}

// Next sets the faults of the coming requests, in order.
func (f *Faults) Next(faults ...Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.next = faults
}

// Every gives every nth request a fault.
func (f *Faults) Every(n int, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.periods = append(f.periods, period{n, fault})
}

// Requests returns how many requests have arrived.
func (f *Faults) Requests() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

// Arrive counts a request and does its waiting. It returns the request's
// number, from 1, and what is left for the server to do: None, Fail or Cut.
func (f *Faults) Arrive(ctx context.Context) (int, Fault) {
	n, fault := f.take()
	var slowReply <-chan time.Time
	switch fault {
	case Slow:
		slowReply = time.After(slowness)
	case Stall:
	default:
		return n, fault
	}
	select {
	case <-slowReply:
		return n, None
	case <-ctx.Done():
		return n, Fail
	}
}

func (f *Faults) take() (int, Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests++
	if len(f.next) > 0 {
		fault := f.next[0]
		f.next = f.next[1:]
		return f.requests, fault
	}
	for _, p := range f.periods {
		if f.requests%p.every == 0 {
			return f.requests, p.fault
		}
	}
	return f.requests, None
}
