// Package clienttest is what the tests of the client examples share: servers
// that fail on cue, large bodies, and a long run that looks for leaks.
package clienttest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
)

// MiB is a body too large for any buffer to hide a context that ends too early.
const MiB = 1 << 20

// Payload returns bytes that do not repeat, so that a part out of place shows.
func Payload(size int) []byte {
	payload := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(payload) // never fails
	return payload
}

// Same fails the test unless got is want, without printing either.
func Same(t testing.TB, what string, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Errorf("%s: got %d bytes that are not the %d wanted", what, len(got), len(want))
	}
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually ends the test unless check soon returns nil.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// NewRegistry returns a registry that logs warnings alone, to the test's output.
func NewRegistry(t testing.TB) *resil.Registry {
	return resil.NewRegistry(resil.WithLogger(slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))))
}

// Stats returns what the registry has counted for the method with that name.
func Stats(t testing.TB, reg *resil.Registry, method string) resil.MethodSnapshot {
	t.Helper()
	methods := reg.Snapshot().Methods
	i := slices.IndexFunc(methods, func(m resil.MethodSnapshot) bool { return m.Method == method })
	if i < 0 {
		t.Fatalf("%s is not guarded", method)
	}
	return methods[i]
}

// SetTimeout gives every method that has a timeout this one.
func SetTimeout(t testing.TB, reg *resil.Registry, timeout time.Duration) {
	t.Helper()
	setTimeouts(t, reg, func(string) time.Duration { return timeout })
}

func setTimeouts(t testing.TB, reg *resil.Registry, timeoutOf func(method string) time.Duration) {
	t.Helper()
	type settings = map[string]any
	clients := make(map[string]map[string]settings)
	for _, m := range reg.Snapshot().Methods {
		if clients[m.Client] == nil {
			clients[m.Client] = map[string]settings{"methods": {}}
		}
		if m.Timeout > 0 {
			clients[m.Client]["methods"][m.Method] = settings{"timeout": timeoutOf(m.Method).String()}
		}
	}
	document, err := json.Marshal(settings{"clients": clients}) // JSON is YAML
	Check(t, err)
	Check(t, resilconfig.Apply(reg, document))
}

// OutlastTimeout sleeps until an attempt of the method that has just returned is past its deadline.
func OutlastTimeout(t testing.TB, reg *resil.Registry, method string) {
	t.Helper()
	time.Sleep(Stats(t, reg, method).Timeout.Duration() + 100*time.Millisecond)
}

// UntilRefused makes failing calls until the breaker refuses one, and returns how many it admitted and its refusal.
func UntilRefused(t testing.TB, call func() error) (admitted int, refusal error) {
	t.Helper()
	Eventually(t, func() error {
		refusal = call()
		if errors.Is(refusal, resil.ErrOpen) {
			return nil
		}
		admitted++
		return fmt.Errorf("the breaker has admitted %d calls, and the last returned: %w", admitted, refusal)
	})
	return admitted, refusal
}
