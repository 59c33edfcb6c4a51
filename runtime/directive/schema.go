// Package directive is the one schema of resilgen's policies, and the language
// of their values. The generator and the live settings share it, so a value means the
// same in both.
//
// [Table] has a row for each directive and key. A directive fills
// the field of [resilimpl.Policy] that has its name, and each key the field of
// that with the key's name. Parsing, defaults, ranges, inheritance, live
// settings, printing and the reference page all follow from the rows.
package directive

import (
	"time"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Kind is the kind of a value.
type Kind uint8

// The kinds of value.
const (
	Flag     Kind = iota // no value: the key alone
	Duration             // 300ms
	Count                // 3
	Share                // 50%
	Rate                 // 10/s
	Size                 // 32MiB
	Label                // the name of a client, breaker, pool or limit
	Word                 // one word, from Choices if there are any
	List                 // words with commas between them
)

// The upper bounds of values. They keep sums of durations from overflowing.
const (
	MaxCount    = 1_000_000_000
	MaxDuration = 365 * 24 * time.Hour
)

// Key describes a key of a directive, or its leading value.
type Key struct {
	Name      string
	Field     string // the field that it fills, if that is not called Name
	Kind      Kind
	Choices   []string
	Most      int // the largest count, if that is below [MaxCount]
	MayBeZero bool
	MayBeOff  bool

	Default string // as an annotation would give it
	// Otherwise describes a default that follows from other values, and derive works it out.
	Otherwise string
	derive    func(*resilimpl.Policy) any

	Needs        string // the key without which it has no effect
	Together     bool   // it is one of the keys whose defaults apply only once one of them is given
	NotInherited bool   // a method that gives the directive drops the interface's value

	Live     bool     // live settings may give it
	LiveOnly []string // the choices that annotations may not give
	Help     string
}

// Spec describes a directive.
type Spec struct {
	Name          Name
	Usage         string
	Value         *Key   // the leading value, if it takes one
	ValueUnless   string // a flag that takes the value's place
	ValueOptional bool
	Named         bool // a name may come first, to share it
	MayBeOff      bool
	ByKey         bool   // on a method it overrides the keys that it gives, and does not replace the interface's
	Plain         string // how it is printed while it has none of its Together keys
	Keys          []Key

	LiveExample string // a value for live settings; every policy has one
	LiveOff     bool   // live settings may turn it off
	Help        string
}

// Lookup returns the policy with this name, or nil.
func Lookup(name Name) *Spec {
	for _, spec := range Table {
		if spec.Name == name {
			return spec
		}
	}
	return nil
}

// Key returns the key with this name, or nil.
func (s *Spec) Key(name string) *Key {
	for i := range s.Keys {
		if s.Keys[i].Name == name {
			return &s.Keys[i]
		}
	}
	return nil
}
