package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
)

// OwnTimeout says what becomes of a timeout that is set in the library itself.
type OwnTimeout uint8

const (
	// HasNone is for a library without such a setting.
	HasNone OwnTimeout = iota
	// ShorterWins says that a call ends at the library's timeout or at the wrapper's, whichever is first.
	ShorterWins
	// Prevails says that init leaves the limit to the library, even if that is the longer.
	Prevails
)

const (
	// brief is the wrapper's timeout in these checks, and stall is a silence that outlasts it.
	brief, stall = 500 * time.Millisecond, 1200 * time.Millisecond
	// patience is how long a call that has to end may take on a busy machine.
	patience = 20 * time.Second
)

// stalledWrite starts a write whose reply the server holds back, once the client is connected and its timeout is set.
func (s session[C]) stalledWrite(t *testing.T, own time.Duration, configure func(*resil.Registry)) (_ *resil.Registry, returned <-chan error, release func()) {
	const text = "stalled"
	reg := resil.NewRegistry()
	client, p := s.connectWithin(t, reg, own)
	Check(s.Read(t.Context(), client))
	configure(reg)
	release = p.stallAfter(text)
	t.Cleanup(func() {
		release()
		p.cut() // a client may keep the connection of a call that it has given up
	})
	ended := make(chan error, 1)
	go func() { ended <- s.Write(context.Background(), client, text) }()
	return reg, ended, release
}

// enforceOnEach enforces a timeout on every method that has one, also where a setting for the whole client would leave it its own.
func enforceOnEach(t *testing.T, reg *resil.Registry, timeout time.Duration) {
	methods := make(map[string][]string) // by client
	for _, m := range reg.Snapshot().Methods {
		if m.Timeout > 0 {
			methods[m.Client] = append(methods[m.Client], fmt.Sprintf("%s: {timeout: %v total=%[2]v mode=enforce}", m.Method, timeout))
		}
	}
	var clients []string
	for client, entries := range methods {
		clients = append(clients, fmt.Sprintf("%s: {methods: {%s}}", client, strings.Join(entries, ", ")))
	}
	if err := resilconfig.Apply(reg, []byte("clients: {"+strings.Join(clients, ", ")+"}")); err != nil {
		t.Fatal(err)
	}
}

// hang checks that a timeout holds once the request has been sent, with the library's own retries left on.
func (s session[C]) hang(t *testing.T) {
	if s.Defaults != nil {
		s.Dial = s.Defaults
	}
	s.checkCutOrLeft(t, 0)
}

// checkCutOrLeft checks that a stalled write ends as a timeout if its method has one, and otherwise gets its late reply.
func (s session[C]) checkCutOrLeft(t *testing.T, own time.Duration) {
	reg, returned, release := s.stalledWrite(t, own, func(reg *resil.Registry) { enforceOnEach(t, reg, brief) })
	if s.Untimed {
		checkLeft(t, returned, release)
		return
	}
	if err := await(t, returned); Outcomes(reg)["timeout"] != 1 || !resil.Transient(err) {
		t.Errorf("got %#v and the outcomes %v, want a timeout", err, Outcomes(reg))
	}
}

// checkLeft checks that a stalled write outlasts the wrapper's timeout, and gets its reply.
func checkLeft(t *testing.T, returned <-chan error, release func()) {
	time.Sleep(stall)
	release()
	if err := await(t, returned); err != nil {
		t.Errorf("a late reply gave %v", err)
	}
}

func (s session[C]) shorterOwnTimeout(t *testing.T) {
	_, returned, _ := s.stalledWrite(t, 2*time.Second, func(reg *resil.Registry) { enforceOnEach(t, reg, 10*time.Minute) })
	if err := await(t, returned); err == nil || errors.Is(err, resil.ErrTimeout) {
		t.Errorf("got %v, want the library's own timeout", err)
	}
}

func (s session[C]) longerOwnTimeout(t *testing.T) {
	const own = 10 * time.Minute
	if s.OwnTimeout == ShorterWins {
		s.checkCutOrLeft(t, own)
		return
	}
	_, returned, release := s.stalledWrite(t, own, func(reg *resil.Registry) { setTimeout(t, reg, brief.String()) }) // in the mode that init has written
	checkLeft(t, returned, release)
}

// quietStream checks that a result which has been opened can be left for longer than the timeout.
func (s session[C]) quietStream(t *testing.T) {
	const timeout = 2 * time.Second // which opening it has to fit in
	reg := resil.NewRegistry()
	client, _ := s.connect(t, reg)
	Check(s.Read(t.Context(), client))
	SetTimeout(t, reg, timeout)
	readRest := s.Open(t.Context(), client)
	time.Sleep(timeout + brief)
	if err := readRest(); err != nil {
		t.Error(err)
	}
}

func await(t *testing.T, returned <-chan error) error {
	t.Helper()
	select {
	case err := <-returned:
		return err
	case <-time.After(patience):
		t.Fatalf("the call is still waiting after %v", patience)
		return nil
	}
}
