// Package suite runs one library's script through the plain client and through
// its wrapper, compares the two, and then breaks the connection to the server.
package suite

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
)

// Script says how to use one library. C is what both the client and its wrapper are.
type Script[C any] struct {
	// Serve starts an empty server, and returns its address.
	Serve func(t *testing.T) string
	// Dial returns a client that makes no retries of its own, and is closed when t ends.
	// Own is for the library's own timeout. It is zero for the default.
	Dial func(t *testing.T, addr string, own time.Duration) C
	// OwnTimeout says whether there is one.
	OwnTimeout OwnTimeout
	// Defaults is Dial with the library's own retries left on. It is nil if that is no different.
	Defaults func(t *testing.T, addr string, own time.Duration) C
	Wrap     func(reg *resil.Registry, plain C) C

	// Work is ordinary work. It leaves the server ready for the functions below.
	Work func(ctx context.Context, c C, log *Log)
	// Held returns what the server holds, with a text as often as Write has written it.
	Held  func(ctx context.Context, c C) []string
	Write func(ctx context.Context, c C, text string) error
	Read  func(ctx context.Context, c C) error
	// Untimed says that init gives Write no timeout, or none while it waits for its reply.
	Untimed bool
	// Await makes a call that waits by design, until Write has written the text. It is nil if the library has none.
	Await func(ctx context.Context, c C, text string) error
	// Open starts on a result that is read bit by bit, and returns what reads the rest. It is nil if the library has none.
	Open func(ctx context.Context, c C) (readRest func() error)

	// Fault is how the server fails. Without one, it hangs up on Write.
	Fault Fault
	// Decode returns the text in what the client has sent. It is nil unless the protocol hides that from the proxy.
	Decode func(sent []byte) []byte
}

// Run runs a script.
func Run[C any](t *testing.T, script Script[C]) {
	slog.SetLogLoggerLevel(slog.LevelError) // every change of a setting or a breaker is logged
	running := goleak.IgnoreCurrent()
	t.Cleanup(func() {
		eventually(t, "goroutines are left over", func() error { return goleak.Find(running) })
	})
	var plain, wrapped []string
	if !t.Run("plain", func(t *testing.T) { plain = script.start(t).work(t, nil) }) {
		return
	}
	if plain == nil {
		t.Skip("there is no server")
	}
	s := script.start(t)
	if !t.Run("wrapped", func(t *testing.T) { wrapped = s.work(t, resil.NewRegistry()) }) {
		return
	}
	if diff := cmp.Diff(plain, wrapped); diff != "" {
		t.Errorf("the wrapper changed something (-plain +wrapped):\n%s", diff)
	}
	t.Run("reply is lost", s.loseAReply)
	t.Run("idle", s.idle)
	if s.Open != nil {
		t.Run("quiet stream", s.quietStream)
	}
	t.Run("hang after the request", s.hang)
	if s.OwnTimeout != HasNone {
		t.Run("shorter own timeout", s.shorterOwnTimeout)
		t.Run("longer own timeout", s.longerOwnTimeout)
	}
	t.Run("requests to a failing server", s.countRequests)
	if s.Fault.Reply != "" {
		t.Run("server fails", func(t *testing.T) { s.outage(t, func(p *proxy) { p.fail(s.Fault, func() {}) }) })
	}
	t.Run("server hangs up", func(t *testing.T) { s.outage(t, (*proxy).hangUp) })
	t.Run("server is down", func(t *testing.T) { s.outage(t, (*proxy).close) })
}

// session is a script and a running server.
type session[C any] struct {
	Script[C]
	server string
}

func (s Script[C]) start(t *testing.T) session[C] { return session[C]{s, s.Serve(t)} }

// connect returns a client behind a proxy of its own, wrapped unless reg is nil.
func (s session[C]) connect(t *testing.T, reg *resil.Registry) (C, *proxy) {
	return s.connectWithin(t, reg, 0)
}

// connectWithin is connect for a client with a timeout of its own.
func (s session[C]) connectWithin(t *testing.T, reg *resil.Registry, own time.Duration) (C, *proxy) {
	p := newProxy(t, s.server, s.Decode)
	// This runs once the client is closed, which leaves open what a result still holds.
	t.Cleanup(func() { eventually(t, "connections are left open", p.idle) })
	client := s.Dial(t, p.addr, own)
	if reg != nil {
		client = s.Wrap(reg, client)
	}
	return client, p
}

// work returns what the script saw, and then what the server holds.
func (s session[C]) work(t *testing.T, reg *resil.Registry) []string {
	client, p := s.connect(t, reg)
	log := &Log{t: t, addr: p.addr}
	// A context that ended with the test would free what the wrapper has leaked.
	s.Work(context.Background(), client, log)
	log.Note("held", s.Held(t.Context(), s.Dial(t, s.server, 0)))
	if reg != nil {
		got := Outcomes(reg)
		if got["ok"] == 0 || got["expected"] < log.answers || got["failed"]+got["timeout"]+got["canceled"]+got["open"] > 0 {
			t.Errorf("%d answers and no failures were counted as %v", log.answers, got)
		}
	}
	return log.lines
}

// SetTimeout enforces a timeout through the live settings, so that a test need not wait for init's.
func SetTimeout(t *testing.T, reg *resil.Registry, timeout time.Duration) {
	t.Helper()
	setTimeout(t, reg, timeout.String()+" mode=enforce")
}

func setTimeout(t *testing.T, reg *resil.Registry, timeout string) {
	t.Helper()
	if err := resilconfig.Apply(reg, fmt.Appendf(nil, `clients: {"*": {timeout: %v}}`, timeout)); err != nil {
		t.Fatal(err)
	}
}

// Outcomes counts the calls of all methods by how they ended.
func Outcomes(reg *resil.Registry) map[string]uint64 {
	all := make(map[string]uint64)
	for _, m := range reg.Snapshot().Methods {
		for outcome, n := range m.Outcomes {
			all[outcome] += n
		}
	}
	return all
}

func eventually(t *testing.T, otherwise string, check func() error) {
	t.Helper()
	err := check()
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); err = check() {
		time.Sleep(20 * time.Millisecond)
	}
	if err != nil {
		t.Errorf("%s: %v", otherwise, err)
	}
}
