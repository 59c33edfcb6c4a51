// Package resilconfig changes the numbers of a running program's policies from
// a YAML or JSON document. Values are written as in annotations:
//
//	clients:
//	  shop.Inventory:
//	    timeout: 500ms total=2s
//	    breaker: failures=60%
//	    methods:
//	      Stock:
//	        retry: off
//	pools:
//	  inventory: size=50 queue=5
//
// A document is the whole set of overrides: what it leaves out goes back to the
// annotations. It can never add a retry, declare a method idempotent or change
// an error list.
package resilconfig

import (
	"cmp"
	"errors"
	"maps"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// MaxSize is the most bytes that a document may have.
const MaxSize = 1 << 20

var errNoRegistry = errors.New("resilconfig: the registry is nil")

// Apply replaces reg's live settings with those in data. The clients that it
// names must have been constructed, while a pattern reaches later ones too. It is safe for concurrent use.
//
// If anything is refused, nothing changes, and the error joins an [*Error] for
// each cause. An empty document is refused, because that is what a save caught
// half way looks like; {} clears all overrides.
func Apply(reg *resil.Registry, data []byte) error {
	if reg == nil {
		return errNoRegistry
	}
	return apply(reg, "", data)
}

// apply keeps the registry's state: an open breaker stays open, a shrunk pool
// drains, and calls in flight finish under the policy that they began with.
func apply(reg *resil.Registry, file string, data []byte) error {
	refused := &refusals{file: file}
	root := parse(data, refused)
	r := state.Of(reg)
	r.Lock()
	defer r.Unlock()
	if root == nil {
		return noteRefusal(r, refused.err())
	}
	doc, settled := readDocument(root, r.Clients, refused), make(map[unitName]bool)
	ended := maps.Clone(r.Overrides)
	overrides := lay(doc, state.ByName(r.Clients), func(m *state.Method) resilimpl.Policy { return m.Declared }, settled, refused)
	if refused.all != nil {
		return noteRefusal(r, refused.err())
	}
	for _, o := range overrides {
		announce(r, o)
		delete(ended, o.Target)
	}
	for _, o := range state.ByName(ended) {
		r.AnnounceSetting(o.Target, o.Current, o.Declared)
		delete(r.Overrides, o.Target)
	}
	r.RefusedWhy = nil
	r.OnRegister = func(c *state.Client) {
		// A unit that it shares with an earlier client has its live settings already.
		refused := &refusals{file: file}
		for _, o := range lay(doc.patterns(), []*state.Client{c}, func(m *state.Method) resilimpl.Policy { return m.Plan().Policy }, settled, refused) {
			announce(r, o)
		}
		if refused.all != nil {
			_ = noteRefusal(r, refused.err()) // the constructor succeeds, with the declared settings
		}
	}
	return nil
}

func announce(r *state.Registry, o resil.Override) {
	if from := cmp.Or(r.Overrides[o.Target].Current, o.Declared); from != o.Current {
		r.AnnounceSetting(o.Target, from, o.Current)
	}
	r.Overrides[o.Target] = o
}

// noteRefusal shows in snapshots that the latest settings are not in force, and returns why. The caller holds the lock.
func noteRefusal(r *state.Registry, why error) error {
	if r.RefusedWhy == nil {
		r.RefusedSince = time.Now()
	}
	r.RefusedWhy = why
	return why
}
