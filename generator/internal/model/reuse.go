package model

import (
	"strings"

	"github.com/resilgen/resilgen/generator/internal/layout"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Reuse is how a method with stale or coalesce keys its calls and copies its values.
type Reuse struct {
	For       Key // its Func is nil for everyone
	Arguments []ReusedArgument
	Results   []*layout.Node
}

// ReusedArgument is a parameter other than the context.
type ReusedArgument struct {
	Index int
	Key   *layout.Node // nil for call options, which bypass stale and coalesce
}

// Write is what a method that may change something does to its client's stale and coalesce.
type Write struct {
	// Forgets has an entry for each method with stale.
	Forgets []Forgetting
	// Data are the parameters that may hold the name of a record. Where a read keeps some
	// answers by its Forgetting, it still forgets those that have one of their values.
	Data []int
}

// Forgetting is the answers of one read that a write may change.
type Forgetting struct {
	Read *Method
	// Names are those of the values that say which record both are about, as in
	// "tenant,id". Without any, all of the read's answers are forgotten.
	Names           string
	InWrite, InRead []shape.Path
}

// DescribeForgetting says which answers a write forgets, or returns "".
func (m *Method) DescribeForgetting() string {
	if m.Write == nil {
		return ""
	}
	var parts []string
	for _, f := range m.Write.Forgets {
		which := "all of " + f.Read.Name
		if f.Names != "" {
			which = f.Read.Name + " with the same " + strings.ReplaceAll(f.Names, ",", " and ") + ", or with any of these values"
		}
		parts = append(parts, which)
	}
	return strings.Join(parts, "; ")
}

func (m *Method) describeStale() string {
	stale := m.Policy.Stale
	if stale == nil {
		return ""
	}
	text := "the last good answer" + m.Reuse.describeFor() + ", up to " + span(stale.Age) + " old"
	if m.StaleOn != nil {
		text += ", on " + directive.OneOf(Texts(m.StaleOn))
	}
	return text + ", in " + directive.FormatSize(stale.Memory)
}

func (m *Method) describeCoalesce() string {
	if m.Policy.Coalesce == nil {
		return ""
	}
	return "identical calls" + m.Reuse.describeFor() + " are sent once"
}

func (r *Reuse) describeFor() string {
	if r.For.Func == nil {
		return " of anyone"
	}
	return " of the same " + r.For.Text
}
