// Package layout works out how generated code turns a value into a key, or
// copies it so that it shares no memory. What it cannot do exactly, it refuses.
package layout

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// Job is what is done to a value.
type Job uint8

// The jobs.
const (
	Key Job = iota
	Copy
)

// Kind says how a [Node] is handled.
type Kind uint8

// The kinds.
const (
	Basic   Kind = iota // for a copy, a string, whose bytes are counted
	Bytes               // a key of a []byte
	Time                // a key of a time.Time
	Text                // a key by its String method
	Opaque              // a key by reflection, or a copy by assignment that is measured by it
	Cloned              // a copy by its own method
	BigInt              // a copy of a big.Int
	Message             // a pointer to a Protobuf message
	Connect             // a pointer to a connect request or response around Elem
	Pointer
	Slice
	Array
	Map
	Struct
	Declared // a defined type with a function of its own, which does Elem
)

// Node is the plan for one type. For a copy, nil means that assignment does it all.
type Node struct {
	Kind   Kind
	Type   types.Type
	Method string // for Cloned
	Key    *Node  // of a map
	Elem   *Node
	Fields []Field
	// Recursive says that a Declared type can hold itself.
	Recursive bool

	planning bool
}

// Field is a field of a struct that needs something done.
type Field struct {
	Name string
	*Node
}

// Problem is a type that cannot be keyed or copied.
type Problem struct {
	Type types.Type
	Why  string
	Path []string // the fields that lead to it
}

// A Planner plans one job for code in one package. It plans each type once.
type Planner struct {
	Job     Job
	Package *types.Package
	known   typeutil.Map // of *Node
}

// Plan returns how to do the job for a t.
func (p *Planner) Plan(t types.Type) (*Node, *Problem) {
	node, problem := p.plan(t)
	if problem != nil {
		p.known = typeutil.Map{} // some of them lead to the problem
	}
	return node, problem
}

// immutable are types that hold pointers, but have no method that writes through them.
var immutable = []string{
	"time.Location", "net/netip.Addr", "net/netip.AddrPort", "net/netip.Prefix", "net/url.Userinfo",
	"github.com/shopspring/decimal.Decimal",
}

func (p *Planner) plan(t types.Type) (*Node, *Problem) {
	t = types.Unalias(t)
	if node, known, problem := p.special(t); known {
		return node, problem
	}
	named, isNamed := t.(*types.Named)
	if _, isBasic := t.Underlying().(*types.Basic); !isNamed || isBasic {
		return p.parts(t)
	}
	if node, ok := p.known.At(t).(*Node); ok {
		if node != nil && node.planning {
			if node.Recursive = true; !p.canName(t) {
				return nil, &Problem{Type: t, Why: "is recursive, and cannot be named here"}
			}
		}
		return p.inlined(node), nil
	}
	node := &Node{Kind: Declared, Type: t, planning: true}
	p.known.Set(t, node)
	elem, problem := p.parts(named)
	if node.Elem, node.planning = elem, false; elem == nil {
		node = nil
		p.known.Set(t, node)
	}
	return p.inlined(node), problem
}

// inlined does without a function where the type has no name here, or one statement does it all.
func (p *Planner) inlined(node *Node) *Node {
	if node != nil && !node.planning && (!p.canName(node.Type) || node.Elem.Kind < Pointer) {
		return node.Elem
	}
	return node
}

func (p *Planner) canName(t types.Type) bool {
	speller := spell.Speller{Package: p.Package}
	speller.Type(t)
	return speller.Err == nil
}

// special plans the types that are not taken apart.
func (p *Planner) special(t types.Type) (_ *Node, known bool, _ *Problem) {
	node := func(forKey, forCopy Kind) (*Node, bool, *Problem) {
		return &Node{Kind: [...]Kind{Key: forKey, Copy: forCopy}[p.Job], Type: t}, true, nil
	}
	refuse := func(why string) (*Node, bool, *Problem) { return nil, true, &Problem{Type: t, Why: why} }
	pointer, isPointer := t.(*types.Pointer)
	switch name := fullName(t); {
	case isPointer && shape.IsMessage(pointer.Elem()):
		return node(Message, Message)
	case isPointer && (shape.IsPointerTo(t, shape.Connect, "Request") || shape.IsPointerTo(t, shape.Connect, "Response") && p.Job == Copy):
		message, problem := p.plan(types.NewPointer(types.Unalias(pointer.Elem()).(*types.Named).TypeArgs().At(0)))
		return &Node{Kind: Connect, Type: t, Elem: message}, true, problem
	case p.Job == Copy && (isTime(t) || shape.IsPointerTo(t, "time", "Location") || shape.IsError(t)):
		return nil, true, nil
	case isTime(t):
		return node(Time, Time)
	case name == "math/big.Int":
		return node(Text, BigInt)
	case slices.Contains(immutable, name):
		return node(Text, Opaque)
	case strings.HasPrefix(name, "sync.") || strings.HasPrefix(name, "sync/"):
		return refuse("is a lock")
	case shape.WhatIsUsedUp(t) != "":
		return refuse("is " + shape.WhatIsUsedUp(t))
	case shape.IsTypeParam(t) && isFlat(t, false):
		return node(Opaque, Opaque)
	}
	return nil, false, nil
}

// isTime recognises a time.Time, and a type that is defined as one.
func isTime(t types.Type) bool {
	structure, ok := t.Underlying().(*types.Struct)
	return ok && structure.NumFields() > 0 && structure.Field(0).Name() == "wall" && structure.Field(0).Pkg().Path() == "time"
}

func fullName(t types.Type) string {
	if named, ok := t.(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

func (p *Planner) parts(t types.Type) (node *Node, problem *Problem) {
	node = &Node{Type: t}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() == types.UnsafePointer {
			return nil, &Problem{Type: t, Why: "may point at anything"}
		}
		if p.Job == Copy && u.Info()&types.IsString == 0 {
			return nil, nil
		}
	case *types.Pointer:
		node.Kind = Pointer
		node.Elem, problem = p.plan(u.Elem())
	case *types.Slice:
		if node.Kind = Slice; p.Job == Key && types.Identical(u.Elem(), types.Typ[types.Byte]) {
			return &Node{Kind: Bytes, Type: t}, nil
		}
		node.Elem, problem = p.plan(u.Elem())
	case *types.Array:
		node.Kind = Array
		if node.Elem, problem = p.plan(u.Elem()); node.Elem == nil {
			return nil, problem
		}
	case *types.Map:
		if !isFlat(u.Key(), true) {
			return nil, &Problem{Type: t, Why: "has keys that are pointers, interfaces or floating-point numbers"}
		}
		node.Kind = Map
		if node.Key, problem = p.plan(u.Key()); problem == nil {
			node.Elem, problem = p.plan(u.Elem())
		}
	case *types.Struct:
		return p.fields(t, u)
	default:
		return p.orCloned(t, &Problem{Type: t, Why: "may hold anything"})
	}
	return node, problem
}

func (p *Planner) fields(t types.Type, structure *types.Struct) (*Node, *Problem) {
	node := &Node{Kind: Struct, Type: t}
	for field := range structure.Fields() {
		visible := field.Exported() || field.Pkg() == p.Package
		switch {
		case field.Name() == "_" || isEmpty(field.Type()):
		case visible:
			inner, problem := p.plan(field.Type())
			if problem != nil {
				problem.Path = append([]string{field.Name()}, problem.Path...)
				return p.orCloned(t, problem)
			}
			if inner != nil {
				node.Fields = append(node.Fields, Field{field.Name(), inner})
			}
		case isFlat(t, false):
			return &Node{Kind: Opaque, Type: t}, nil
		case p.Job == Copy && isFlat(field.Type(), false):
		default:
			return p.orCloned(t, &Problem{Type: t, Why: fmt.Sprintf("has the unexported field %s, out of this package's reach", field.Name())})
		}
	}
	if p.Job == Copy && node.Fields == nil {
		return nil, nil
	}
	return node, nil
}

// orCloned returns the problem, unless a t can copy itself.
func (p *Planner) orCloned(t types.Type, problem *Problem) (*Node, *Problem) {
	for _, name := range []string{"Clone", "DeepCopy"} {
		found, index, _ := types.LookupFieldOrMethod(t, true, nil, name)
		fn, ok := found.(*types.Func)
		if !ok || p.Job != Copy || len(index) > 1 || fn.Signature().Params().Len() > 0 || fn.Signature().Results().Len() != 1 || types.IsInterface(t) {
			continue
		}
		if result := fn.Signature().Results().At(0).Type(); types.Identical(result, t) || types.Identical(result, types.NewPointer(t)) {
			return &Node{Kind: Cloned, Type: result, Method: name}, nil
		}
	}
	return nil, problem
}

// isFlat reports whether a t holds nothing but booleans, numbers and strings.
// As the key of a map, a floating-point number may be unequal to itself.
func isFlat(t types.Type, asMapKey bool) bool {
	if shape.IsTypeParam(t) {
		return !shape.Shares(t)
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() != types.UnsafePointer && (!asMapKey || u.Info()&(types.IsFloat|types.IsComplex) == 0)
	case *types.Array:
		return u.Len() == 0 || isFlat(u.Elem(), asMapKey)
	case *types.Struct:
		return !strings.HasPrefix(fullName(types.Unalias(t)), "sync") &&
			!slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return !isFlat(field.Type(), asMapKey) })
	}
	return false
}

func isEmpty(t types.Type) bool {
	structure, ok := t.Underlying().(*types.Struct)
	return ok && structure.NumFields() == 0
}

// Any reports whether holds is true of n or of a node beneath it.
func (n *Node) Any(holds func(*Node) bool) bool { return n.any(holds, make(map[*Node]bool)) }

func (n *Node) any(holds func(*Node) bool, seen map[*Node]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	return holds(n) || n.Key.any(holds, seen) || n.Elem.any(holds, seen) ||
		slices.ContainsFunc(n.Fields, func(field Field) bool { return field.any(holds, seen) })
}
