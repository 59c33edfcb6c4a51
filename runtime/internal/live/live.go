// Package live changes the settings of a registry's clients while they run.
// Package resilconfig says what they change to.
package live

import (
	"cmp"
	"maps"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/internal/state"
)

// Settings is what may change while a program runs, by the name of the client.
type Settings map[string]*ClientSettings

// ClientSettings are the settings of one client.
type ClientSettings struct {
	Budget policy.Percent
	// Methods has each method's policy. Every breaker, limit and pool has its name
	// in the registry: an unnamed one goes by "client" or "client.Method".
	Methods map[string]*policy.Policy
}

// An Edit changes the declared settings, and lists what it has changed. It
// replaces the parts of a policy and never writes to them, adds none, and gives
// all users of a breaker, limit or pool the same one. It runs under the registry's lock.
type Edit func(Settings) ([]state.Override, error)

// Declared returns the settings that a client's annotations give, or nil if no client has that name.
func Declared(r *state.Registry, client string) *ClientSettings {
	r.Lock()
	defer r.Unlock()
	if c, ok := r.Clients[client]; ok {
		return settingsOf(c, declaredPolicy)
	}
	return nil
}

func declaredPolicy(m *state.Method) policy.Policy { return m.Declared }
func currentPolicy(m *state.Method) policy.Policy  { return m.Plan().Policy }

func settingsOf(c *state.Client, policyOf func(*state.Method) policy.Policy) *ClientSettings {
	s := &ClientSettings{Budget: c.DeclaredBudget, Methods: make(map[string]*policy.Policy, len(c.Methods))}
	for name, m := range c.Methods {
		p := policyOf(m)
		if p.Breaker != nil {
			named := *p.Breaker
			p.Breaker, named.Name = &named, m.Breaker.Name
		}
		if p.Limit != nil {
			named := *p.Limit
			p.Limit, named.Name = &named, m.Limit.Name
		}
		if p.Pool != nil {
			named := *p.Pool
			p.Pool, named.Name = &named, m.Pool.Name
		}
		s.Methods[name] = &p
	}
	return s
}

// Configure replaces all live settings by the declared ones after edit, unless
// that fails. State survives: an open breaker stays open, a shrunk pool drains,
// and calls in flight finish under the policy they began with. Each client that
// is constructed afterwards is given to later, if that is not nil.
func Configure(r *state.Registry, edit, later Edit) error {
	r.Lock()
	defer r.Unlock()
	settings := make(Settings, len(r.Clients))
	for name, c := range r.Clients {
		settings[name] = settingsOf(c, declaredPolicy)
	}
	ended := maps.Clone(r.Overrides)
	overrides, err := apply(r, settings, edit)
	if err != nil {
		return err
	}
	for _, o := range overrides {
		delete(ended, o.Target)
	}
	for _, o := range state.ByName(ended) {
		r.AnnounceSetting(o.Target, o.Current, o.Declared)
		delete(r.Overrides, o.Target)
	}
	r.OnRegister, r.RefusedWhy = nil, nil
	if later != nil {
		r.OnRegister = func(c *state.Client) {
			if _, err := apply(r, Settings{c.Name: settingsOf(c, currentPolicy)}, later); err != nil {
				refuse(r, err)
			}
		}
	}
	return nil
}

// apply puts settings in force as edit leaves them.
func apply(r *state.Registry, settings Settings, edit Edit) ([]state.Override, error) {
	overrides, err := edit(settings)
	if err != nil {
		return nil, err
	}
	for name, s := range settings {
		adopt(r.Clients[name], s)
	}
	for _, o := range overrides {
		if from := cmp.Or(r.Overrides[o.Target].Current, o.Declared); from != o.Current {
			r.AnnounceSetting(o.Target, from, o.Current)
		}
		r.Overrides[o.Target] = o
	}
	return overrides, nil
}

func adopt(c *state.Client, s *ClientSettings) {
	c.Budget.SetPercent(float64(s.Budget))
	for name, m := range c.Methods {
		p := s.Methods[name]
		if p.Breaker != nil {
			m.Breaker.Configure(*p.Breaker)
		}
		if p.Limit != nil {
			m.Limit.Configure(*p.Limit)
		}
		if p.Pool != nil {
			m.Pool.Configure(*p.Pool)
		}
		m.Adopt(*p)
	}
}

// Refuse shows in snapshots that the latest live settings are not in force, until others are.
func Refuse(r *state.Registry, why error) {
	r.Lock()
	defer r.Unlock()
	refuse(r, why)
}

func refuse(r *state.Registry, why error) {
	if r.RefusedWhy == nil {
		r.RefusedSince = time.Now()
	}
	r.RefusedWhy = why
}
