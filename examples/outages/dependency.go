package main

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// behaviour is how one of the dependency's routes answers. The zero value succeeds at once.
type behaviour struct {
	Latency time.Duration
	Spread  float64 // the deviation of the latency's logarithm
	Quota   float64 // if set, the requests a second above which the answer is 429
	Stuck   float64 // the share of requests that are never answered
	Workers int     // if set, requests queue for one, and are worked on even after their caller has left
	Fail    float64 // the share of requests that get a 503
	Miss    float64 // the share that get a 404
	Hang    bool    // until the behaviour changes
	Lose    float64 // the share of replies that are dropped after the work is done
}

// ledger is what the dependency has seen.
type ledger struct {
	Requests      int64
	DoubleCharges int
}

// dependency is the service that the scenarios break.
type dependency struct {
	mu      sync.Mutex
	routes  map[string]behaviour
	changed chan struct{}
	random  *rand.Rand
	paid    map[string]bool // by order
	keys    map[string]bool
	ledger  ledger

	tokens    float64 // of the quota, as of filled
	filled    time.Time
	busyUntil []time.Time // for each worker, in the order that they were given work
}

func newDependency() http.Handler {
	d := &dependency{
		routes: make(map[string]behaviour), changed: make(chan struct{}), random: rand.New(rand.NewPCG(1, 1)),
		paid: make(map[string]bool), keys: make(map[string]bool),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/route/{route}", d.work)
	mux.HandleFunc("PUT /behaviour/{route}", d.setBehaviour)
	mux.HandleFunc("GET /ledger", d.showLedger)
	return mux
}

func (d *dependency) work(w http.ResponseWriter, req *http.Request) {
	d.mu.Lock()
	d.ledger.Requests++
	b, changed := d.routes[req.PathValue("route")], d.changed
	draw := d.random.Float64()
	if b.Quota > 0 && !d.withinQuota(b.Quota) {
		d.mu.Unlock()
		_ = sleep(req.Context(), b.Latency/4) // turning a request away is quicker than serving it
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	if b.Spread > 0 {
		b.Latency = time.Duration(float64(b.Latency) * math.Exp(b.Spread*d.random.NormFloat64()))
	}
	if draw < b.Stuck {
		b.Latency = time.Hour
	}
	if b.Workers > 0 {
		b.Latency += d.queue(b)
	}
	if req.Method == http.MethodPost {
		d.charge(req.URL.Query().Get("order"), req.URL.Query().Get("key"))
	}
	d.mu.Unlock()

	if b.Hang {
		select {
		case <-changed:
		case <-req.Context().Done():
		}
	}
	switch {
	case sleep(req.Context(), b.Latency) != nil || draw < b.Lose:
		panic(http.ErrAbortHandler) // net/http closes the connection
	case draw < b.Fail:
		w.WriteHeader(http.StatusServiceUnavailable)
	case draw < b.Miss:
		w.WriteHeader(http.StatusNotFound)
	}
	// After a reply without a body, net/http's client hands the connection on before its caller
	// has the reply. If that caller's deadline passes just then, it fails the next caller's request.
	_, _ = io.WriteString(w, "done") // the caller may have left
}

// withinQuota takes a token from a bucket that holds one second's.
func (d *dependency) withinQuota(perSecond float64) bool {
	d.tokens, d.filled = min(perSecond, d.tokens+perSecond*time.Since(d.filled).Seconds()), time.Now()
	if d.tokens < 1 {
		return false
	}
	d.tokens--
	return true
}

// queue gives a request to the worker that is free first, and returns how long it waits for that.
func (d *dependency) queue(b behaviour) time.Duration {
	var wait time.Duration
	if len(d.busyUntil) >= b.Workers {
		wait, d.busyUntil = max(0, time.Until(d.busyUntil[0])), d.busyUntil[1:]
	}
	d.busyUntil = append(d.busyUntil, time.Now().Add(wait+b.Latency))
	return wait
}

// charge takes the money for an order, unless it has seen the idempotency key.
func (d *dependency) charge(order, key string) {
	if key != "" && d.keys[key] {
		return
	}
	if d.paid[order] {
		d.ledger.DoubleCharges++
	}
	d.paid[order], d.keys[key] = true, true
}

func (d *dependency) setBehaviour(w http.ResponseWriter, req *http.Request) {
	var b behaviour
	if err := json.NewDecoder(req.Body).Decode(&b); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.routes[req.PathValue("route")] = b
	close(d.changed)
	d.changed = make(chan struct{})
}

func (d *dependency) showLedger(w http.ResponseWriter, _ *http.Request) {
	d.mu.Lock()
	l := d.ledger
	d.mu.Unlock()
	_ = json.NewEncoder(w).Encode(l) // the reader notices
}
