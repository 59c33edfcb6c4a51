package suite

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Fault is how a server that is unwell treats a script's Read.
type Fault struct {
	// Request is a part of what Read sends, by which the proxy knows it.
	Request string
	// Reply is what comes back before the connection is closed. It may be empty.
	Reply string
}

// The faults of the common protocols.
var (
	HTTPFault = Fault{" HTTP/1.1\r\n", "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: 28\r\n\r\n" +
		`{"error":{"message":"down"}}`}
	// PostgresFault is for pgx, which names the statements that it has prepared.
	PostgresFault = Fault{"stmtcache_", "E\x00\x00\x00\x19SFATAL\x00C57P01\x00Mdown\x00\x00"}
)

// RedisFault has a command answered as by a server that is starting.
func RedisFault(command string) Fault {
	return Fault{"\r\n" + command + "\r\n", "-LOADING Redis is loading the dataset in memory\r\n"}
}

func (s session[C]) loseAReply(t *testing.T) {
	const text = "onlyonce"
	reg := resil.NewRegistry()
	client, p := s.connect(t, reg)
	SetTimeout(t, reg, 5*time.Second)
	direct := s.Dial(t, s.server, 0)
	written := func() int { return strings.Count(strings.Join(s.Held(t.Context(), direct), " "), text) }

	p.muteAfter(text)
	returned := make(chan error, 1)
	go func() { returned <- s.Write(t.Context(), client, text) }()
	eventually(t, "the write did not arrive", func() error {
		if written() == 0 {
			return errors.New("the server does not hold it")
		}
		return nil
	})
	p.cut()
	err := <-returned
	if got := Outcomes(reg); err == nil || written() != 1 || got["failed"]+got["timeout"] != 1 {
		t.Errorf("got %v and the outcomes %v, and the server holds the write %d times", err, got, written())
	}
}

// idle checks that neither the client nor a call that waits by design is ended by the timeout.
func (s session[C]) idle(t *testing.T) {
	const text, timeout = "wakeup", time.Second
	reg := resil.NewRegistry()
	client, _ := s.connect(t, reg)
	Check(s.Read(t.Context(), client))
	setTimeout(t, reg, timeout.String()) // in the mode that init has written

	awaited := make(chan error, 1)
	if s.Await != nil {
		go func() { awaited <- s.Await(t.Context(), client, text) }()
	}
	select {
	case err := <-awaited:
		t.Fatalf("the call that waits returned early, with %v", err)
	case <-time.After(timeout * 3 / 2):
	}
	SetTimeout(t, reg, 10*time.Second)
	err := s.Write(t.Context(), client, text)
	if s.Await != nil && err == nil {
		err = <-awaited
	}
	if got := Outcomes(reg); errors.Join(err, s.Read(t.Context(), client)) != nil || got["failed"]+got["timeout"]+got["canceled"] > 0 {
		t.Errorf("got %v and the outcomes %v", err, got)
	}
}

// outage checks that the library's errors count against the server, which the automatic breaker shows by opening.
func (s session[C]) outage(t *testing.T, fail func(*proxy)) {
	const callers, callsEach, pause = 8, 40, 30 * time.Millisecond
	reg := resil.NewRegistry()
	client, p := s.connect(t, reg)
	Check(s.Read(t.Context(), client))
	callsInRead := Outcomes(reg)["ok"]
	SetTimeout(t, reg, time.Second)
	fail(p)

	var calling sync.WaitGroup
	var last atomic.Pointer[error]
	var reads atomic.Uint64
	for range callers {
		calling.Go(func() {
			// Not by the error, since a result of the library's own cannot always carry the wrapper's.
			for i := 0; i < callsEach && Outcomes(reg)["open"] == 0; i++ {
				last.Store(new(s.Read(t.Context(), client)))
				reads.Add(1)
				time.Sleep(pause)
			}
		})
	}
	calling.Wait()
	// A Read may be several calls, such as taking a connection and using it. Its last must not pass for an answer.
	if got := Outcomes(reg); got["open"] == 0 || got["ok"]+got["expected"] > callsInRead+reads.Load()*(callsInRead-1) {
		t.Errorf("the outcomes are %v, want failures and then refusals; the last error is %#v: %[2]v", got, *last.Load())
	}
}

// countRequests checks that the wrapper does not make the library send a failing server more than it would anyway.
func (s session[C]) countRequests(t *testing.T) {
	// Some libraries try for ever, so the wrapped call gets a while, and the plain one as long as it needs to send as much.
	const while = 2 * time.Second
	if s.Defaults != nil {
		s.Dial = s.Defaults
	}
	reg := resil.NewRegistry()
	wrapped := s.sendToFailing(t, reg, while, func(int) bool { return false })
	attempts := 1
	for _, m := range reg.Snapshot().Methods {
		attempts += int(m.Retries)
	}
	plain := s.sendToFailing(t, nil, patience, func(sent int) bool { return sent*attempts >= wrapped })
	if wrapped == 0 || wrapped > plain*attempts {
		t.Errorf("in %d attempts the wrapped client sent %d requests, and the plain one sends %d", attempts, wrapped, plain)
	}
}

// sendToFailing makes one call, and returns how many requests it had sent when it ended, ran out of time, or had sent enough.
func (s session[C]) sendToFailing(t *testing.T, reg *resil.Registry, limit time.Duration, enough func(sent int) bool) int {
	client, p := s.connect(t, reg)
	Check(s.Read(t.Context(), client))
	// It is cancelled, and has no deadline, since some libraries retry otherwise under one.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	defer time.AfterFunc(limit, cancel).Stop()

	var sent atomic.Int64
	fault, call := s.Fault, func() error { return s.Read(ctx, client) }
	if fault.Request == "" {
		fault.Request, call = "counted", func() error { return s.Write(ctx, client, "counted") }
	}
	p.fail(fault, func() {
		if enough(int(sent.Add(1))) {
			cancel()
		}
	})
	// What the library has yet to send may go through, so that it can be closed.
	defer context.AfterFunc(ctx, func() { p.fail(Fault{}, nil) })()
	err := call()
	t.Logf("%d requests ended with %v", sent.Load(), err)
	return int(sent.Load())
}
