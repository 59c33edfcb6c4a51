package state_test

import (
	"strings"
	"testing"

	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
)

func register(r *state.Registry, client string, p policy.Policy) (*state.Method, error) {
	r.Lock()
	defer r.Unlock()
	m := new(state.Method)
	return m, r.Register(client, nil, func(d *state.Declaration) {
		d.Add(m, "Get", p)
	})
}

func TestUnitsAreSharedByName(t *testing.T) {
	r := state.Of(state.New())
	shared := policy.Policy{Pool: &policy.Pool{Name: "db", Size: 2}, Breaker: &policy.Breaker{}}
	a, errA := register(r, "A", shared)
	b, errB := register(r, "B", shared)
	if errA != nil || errB != nil || a.Pool != b.Pool || a.PoolLane == b.PoolLane || a.Breaker == b.Breaker {
		t.Fatalf("want one pool with two lanes, and two breakers; the errors are %v and %v", errA, errB)
	}

	_, err := register(r, "C", policy.Policy{Pool: &policy.Pool{Name: "db", Size: 3}, Breaker: &policy.Breaker{}})
	if err == nil || !strings.Contains(err.Error(), "size=3 here, and with size=2") {
		t.Errorf("the error is %v", err)
	}
	if len(r.Clients) != 2 || len(r.Breakers) != 2 {
		t.Errorf("a failed registration left %d clients and %d breakers", len(r.Clients), len(r.Breakers))
	}
}
