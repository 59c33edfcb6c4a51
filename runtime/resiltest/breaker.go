package resiltest

import (
	"sync"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

// ForceBreaker holds the named breaker [resil.Open] or [resil.Closed] until
// release is called or the test ends. An unnamed breaker goes by the name of
// its client ("shop.Inventory") or method ("shop.Inventory.Stock").
func ForceBreaker(t testing.TB, reg *resil.Registry, name string, state resil.BreakerState) (release func()) {
	t.Helper()
	mode, ok := map[resil.BreakerState]resil.BreakerMode{resil.Open: resil.ModeOpen, resil.Closed: resil.ModeClosed}[state]
	if !ok {
		t.Fatalf("resiltest: a breaker cannot be held %s: to see its probes, open it with faults and wait for them", state)
	}
	if err := reg.SetBreakerMode(name, mode); err != nil {
		t.Fatal(err)
	}
	release = sync.OnceFunc(func() {
		if err := reg.SetBreakerMode(name, resil.ModeAuto); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(release)
	return release
}
