package resilimpl

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/resilgen/resilgen/runtime/internal/budget"
	"github.com/resilgen/resilgen/runtime/internal/hub"
	"github.com/resilgen/resilgen/runtime/resil"
)

// NotNil returns an error if the constructor argument called param is nil.
func NotNil(client, param string, arg any) error {
	if isNil(arg) {
		return fmt.Errorf("resil: %s: %s is nil", client, param)
	}
	return nil
}

// client is the state of one registered client.
type client struct {
	registry *registry
	name     string
	handles  any // the generated struct of Methods; its type identifies the interface
	methods  map[string]*method
	declared Percent // the budget
	rationed bool    // some method retries or hedges
	budget   budget.Budget
	writes   atomic.Uint64 // see [Method.Writes]
}

// unit is what breakers, pools and limits have in common.
type unit[N any] struct {
	name     string
	named    bool // by the annotation, and not after its client or method
	declared N
	settings N // guarded by the registry's lock
}

func (u *unit[N]) identity() *unit[N] { return u }

// A Declaration collects one client's policies for [Register].
type Declaration struct {
	client *client

	// These hold the units that the registry does not have yet.
	breakers map[string]*breakerUnit
	pools    map[string]*poolUnit
	limits   map[string]*limitUnit

	errs []error
}

// Register is called by generated constructors. It runs declare, which fills in
// the generated struct P, unless the wrapper joins an earlier one's. A failed
// registration leaves the registry as it was.
func Register[P any](reg *resil.Registry, name string, declare func(*P, *Declaration), opts ...resil.Option) (*P, error) {
	if reg == nil {
		return nil, fmt.Errorf("resil: %s: the registry is nil; make one with resil.NewRegistry", name)
	}
	declared, shared := name, false
	for _, opt := range opts {
		name, shared = hub.Option(opt).Apply(name, shared)
	}
	if name == "" {
		return nil, fmt.Errorf("resil: %s: resil.WithName was given an empty name", declared)
	}

	r := stateOf(reg)
	defer r.flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, ok := r.clients[name]; ok {
		return join[P](earlier, shared)
	}
	handles := new(P)
	d := &Declaration{
		client:   &client{registry: r, name: name, handles: handles, methods: make(map[string]*method)},
		breakers: make(map[string]*breakerUnit), pools: make(map[string]*poolUnit), limits: make(map[string]*limitUnit),
	}
	d.Budget(DefaultBudget)
	declare(handles, d)
	if len(d.errs) > 0 {
		return nil, fmt.Errorf("resil: %s: %w", name, errors.Join(d.errs...))
	}
	r.clients[name] = d.client
	maps.Copy(r.breakers, d.breakers)
	maps.Copy(r.pools, d.pools)
	maps.Copy(r.limits, d.limits)
	r.configureLate(d.client)
	return handles, nil
}

func join[P any](earlier *client, shared bool) (*P, error) {
	if !shared {
		return nil, fmt.Errorf("resil: a client named %s is registered already: pass resil.WithName(...) if this wrapper "+
			"is for another dependency, or resil.Shared() if it is for the same one", earlier.name)
	}
	handles, ok := earlier.handles.(*P)
	if !ok {
		return nil, fmt.Errorf("resil: the client named %s wraps another interface, so resil.Shared() cannot join it: "+
			"pass resil.WithName(...)", earlier.name)
	}
	return handles, nil
}

// Budget sets the client's retry budget, which is otherwise [DefaultBudget].
func (d *Declaration) Budget(share Percent) {
	d.client.declared = share
	d.client.budget.SetPercent(float64(share))
}

// Method declares one guarded method.
func (d *Declaration) Method(name string, p Policy) Method {
	c, r := d.client, d.client.registry
	m := &method{registry: r, client: c, name: name, declared: p}
	// A named unit may have live settings already.
	if p.Breaker != nil {
		u := newUnit(m, "breaker", p.Breaker.Name, *p.Breaker)
		m.breaker = share(d, "breaker", r.breakers, d.breakers, u, Breaker.Equal, func() *breakerUnit { return newBreaker(r, u) })
		m.breakerLane = m.breaker.addLane(m)
		p.Breaker = ptr(m.breaker.settings)
	}
	if p.Pool != nil {
		u := newUnit(m, "pool", p.Pool.Name, *p.Pool)
		m.pool = share(d, "pool", r.pools, d.pools, u, equal, func() *poolUnit { return newPool(u) })
		m.poolLane = m.pool.addLane()
		p.Pool = ptr(m.pool.settings)
	}
	if p.Limit != nil {
		u := newUnit(m, "limit", p.Limit.Name, *p.Limit)
		m.limit = share(d, "limit", r.limits, d.limits, u, Limit.Equal, func() *limitUnit { return newLimit(r, u) })
		if m.limit.store != nil && p.Limit.Keys > 0 {
			d.fail(fmt.Errorf("limit %s has per=, so the fleet cannot share it", u.name))
		}
		p.Limit = ptr(m.limit.settings)
	}
	m.errs = m.standingErrors()
	m.adopt(p)
	c.methods[name] = m
	c.rationed = c.rationed || p.Retry != nil || p.Hedge != nil
	return Method{state: m}
}

// fail records each problem once, however many methods have it.
func (d *Declaration) fail(err error) {
	if err != nil && !slices.ContainsFunc(d.errs, func(seen error) bool { return seen.Error() == err.Error() }) {
		d.errs = append(d.errs, err)
	}
}

func newUnit[N any](m *method, kind, name string, declared N) unit[N] {
	u := unit[N]{name: name, named: name != "", declared: declared}
	if !u.named {
		u.name = m.client.name
		if slices.Contains(m.declared.Own, kind) {
			u.name += "." + m.name
		}
	}
	return u
}

func equal[N comparable](a, b N) bool { return a == b }

// share returns the unit that has wanted's name, and creates it if there is none.
func share[N any, U interface{ identity() *unit[N] }](d *Declaration, kind string, registered, added map[string]U, wanted unit[N], agree func(N, N) bool, create func() U) U {
	existing, ok := registered[wanted.name]
	if !ok {
		existing, ok = added[wanted.name]
	}
	if !ok {
		added[wanted.name] = create()
		return added[wanted.name]
	}
	switch have := existing.identity(); {
	case have.named != wanted.named:
		d.fail(fmt.Errorf("the name %s belongs both to a shared %s and to a client's own: rename the %[2]s or the client", wanted.name, kind))
	case !agree(have.declared, wanted.declared):
		d.fail(fmt.Errorf("%s %s is declared with %s here, and with %s by another client: give both the same settings, or different names",
			kind, wanted.name, differing(wanted.declared, have.declared), differing(have.declared, wanted.declared)))
	}
	return existing
}

// differing lists the fields of a that are not as in b.
func differing[N any](a, b N) string {
	var fields []string
	these, those := reflect.ValueOf(a), reflect.ValueOf(b)
	for i := range these.NumField() {
		this, that := these.Field(i), those.Field(i)
		name := strings.ToLower(these.Type().Field(i).Name)
		if this.Comparable() && !this.Equal(that) {
			fields = append(fields, fmt.Sprintf("%s=%v", name, this))
		} else if this.Kind() == reflect.Slice && this.IsNil() != that.IsNil() {
			fields = append(fields, fmt.Sprintf("%d errors in %s=", this.Len(), name))
		}
	}
	return strings.Join(fields, " ")
}
