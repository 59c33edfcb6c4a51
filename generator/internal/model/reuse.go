package model

import (
	"github.com/resilgen/resilgen/generator/internal/layout"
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
	Copy  *layout.Node // for coalesce alone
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
	return text + ", in " + stale.Memory.String()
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
