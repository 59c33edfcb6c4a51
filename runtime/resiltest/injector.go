package resiltest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Any stands for every client or every method.
const Any = "*"

// target selects methods by name.
type target struct{ client, method string }

func (t target) matches(client, method string) bool {
	return (t.client == Any || t.client == client) && (t.method == Any || t.method == method)
}

// An Injector decides which attempts get a fault. Retries and hedges are
// attempts; fallbacks are not. Rules may come and go while calls run. The
// newest rule that matches is asked first, and the first to pick a fault wins.
// It is safe for concurrent use.
type Injector struct {
	seed uint64

	mu    sync.Mutex
	rules []*Rule
	added uint64
}

// NewInjector returns an injector without rules. The seed fixes which of a
// rule's attempts, counted in their order, [Injector.Share] picks.
func NewInjector(seed uint64) *Injector { return &Injector{seed: seed} }

// Option installs the injector in a new registry.
func (in *Injector) Option() resil.RegistryOption {
	return func(reg *resil.Registry) { state.Of(reg).Faults = in.pick }
}

// Always gives fault to every attempt of a client's method.
func (in *Injector) Always(client, method string, fault Fault) *Rule {
	return in.Share(client, method, 100, fault)
}

// Share gives fault to a percentage of the attempts, at random. It panics unless share is from 0 to 100.
func (in *Injector) Share(client, method string, share resilimpl.Percent, fault Fault) *Rule {
	if inRange := share >= 0 && share <= 100; !inRange {
		panic(fmt.Sprintf("resiltest: the share is %g, and must be from 0 to 100", float64(share)))
	}
	mustBeSet(fault)
	return in.add(target{client, method}, func(r *Rule) Fault {
		if r.random.Float64()*100 < float64(share) {
			return fault
		}
		return nil
	})
}

// Script gives one fault to each of the next attempts, in order, and none after that.
func (in *Injector) Script(client, method string, faults ...Fault) *Rule {
	mustBeSet(faults...)
	faults = slices.Clone(faults)
	return in.add(target{client, method}, func(r *Rule) Fault {
		if r.injected < len(faults) {
			return faults[r.injected]
		}
		return nil
	})
}

func mustBeSet(faults ...Fault) {
	if slices.ContainsFunc(faults, func(f Fault) bool { return f == nil }) {
		panic("resiltest: a fault is nil; Pass lets an attempt through")
	}
}

func (in *Injector) add(t target, pick func(*Rule) Fault) *Rule {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.added++
	// Each rule has its own numbers, so that calls to other methods do not change its picks.
	rule := &Rule{injector: in, target: t, pick: pick, random: rand.New(rand.NewPCG(in.seed, in.added))}
	in.rules = append(in.rules, rule)
	return rule
}

// Verify returns an error for each rule that matches no guarded method in reg, such as a misspelt one.
func (in *Injector) Verify(reg *resil.Registry) error {
	methods := reg.Snapshot().Methods
	in.mu.Lock()
	defer in.mu.Unlock()
	var errs []error
	for _, rule := range in.rules {
		if !slices.ContainsFunc(methods, func(m resil.MethodSnapshot) bool { return rule.target.matches(m.Client, m.Method) }) {
			errs = append(errs, fmt.Errorf("resiltest: no guarded method is named %s.%s", rule.target.client, rule.target.method))
		}
	}
	return errors.Join(errs...)
}

// pick returns an attempt's fault.
func (in *Injector) pick(client, method string) func(context.Context) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, rule := range slices.Backward(in.rules) {
		if !rule.target.matches(client, method) {
			continue
		}
		if fault := rule.pick(rule); fault != nil {
			rule.injected++
			return fault
		}
	}
	return Pass()
}

// A Rule is one source of faults in an [Injector].
type Rule struct {
	injector *Injector
	target   target
	pick     func(*Rule) Fault // nil leaves the attempt to older rules

	// Guarded by the injector's lock.
	random   *rand.Rand
	injected int
}

// Injected returns the number of attempts that the rule has given a fault, [Pass] included.
func (r *Rule) Injected() int {
	r.injector.mu.Lock()
	defer r.injector.mu.Unlock()
	return r.injected
}

// Remove ends the rule. Faults that have begun run their course.
func (r *Rule) Remove() {
	in := r.injector
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rules = slices.DeleteFunc(in.rules, func(other *Rule) bool { return other == r })
}
