package connections

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
)

// The settings that the tests give to every client.
const (
	short   = "timeout: 300ms mode=enforce"
	patient = "timeout: 1m mode=enforce"
	fragile = "breaker: min=1 failures=1% cooldown=1h"
	open    = "breaker: mode=open"
)

// guard makes a guard in a registry of its own, and returns what sets its policy.
func guard[G any](t testing.TB, construct func(*resil.Registry, ...resil.Option) (G, error)) (_ G, _ *resil.Registry, set func(settings string)) {
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
	return resil.Must(construct(reg)), reg, func(settings string) {
		t.Helper()
		is(t, resilconfig.Apply(reg, []byte(`clients: {"*": {`+settings+`}}`)), nil)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func calls(reg *resil.Registry) (total uint64) {
	for _, m := range reg.Snapshot().Methods {
		total += m.Calls
	}
	return total
}
