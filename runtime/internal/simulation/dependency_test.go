//go:build go1.26

package simulation

import (
	"context"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	ms     = time.Millisecond
	second = time.Second
)

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}

// tooMany is the answer to a request over the quota.
type tooMany struct{ pause time.Duration }

func (tooMany) Error() string               { return "too many requests" }
func (tooMany) StatusCode() int             { return 429 }
func (e tooMany) RetryAfter() time.Duration { return e.pause }

// A service is how the dependency behaves on every day.
type service struct {
	Usual  time.Duration // the median latency
	Spread float64       // the deviation of its logarithm
	Costly float64       // the share of requests that take 50 times as long, whichever host gets them

	Connections int  // if set, requests queue for one, and give it up when their context ends
	Workers     int  // if set, requests queue for one, and are worked on even after their caller has left
	Deaf        bool // the client ignores its context

	Quota      float64 // if set, the requests a second that it accepts from each tenant, with a burst of one second
	RetryAfter time.Duration
}

// A fault is what befalls the service for a time.
type fault struct {
	From, Lasts time.Duration

	Refuses float64 // the share of connections that are refused
	Hangs   float64 // the share of requests that get no answer for a minute
	Slower  float64 // how many times longer a request takes
	Stalls  bool    // every answer waits for the fault's end
	NoQuota bool
}

func (f fault) holdsAt(at time.Duration) bool { return at >= f.From && at < f.From+f.Lasts }

// dependency serves requests. A request's fate follows from its seed, its number and how
// often it has been sent, so that it is the same with and without a policy.
type dependency struct {
	service
	fault
	seed        uint64
	start       time.Time
	connections chan struct{}

	mu        sync.Mutex
	free      []time.Time // when each worker is next free
	buckets   map[int]*tokens
	sent      map[int]int // by request
	out, peak int
}

type tokens struct {
	left   float64
	filled time.Time
}

func newDependency(s service, f fault, seed uint64) *dependency {
	d := &dependency{service: s, fault: f, seed: seed, start: time.Now(), sent: make(map[int]int), buckets: make(map[int]*tokens)}
	d.free = slices.Repeat([]time.Time{d.start}, s.Workers)
	if s.Connections > 0 {
		d.connections = make(chan struct{}, s.Connections)
	}
	return d
}

func (d *dependency) serve(ctx context.Context, request, tenant int) error {
	if d.Deaf {
		ctx = context.Background()
	}
	if d.connections != nil {
		select {
		case d.connections <- struct{}{}:
			defer func() { <-d.connections }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	takes, err := d.begin(request, tenant)
	defer d.end()
	select {
	case <-time.After(takes):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *dependency) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.out--
}

func (d *dependency) begin(request, tenant int) (takes time.Duration, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sent[request]++
	d.out++
	d.peak = max(d.peak, d.out)
	chance := rand.New(rand.NewPCG(d.seed<<8+uint64(d.sent[request]), uint64(request)))
	factor := math.Exp(d.Spread * chance.NormFloat64())
	if rand.New(rand.NewPCG(d.seed<<8, uint64(request))).Float64() < d.Costly {
		factor *= 50
	}
	at := time.Since(d.start)
	faulty, draw := d.holdsAt(at), chance.Float64()
	switch {
	case d.Quota > 0 && (!faulty || !d.NoQuota) && !d.withinQuota(tenant):
		return 5 * ms, tooMany{d.RetryAfter}
	case !faulty:
	case draw < d.Refuses:
		return ms, errRefused
	case draw < d.Refuses+d.Hangs:
		return time.Minute, syscall.ETIMEDOUT
	case d.Stalls:
		takes = d.From + d.Lasts - at
	case d.Slower > 0:
		factor *= d.Slower
	}
	takes += time.Duration(factor * float64(d.Usual))
	if d.Workers > 0 {
		worker := slices.Index(d.free, slices.MinFunc(d.free, time.Time.Compare))
		takes += max(0, time.Until(d.free[worker]))
		d.free[worker] = time.Now().Add(takes)
	}
	return takes, nil
}

func (d *dependency) withinQuota(tenant int) bool {
	if d.buckets[tenant] == nil {
		d.buckets[tenant] = new(tokens)
	}
	b := d.buckets[tenant]
	b.left, b.filled = min(max(1, d.Quota), b.left+d.Quota*time.Since(b.filled).Seconds()), time.Now()
	if b.left < 1 {
		return false
	}
	b.left--
	return true
}
