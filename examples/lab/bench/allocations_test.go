//go:build !race

package bench

import (
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

func TestAllocations(t *testing.T) {
	count := func(do call) float64 {
		return testing.AllocsPerRun(1000, func() { _, _ = do(t.Context(), 7) })
	}
	working, refused := generated(t, selects), refusing(t)
	for _, c := range []struct {
		name string
		do   call
		most float64
	}{
		{"a success", working.Get, count(floor(selects)) + 1},
		{"a success with a keyed breaker", working.Keyed, count(floor(selects)) + 1},
		{"a success with an automatic hedge", working.Hedged, count(floor(selects)) + 3},
		{"a success under timeout off", working.Untimed, 1},
		{"a refusal by the breaker", refused.Broken, 0},
		{"a refusal by the pool", refused.Crowded, 0},
	} {
		if got := count(c.do); got > c.most {
			t.Errorf("%s makes %v allocations, want at most %v", c.name, got, c.most)
		}
	}

	reg, next := resil.NewRegistry(), callee(selects)
	if got := testing.AllocsPerRun(100, func() { _, _ = NewResilientDependency(reg, next, resil.Shared()) }); got > 1 {
		t.Errorf("a shared wrapper makes %v allocations, want only its own", got)
	}
}
