//go:build go1.26

package resilarg_test

import (
	"net/netip"
	"testing"

	"github.com/resilgen/resilgen/runtime/resilarg"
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
			if same := resilarg.KeyOf(a) == resilarg.KeyOf(b); same != (i == j) {
				t.Errorf("whether %d and %d have one key = %v", i, j, same)
			}
		}
	}

	type ring struct{ next *ring }
	loop := new(ring)
	loop.next = loop
	if resilarg.KeyOf[any](loop) != resilarg.KeyOf[any](&ring{loop}) {
		t.Error("a loop has two keys")
	}
	if n := testing.AllocsPerRun(10, func() { resilarg.KeyOf("a") }); n != 0 {
		t.Errorf("a key without a pointer makes %v allocations", n)
	}
}
