package resilimpl

import (
	"cmp"
	"maps"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Settings is what may change while a program runs, by the name of the client.
type Settings map[string]*ClientSettings

// ClientSettings are the settings of one client.
type ClientSettings struct {
	Budget Percent
	// Methods has each method's policy. Every breaker, limit and pool has its name
	// in the registry: an unnamed one goes by "client" or "client.Method".
	Methods map[string]*Policy
}

// An Edit changes the declared settings, and lists what it has changed. It
// replaces the parts of a policy and never writes to them, adds none, and gives
// all users of a breaker, limit or pool the same one. Package resilconfig makes
// such edits from a document. It runs under the registry's lock.
type Edit func(Settings) ([]resil.Override, error)

// Declared returns the settings that a client's annotations give, or nil if no client has that name.
func Declared(reg *resil.Registry, client string) *ClientSettings {
	r := stateOf(reg)
	r.mu.Lock()
	defer r.mu.Unlock()
	if c, ok := r.clients[client]; ok {
		return c.settings(declaredPolicy)
	}
	return nil
}

func declaredPolicy(m *method) Policy { return m.declared }
func currentPolicy(m *method) Policy  { return m.plan.Load().Policy }

func (c *client) settings(policyOf func(*method) Policy) *ClientSettings {
	s := &ClientSettings{Budget: c.declared, Methods: make(map[string]*Policy, len(c.methods))}
	for name, m := range c.methods {
		p := policyOf(m)
		if p.Breaker != nil {
			p.Breaker = ptr(*p.Breaker)
			p.Breaker.Name = m.breaker.name
		}
		if p.Limit != nil {
			p.Limit = ptr(*p.Limit)
			p.Limit.Name = m.limit.name
		}
		if p.Pool != nil {
			p.Pool = ptr(*p.Pool)
			p.Pool.Name = m.pool.name
		}
		s.Methods[name] = &p
	}
	return s
}

// Configure replaces all live settings by the declared ones after edit, unless
// that fails. State survives: an open breaker stays open, a shrunk pool drains,
// and calls in flight finish under the policy they began with. Each client that
// is constructed afterwards is given to later, if that is not nil.
func Configure(reg *resil.Registry, edit, later Edit) error {
	r := stateOf(reg)
	defer r.flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	settings := make(Settings, len(r.clients))
	for name, c := range r.clients {
		settings[name] = c.settings(declaredPolicy)
	}
	overrides, err := edit(settings)
	if err != nil {
		return err
	}
	for name, c := range r.clients {
		c.adopt(settings[name])
	}
	ended := maps.Clone(r.overrides)
	for _, o := range overrides {
		r.override(o)
		delete(ended, o.Target)
	}
	for target, o := range byName(ended) {
		r.announceChange(resil.Override{Target: target, Declared: o.Current, Current: o.Declared})
		delete(r.overrides, target)
	}
	r.later, r.refusal = later, nil
	return nil
}

// configureLate gives a new client the settings that were waiting for it.
func (r *registry) configureLate(c *client) {
	if r.later == nil {
		return
	}
	settings := Settings{c.name: c.settings(currentPolicy)}
	overrides, err := r.later(settings)
	if err != nil {
		r.refuse(err)
		return
	}
	c.adopt(settings[c.name])
	for _, o := range overrides {
		r.override(o)
	}
}

func (c *client) adopt(s *ClientSettings) {
	c.budget.SetPercent(float64(s.Budget))
	for name, m := range c.methods {
		p := s.Methods[name]
		if p.Breaker != nil {
			m.breaker.configure(*p.Breaker)
		}
		if p.Limit != nil {
			m.limit.configure(*p.Limit)
		}
		if p.Pool != nil {
			m.pool.configure(*p.Pool)
		}
		m.adopt(*p)
	}
}

func (r *registry) override(o resil.Override) {
	if from := cmp.Or(r.overrides[o.Target].Current, o.Declared); from != o.Current {
		r.announceChange(resil.Override{Target: o.Target, Declared: from, Current: o.Current})
	}
	r.overrides[o.Target] = o
}

// RefuseSettings shows in snapshots that the latest settings are not in force, until [Configure] succeeds.
func RefuseSettings(reg *resil.Registry, why error) {
	r := stateOf(reg)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refuse(why)
}

func (r *registry) refuse(why error) {
	since := time.Now()
	if r.refusal != nil {
		since = r.refusal.Since
	}
	r.refusal = &resil.SettingsRefusal{Since: since, Reason: why.Error()}
}
