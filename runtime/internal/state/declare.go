package state

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/runtime/internal/policy"
)

// Unit is what breakers, pools and limits have in common. S is their settings.
type Unit[S any] struct {
	Name     string
	Settings S // guarded by the registry's lock

	named    bool // by the annotation, and not after its client or method
	declared S
}

func (u *Unit[S]) unit() *Unit[S] { return u }

// A Declaration collects one client's methods, under the registry's lock.
type Declaration struct {
	registry *Registry
	client   *Client
	undo     []func() // these take the client's new units out of the registry
	errs     []error
}

// Register adds the client that declare describes. If that fails, the registry
// is left as it was. The caller holds the lock.
func (r *Registry) Register(name string, handles any, declare func(*Declaration)) error {
	d := &Declaration{registry: r, client: &Client{Name: name, Handles: handles, Methods: make(map[string]*Method)}}
	d.Budget(policy.DefaultBudget)
	declare(d)
	if len(d.errs) > 0 {
		for _, undo := range d.undo {
			undo()
		}
		return fmt.Errorf("resil: %s: %w", name, errors.Join(d.errs...))
	}
	r.Clients[name] = d.client
	if r.OnRegister != nil {
		r.OnRegister(d.client)
	}
	return nil
}

// Budget sets the client's retry budget, which is otherwise [policy.DefaultBudget].
func (d *Declaration) Budget(share policy.Percent) {
	d.client.DeclaredBudget = share
	d.client.Budget.SetPercent(float64(share))
}

// Add makes m, which is new, the client's method of that name.
func (d *Declaration) Add(m *Method, name string, p policy.Policy) {
	c, r := d.client, d.registry
	m.Registry, m.Client, m.Name, m.Declared = r, c, name, p
	// A unit may have live settings already, which p then takes over.
	if p.Breaker != nil {
		declared := *p.Breaker
		m.Breaker = share(d, "breaker", r.Breakers, newUnit(m, "breaker", &declared.Name, &declared), policy.Breaker.Equal, newBreaker)
		m.BreakerLane, m.Breaker.Methods = len(m.Breaker.Methods), append(m.Breaker.Methods, m)
		m.Declared.Breaker, p.Breaker = &declared, copyOf(m.Breaker.Settings)
	}
	if p.Pool != nil {
		declared := *p.Pool
		m.Pool = share(d, "pool", r.Pools, newUnit(m, "pool", &declared.Name, &declared), equal, newPool)
		m.PoolLane, m.Pool.lanes = m.Pool.lanes, m.Pool.lanes+1
		m.Declared.Pool, p.Pool = &declared, copyOf(m.Pool.Settings)
	}
	if p.Limit != nil {
		declared := *p.Limit
		m.Limit = share(d, "limit", r.Limits, newUnit(m, "limit", &declared.Name, &declared), policy.Limit.Equal, newLimit)
		if r.SharedLimits[m.Limit.Name] != nil && p.Limit.Keys > 0 {
			d.fail(fmt.Errorf("limit %s has per=, so the fleet cannot share it", m.Limit.Name))
		}
		if r.SharedLimits[m.Limit.Name] != nil && p.Limit.Adaptive {
			d.fail(fmt.Errorf("limit %s is adaptive, so each replica finds its own share: give it a rate, or do not share it", m.Limit.Name))
		}
		m.Declared.Limit, p.Limit = &declared, copyOf(m.Limit.Settings)
	}
	m.adopt(p)
	c.Methods[name] = m
	c.rationed = c.rationed || p.Retry != nil || p.Hedge != nil
}

func copyOf[T any](v T) *T { return &v }

// fail records each problem once, however many methods have it.
func (d *Declaration) fail(err error) {
	if !slices.ContainsFunc(d.errs, func(seen error) bool { return seen.Error() == err.Error() }) {
		d.errs = append(d.errs, err)
	}
}

// newUnit fills in name, which is a field of declared, if the annotation gives none.
func newUnit[S any](m *Method, kind string, name *string, declared *S) Unit[S] {
	named := *name != ""
	if !named {
		*name = m.Client.Name
		if slices.Contains(m.Declared.Own, kind) {
			*name += "." + m.Name
		}
	}
	return Unit[S]{Name: *name, Settings: *declared, named: named, declared: *declared}
}

func equal[S comparable](a, b S) bool { return a == b }

// share returns the unit that has wanted's name, and creates it if there is none.
func share[S any, U interface{ unit() *Unit[S] }](d *Declaration, kind string, units map[string]U, wanted Unit[S], agree func(S, S) bool, create func(*Registry, Unit[S]) U) U {
	existing, ok := units[wanted.Name]
	if !ok {
		units[wanted.Name] = create(d.registry, wanted)
		d.undo = append(d.undo, func() { delete(units, wanted.Name) })
		return units[wanted.Name]
	}
	switch have := existing.unit(); {
	case have.named != wanted.named:
		d.fail(fmt.Errorf("the name %s belongs both to a shared %s and to a client's own: rename the %[2]s or the client", wanted.Name, kind))
	case !agree(have.declared, wanted.declared):
		d.fail(fmt.Errorf("%s %s is declared with %s here, and with %s by another client: give both the same settings, or different names",
			kind, wanted.Name, differing(wanted.declared, have.declared), differing(have.declared, wanted.declared)))
	}
	return existing
}

// differing lists the fields of a that are not as in b.
func differing[S any](a, b S) string {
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
