// Package layout works out how generated code turns a value into a key, or
// copies it so that it shares no memory. What it cannot do exactly, it refuses.
//
// A [Planner] takes a type, and gives a tree of [Node] values that package render passes on to the
// templates, or else a [Problem] that names the field at fault. Each named type is planned once, so a
// recursive type ends, and the code grows only as the declarations do.
package layout

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/templates"
)

// Job is what is done to a value.
type Job uint8

// The jobs.
const (
	Key Job = iota
	Copy
)

// Node is the plan for one type. For a copy, nil means that assignment does it all.
type Node struct {
	Kind   templates.PlanKind
	Type   types.Type
	Method string // for Cloned
	Key    *Node  // of a map
	Elem   *Node
	Fields []Field

	planning bool
	size     int // the statements that it stands for, beside the functions that those call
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
	// Endless says that it holds an ever larger instance of itself, which the compiler refuses too.
	Endless bool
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

func (p *Planner) plan(written types.Type) (*Node, *Problem) {
	t := types.Unalias(written)
	if node, known, problem := p.special(t); known {
		return node, problem
	}
	_, isNamed := t.(*types.Named)
	_, isStruct := t.(*types.Struct)
	if _, isBasic := t.Underlying().(*types.Basic); isBasic || !isNamed && !isStruct {
		return p.parts(t)
	}
	if node, ok := p.known.At(t).(*Node); ok {
		if node != nil && node.planning && !spell.CanSpell(p.Package, node.Type) {
			return nil, &Problem{Type: t, Why: "is recursive, and cannot be named here"}
		}
		return p.inlined(node)
	}
	// Each type gets one function, so that the code grows as the declarations do, however they nest.
	node := &Node{Kind: templates.Declared, Type: written, planning: true}
	p.known.Set(t, node)
	elem, problem := p.parts(t)
	node.Elem, node.planning = elem, false
	if problem != nil || elem == nil {
		p.known.Set(t, (*Node)(nil))
		return nil, problem
	}
	return p.inlined(node)
}

// mostInlined bounds the statements for types that have no name here, each of which may hold the next many times.
const mostInlined = 1000

// inlined does without a function where the type has no name here, or one statement does it all.
func (p *Planner) inlined(node *Node) (*Node, *Problem) {
	switch {
	case node == nil || node.planning:
		return node, nil
	case node.Elem.Kind < templates.Pointer:
		return node.Elem, nil
	case spell.CanSpell(p.Package, node.Type):
		return node, nil
	case node.Elem.statements() > mostInlined:
		return nil, &Problem{Type: node.Type, Why: "cannot be named here, and has too many parts to do without a function of its own"}
	}
	return node.Elem, nil
}

func (n *Node) statements() int {
	if n == nil || n.Kind == templates.Declared {
		return 1
	}
	if n.size == 0 {
		n.size = n.Key.statements() + n.Elem.statements()
		for _, field := range n.Fields {
			n.size += field.statements()
		}
	}
	return n.size
}

// special plans the types that are not taken apart.
func (p *Planner) special(t types.Type) (_ *Node, known bool, _ *Problem) {
	node := func(forKey, forCopy templates.PlanKind) (*Node, bool, *Problem) {
		return &Node{Kind: [...]templates.PlanKind{Key: forKey, Copy: forCopy}[p.Job], Type: t}, true, nil
	}
	refuse := func(why string) (*Node, bool, *Problem) { return nil, true, &Problem{Type: t, Why: why} }
	around := func(kind templates.PlanKind) (*Node, bool, *Problem) {
		message, problem := p.plan(types.NewPointer(types.Unalias(t.(*types.Pointer).Elem()).(*types.Named).TypeArgs().At(0)))
		return &Node{Kind: kind, Type: t, Elem: message}, true, problem
	}
	pointer, isPointer := t.(*types.Pointer)
	switch name := fullName(t); {
	case shape.ExpandsForEver(t):
		return nil, true, &Problem{Type: t, Endless: true}
	case isPointer && shape.IsMessage(pointer.Elem()):
		return node(templates.Message, templates.Message)
	case shape.IsPointerTo(t, shape.Connect, "Request"):
		return around(templates.ConnectRequest)
	case shape.IsPointerTo(t, shape.Connect, "Response") && p.Job == Copy:
		return around(templates.ConnectResponse)
	case p.Job == Copy && (isTime(t) || shape.IsPointerTo(t, "time", "Location") || shape.IsError(t)):
		return nil, true, nil
	case isTime(t), shape.IsPointerTo(t, "time", "Location"):
		return node(templates.Time, templates.Time)
	case name == "math/big.Int":
		return node(templates.Opaque, templates.BigInt)
	case shape.IsImmutable(name):
		return node(templates.Opaque, templates.Opaque) // their text does not tell all their values apart
	case strings.HasPrefix(name, "sync.") || strings.HasPrefix(name, "sync/"):
		return refuse("is a lock")
	case shape.WhatIsUsedUp(t) != "":
		return refuse("is " + shape.WhatIsUsedUp(t))
	case shape.IsTypeParam(t) && isFlat(t, false):
		return node(templates.Opaque, templates.Opaque)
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
		node.Kind = templates.Pointer
		node.Elem, problem = p.plan(u.Elem())
	case *types.Slice:
		node.Kind = templates.Slice
		if p.Job == Key && types.Identical(u.Elem(), types.Typ[types.Byte]) {
			return &Node{Kind: templates.Bytes, Type: t}, nil
		}
		node.Elem, problem = p.plan(u.Elem())
	case *types.Array:
		node.Kind = templates.Array
		node.Elem, problem = p.plan(u.Elem())
		if node.Elem == nil {
			return nil, problem
		}
	case *types.Map:
		if !isFlat(u.Key(), true) {
			return nil, &Problem{Type: t, Why: "has keys that are pointers, interfaces or floating-point numbers"}
		}
		node.Kind = templates.Map
		node.Key, problem = p.plan(u.Key())
		if problem == nil {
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
	node := &Node{Kind: templates.Struct, Type: t}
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
			return &Node{Kind: templates.Opaque, Type: t}, nil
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
			return &Node{Kind: templates.Cloned, Type: result, Method: name}, nil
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
