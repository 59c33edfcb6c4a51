//go:build go1.26

package resilimpl_test

import (
	"fmt"
	"net/netip"
	"runtime"
	"testing"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestKeysFollowPointers(t *testing.T) {
	type tenant struct {
		ID, Region *string
		shard      [1]*int
		addr       netip.Addr
	}
	variants := func() []tenant {
		return []tenant{
			{}, {ID: new("")}, {ID: new("a")}, {Region: new("a")}, {ID: new("ab"), Region: new("")}, {ID: new("a"), Region: new("b")},
			{shard: [1]*int{new(1)}}, {shard: [1]*int{new(2)}}, {addr: netip.MustParseAddr("fe80::1%a")}, {addr: netip.MustParseAddr("fe80::1%b")},
		}
	}
	for i, a := range variants() {
		for j, b := range variants() {
			equal(t, fmt.Sprintf("whether %d and %d have one key", i, j), resilimpl.KeyOf(a) == resilimpl.KeyOf(b), i == j)
		}
	}

	type ring struct{ next *ring }
	loop := new(ring)
	loop.next = loop
	equal(t, "the key of a loop", resilimpl.KeyOf[any](loop), resilimpl.KeyOf[any](&ring{loop}))
	equal(t, "allocations without a pointer", testing.AllocsPerRun(10, func() { resilimpl.KeyOf(struct{ a, b string }{"a", "b"}) }), 0)
}

func TestRegisteringTakesLinearMemory(t *testing.T) {
	policy := policytest.Of("breaker", "pool", "limit 1/s")
	allocated := func(clients int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reg := newRegistry()
		for i := range clients {
			must(declare(reg, fmt.Sprint("C", i), policy))
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(200), allocated(2000); many > 15*few {
		t.Errorf("200 clients take %d bytes, and 2000 take %d", few, many)
	}
}
