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
	"errors"

	"github.com/resilgen/resilgen/runtime/internal/live"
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

func apply(reg *resil.Registry, file string, data []byte) error {
	err := configure(reg, file, data)
	if err != nil {
		live.Refuse(resilimpl.StateOf(reg), err)
	}
	return err
}

func configure(reg *resil.Registry, file string, data []byte) error {
	refused := &refusals{file: file}
	root := parse(data, refused)
	if root == nil {
		return refused.err()
	}
	var doc document
	settled := make(map[unitName]bool)
	now := func(settings live.Settings) ([]resil.Override, error) {
		doc = readDocument(root, settings, refused)
		return lay(doc, settings, settled, refused), refused.err()
	}
	later := func(settings live.Settings) ([]resil.Override, error) {
		refused := &refusals{file: file}
		return lay(doc.patterns(), settings, settled, refused), refused.err()
	}
	return live.Configure(resilimpl.StateOf(reg), now, later)
}
