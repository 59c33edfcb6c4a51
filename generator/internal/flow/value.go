package flow

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// node is a place that values flow through: a variable, a field of all structs
// of a type, a parameter or a result. A container's node holds its elements.
// A nil node holds nothing that matters.
type node struct {
	values   []*value
	to, from []*node
	sent     int  // how many of the values have been passed on
	fed      bool // the source shows something being put here

	// These are for [Origins].
	origin *value     // the one that is made here
	input  *types.Var // the parameter or field that it is
	shared bool       // it joins all the calls of one signature
}

// maxValues keeps the work linear. A node that would hold more holds [unseen] too.
const maxValues = 32

// value is something that a method can be called on, or a function.
type value struct {
	kind valueKind
	typ  types.Type

	// lost says that it gets to where it is not followed, and so may come back as [unseen].
	lost bool

	wrapper *Wrapper
	client  *model.Client // a guard's policy; nil if that is not in the packages that are read
	literal *Function
	named   *Callee // a function or a method value

	// What an object of a library was made with.
	parts, contexts []*node
	hasTimeout      bool

	// What it sends through.
	maker  string  // the function that has returned it, if one has
	place  *Place  // where it is made, if it is a connection
	guards []*node // that have been put on it
	from   *node   // the client whose call has returned it, as a database does a transaction
	opaque bool    // what it was made with says nothing of that
	// An HTTP client or a proxy has the transport of its literal until another is assigned.
	transport, assigned []*node
}

// sendsWith returns the parts of an object that it may send through.
func (v *value) sendsWith() []*node {
	switch {
	case v.assigned != nil:
		return v.assigned
	case v.transport != nil:
		return v.transport
	case v.place != nil && v.place.Form == connection.Literal:
		return nil
	}
	return append(slices.Clip(v.parts), v.from)
}

type valueKind uint8

const (
	unseenValue  valueKind = iota // it comes from code that is not loaded
	ownValue                      // any value of one hand-written type
	wrapperValue                  // any wrapper of one interface
	guardValue                    // any guard of one connection's policy
	libraryValue                  // what one expression gets from a library or from generated code
	functionValue
	absentValue   // the argument of a function that is never called
	deadlineValue // the context that a wrapper gives to what it wraps
)

var (
	unseen = &value{kind: unseenValue}
	absent = &value{kind: absentValue}
)

// flows spreads values along assignments, whatever their order or conditions.
type flows struct{ pending []*node }

func (f *flows) put(n *node, v *value) {
	if len(n.values) >= maxValues && v != unseen && v.kind != deadlineValue && !slices.Contains(n.values, v) {
		v.lost = true
		v = unseen
	}
	if !slices.Contains(n.values, v) {
		n.values = append(n.values, v)
		f.pending = append(f.pending, n)
	}
}

func (f *flows) holding(v *value) *node {
	n := &node{origin: v}
	f.put(n, v)
	return n
}

// assign lets values flow from one node to another. All of these come before the first solve.
func assign(to, from *node) {
	if to != nil {
		to.fed = true
		link(to, from)
	}
}

// link is assign for a flow that may not happen at all.
func link(to, from *node) {
	if to != nil && from != nil && to != from {
		from.to, to.from = append(from.to, to), append(to.from, from)
	}
}

func join(nodes ...*node) *node {
	joined := new(node)
	for _, n := range nodes {
		link(joined, n)
	}
	return joined
}

func (f *flows) solve() {
	for ; len(f.pending) > 0; f.pending = f.pending[1:] {
		for n := f.pending[0]; n.sent < len(n.values); n.sent++ {
			for _, to := range n.to {
				f.put(to, n.values[n.sent])
			}
		}
	}
}

func (n *node) all() []*value {
	if n == nil {
		return nil
	}
	return n.values
}

// isTracked reports whether a value of type t could be, or hold, a client, a function or a context.
func isTracked(t types.Type) bool {
	if t == nil || t == types.Universe.Lookup("error").Type() {
		return false
	}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return false
	case *types.Slice:
		return isTracked(t.Elem())
	}
	return true
}

// maxDepth bounds the search through what objects were made with.
const maxDepth = 6

// search reports whether holds is true of a value in the nodes, or in those that next leads to from there.
func search(nodes []*node, next func(*value) []*node, holds func(*value) bool) bool {
	seen := make(map[*value]bool)
	for depth := 0; depth < maxDepth && len(nodes) > 0; depth++ {
		var deeper []*node
		for _, n := range nodes {
			for _, v := range n.all() {
				if holds(v) {
					return true
				}
				if !seen[v] && len(seen) < maxValues*maxDepth {
					seen[v] = true
					deeper = append(deeper, next(v)...)
				}
			}
		}
		nodes = deeper
	}
	return false
}

// isOverWrapper reports whether an object sends through a wrapper, as an http.Client does whose Transport is one.
func (v *value) isOverWrapper() bool {
	return v != nil && search(v.parts, func(v *value) []*node { return v.parts }, func(v *value) bool { return v.kind == wrapperValue })
}
