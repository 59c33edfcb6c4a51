package resilimpl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Settings are the numbers that may change while a program runs. Get them from
// [Declared], edit them, and pass them to [Configure].
// Package resilconfig does that from a file.
type Settings struct {
	Clients  map[string]ClientSettings
	Breakers map[string]Breaker // an unnamed one goes by "client" or "client.Method"
	Pools    map[string]Pool
	Limits   map[string]Limit
}

// ClientSettings are the settings of one client.
type ClientSettings struct {
	Budget  Percent
	Methods map[string]MethodSettings
}

// MethodSettings are the settings of one method. Error lists, covers= and
// detach stay as declared, whatever these say.
type MethodSettings struct {
	Timeout Timeout
	Retry   *Retry // nil turns it off
	Hedge   *Hedge // nil turns it off

	// FallbackTimeout is nil if the method has no fallback, and points at zero
	// if fallbacks get the attempt timeout.
	FallbackTimeout *time.Duration

	// Breaker, Limit and Pool are keys of the maps in [Settings], or empty for
	// none. Clearing Breaker or Limit turns it off for this method.
	Breaker, Limit, Pool string

	// Own is [Policy.Own], for information.
	Own []string
}

// SettingError is how [Configure] reports each setting that it refuses.
type SettingError struct {
	Kind   string // "client", "breaker", "pool" or "limit"
	Name   string
	Method string // empty unless the setting is a method's
	Err    error  // a [*ValueError] if a number is at fault
}

func (e *SettingError) Error() string {
	if e.Method != "" {
		return fmt.Sprintf("%s.%s: %v", e.Name, e.Method, e.Err)
	}
	return fmt.Sprintf("%s %s: %v", e.Kind, e.Name, e.Err)
}

func (e *SettingError) Unwrap() error { return e.Err }

// Declared returns a copy of the settings that the annotations give.
func Declared(reg *resil.Registry) Settings {
	r := stateOf(reg)
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.declared()
}

func (r *registry) declared() Settings {
	s := Settings{
		Clients:  make(map[string]ClientSettings),
		Breakers: declaredUnits[Breaker](r.breakers), Pools: declaredUnits[Pool](r.pools), Limits: declaredUnits[Limit](r.limits),
	}
	for name, c := range r.clients {
		methods := make(map[string]MethodSettings, len(c.methods))
		for name, m := range c.methods {
			methods[name] = m.settingsOf(m.declared)
		}
		s.Clients[name] = ClientSettings{Budget: c.declared, Methods: methods}
	}
	return s
}

func declaredUnits[N any, U interface{ identity() *unit[N] }](units map[string]U) map[string]N {
	numbers := make(map[string]N, len(units))
	for name, u := range units {
		numbers[name] = u.identity().declared
	}
	return numbers
}

func (m *method) settingsOf(p Policy) MethodSettings {
	s := MethodSettings{Timeout: p.Timeout, Own: slices.Clone(p.Own)}
	if p.Retry != nil {
		s.Retry = ptr(*p.Retry)
		s.Retry.On = nil
	}
	if p.Hedge != nil {
		s.Hedge = ptr(*p.Hedge)
	}
	if p.Fallback != nil {
		s.FallbackTimeout = ptr(p.Fallback.Timeout)
	}
	if p.Breaker != nil {
		s.Breaker = m.breaker.name
	}
	if p.Limit != nil {
		s.Limit = m.limit.name
	}
	if p.Pool != nil {
		s.Pool = m.pool.name
	}
	return s
}

// Configure replaces all live settings. What s leaves out goes back to its
// annotation. If anything is refused, nothing changes, and the error joins a
// [*SettingError] for each cause. State survives: an open breaker stays open, a
// shrunk pool drains, and calls in flight finish under the policy they began with.
func Configure(reg *resil.Registry, s Settings) error {
	r := stateOf(reg)
	defer r.flush()
	r.mu.Lock()
	defer r.mu.Unlock()

	var c change
	breakers := stageUnits(&c, "breaker", r.breakers, s.Breakers, func(declared, wanted Breaker) bool {
		return (declared.Keys > 0) == (wanted.Keys > 0)
	})
	pools := stageUnits(&c, "pool", r.pools, s.Pools, func(declared, wanted Pool) bool {
		return (declared.Each > 0) == (wanted.Each > 0) && declared.Adaptive == wanted.Adaptive
	})
	limits := stageUnits(&c, "limit", r.limits, s.Limits, func(declared, wanted Limit) bool {
		return (declared.Keys > 0) == (wanted.Keys > 0)
	})
	units := Settings{Breakers: breakers, Pools: pools, Limits: limits}
	for name := range byName(s.Clients) {
		if r.clients[name] == nil {
			c.refuse("client", name, "", errUnknown)
		}
	}
	for name, client := range byName(r.clients) {
		wanted, ok := s.Clients[name]
		if !ok {
			wanted.Budget = client.declared
		}
		c.stageClient(client, wanted, units)
	}
	if len(c.errs) > 0 {
		return errors.Join(c.errs...)
	}
	for _, apply := range c.steps {
		apply()
	}
	r.announceOverrides(c.overrides)
	return nil
}

// announceOverrides reports how the new overrides differ from the old.
func (r *registry) announceOverrides(current []resil.Override) {
	before := make(map[string]resil.Override, len(r.overrides))
	for _, o := range r.overrides {
		before[o.Target] = o
	}
	for _, o := range current {
		if from := cmp.Or(before[o.Target].Current, o.Declared); from != o.Current {
			r.announceChange(resil.Override{Target: o.Target, Declared: from, Current: o.Current})
		}
		delete(before, o.Target)
	}
	for _, o := range byName(before) {
		r.announceChange(resil.Override{Target: o.Target, Declared: o.Current, Current: o.Declared})
	}
	slices.SortFunc(current, func(a, b resil.Override) int { return cmp.Compare(a.Target, b.Target) })
	r.overrides = current
}

var errUnknown = errors.New("no constructed client declares it")

// change is a set of settings that has been checked but not yet applied.
type change struct {
	steps     []func()
	overrides []resil.Override
	errs      []error
}

func (c *change) refuse(kind, name, method string, err error) {
	if err != nil {
		c.errs = append(c.errs, &SettingError{Kind: kind, Name: name, Method: method, Err: err})
	}
}

func (c *change) note(target, declared, current string) {
	if declared != current {
		c.overrides = append(c.overrides, resil.Override{Target: target, Declared: declared, Current: current})
	}
}

type numbers interface {
	fmt.Stringer
	Validate() error
}

// stageUnits returns the numbers that each unit will have.
func stageUnits[N numbers, U interface {
	identity() *unit[N]
	configure(N)
}](c *change, kind string, units map[string]U, wanted map[string]N, sameShape func(declared, wanted N) bool) map[string]N {
	staged := declaredUnits[N](units)
	for name, numbers := range byName(wanted) {
		declared, ok := staged[name]
		switch err := numbers.Validate(); {
		case !ok:
			c.refuse(kind, name, "", errUnknown)
		case err != nil:
			c.refuse(kind, name, "", err)
		case !sameShape(declared, numbers):
			c.refuse(kind, name, "", errors.New("only the annotation can say whether it is adaptive or has per="))
		default:
			staged[name] = numbers
			c.note(kind+" "+name, declared.String(), numbers.String())
		}
	}
	for name, u := range units {
		c.steps = append(c.steps, func() { u.configure(staged[name]) })
	}
	return staged
}

func (c *change) stageClient(client *client, wanted ClientSettings, units Settings) {
	c.refuse("client", client.name, "", ValidateBudget(wanted.Budget))
	c.note("budget "+client.name, client.declared.String(), wanted.Budget.String())
	c.steps = append(c.steps, func() { client.budget.SetPercent(float64(wanted.Budget)) })
	for name := range byName(wanted.Methods) {
		if client.methods[name] == nil {
			c.refuse("client", client.name, name, errUnknown)
		}
	}
	for name, m := range byName(client.methods) {
		declared := m.settingsOf(m.declared)
		settings, ok := wanted.Methods[name]
		if !ok {
			settings = declared
		}
		if err := declared.permits(settings); err != nil {
			c.refuse("client", client.name, name, err)
			continue
		}
		policy := m.declared.with(settings, units)
		c.refuse("client", client.name, name, policy.Validate())
		c.steps = append(c.steps, func() { m.adopt(policy) })
		after := m.settingsOf(policy).texts()
		for directive, before := range declared.texts() {
			c.note(directive+" "+client.name+"."+name, before, after[directive])
		}
	}
}

// permits refuses settings that would add a policy or remove one that safety rests on.
func (s MethodSettings) permits(wanted MethodSettings) error {
	refuse := func(directive, problem string) error {
		return ranges(directive).fail(directive, "change the annotation", "%s", problem)
	}
	switch {
	case (s.Timeout.Attempt == 0) != (wanted.Timeout.Attempt == 0), s.Timeout.Attempt == 0 && wanted.Timeout.Total != 0:
		return refuse("timeout", "settings cannot turn a timeout on or off")
	case s.Retry == nil && wanted.Retry != nil:
		return refuse("retry", "settings cannot add a retry")
	case s.Hedge == nil && wanted.Hedge != nil:
		return refuse("hedge", "settings cannot add a hedge")
	case (s.FallbackTimeout == nil) != (wanted.FallbackTimeout == nil):
		return refuse("fallback", "settings cannot add or remove a fallback")
	case s.FallbackTimeout != nil && *s.FallbackTimeout == 0 && *wanted.FallbackTimeout != 0 && s.Timeout.Attempt == 0:
		return refuse("fallback", "settings cannot turn a timeout on or off")
	case wanted.Breaker != "" && wanted.Breaker != s.Breaker:
		return refuse("breaker", "settings cannot add or swap a breaker")
	case wanted.Limit != "" && wanted.Limit != s.Limit:
		return refuse("limit", "settings cannot add or swap a limit")
	case wanted.Pool != s.Pool:
		return refuse("pool", "settings cannot add, swap or remove a pool")
	}
	return nil
}

// with returns the declared policy with the numbers of s and of its units.
func (p Policy) with(s MethodSettings, units Settings) Policy {
	declared := p
	p.Timeout.Attempt, p.Timeout.Total = s.Timeout.Attempt, s.Timeout.Total
	p.Retry, p.Hedge, p.Breaker, p.Limit = nil, nil, nil, nil
	if s.Retry != nil {
		p.Retry = ptr(*s.Retry)
		p.Retry.On = declared.Retry.On
	}
	if s.Hedge != nil {
		p.Hedge = ptr(*s.Hedge)
	}
	if s.FallbackTimeout != nil {
		p.Fallback = ptr(*declared.Fallback)
		p.Fallback.Timeout = *s.FallbackTimeout
	}
	if s.Breaker != "" {
		p.Breaker = ptr(units.Breakers[s.Breaker])
		p.Breaker.On = declared.Breaker.On
	}
	if s.Limit != "" {
		p.Limit = ptr(units.Limits[s.Limit])
	}
	if s.Pool != "" {
		p.Pool = ptr(units.Pools[s.Pool])
	}
	return p
}

// texts returns each setting as an annotation would give it, by directive.
func (s MethodSettings) texts() map[string]string {
	texts := map[string]string{
		"timeout": s.Timeout.String(), "retry": "off", "hedge": "off",
		"breaker": cmp.Or(s.Breaker, "off"), "limit": cmp.Or(s.Limit, "off"),
	}
	if s.Retry != nil {
		texts["retry"] = s.Retry.String()
	}
	if s.Hedge != nil {
		texts["hedge"] = s.Hedge.String()
	}
	if s.FallbackTimeout != nil {
		texts["fallback"] = "timeout=" + FormatDuration(cmp.Or(*s.FallbackTimeout, s.Timeout.Attempt))
	}
	return texts
}
