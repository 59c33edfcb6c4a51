package shape

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// trait is something that a type has, itself or in one of its parts.
type trait uint16

const (
	// dynamic marks an interface, function or channel: without one, a value cannot hold a context.
	dynamic trait = 1 << iota
	// opaque marks what the type does not show to be plain data.
	opaque
	// fallible marks an interface with a method that can fail, as it would if its context ended.
	fallible
	// live marks what may go on using the call's context.
	live
	// handle marks plain data with a method that advances or ends it.
	handle
	// usedUp marks a reader, writer, channel, iterator, stream or source.
	usedUp
	// drained marks an interface or iterator that gives each of its items once.
	drained

	everything = ^trait(0)
	// Nobody can call the methods of an unexported field, and what it writes to is its owner's business.
	throughUnexported = everything &^ (handle | usedUp)
	throughResult     = opaque | fallible | live | handle
)

// A Walk works out what types are. It visits each type once, however many
// signatures reach it. The zero value is ready, and it is not safe for concurrent use.
type Walk struct{ nodes typeutil.Map }

// node is one type. Traits only ever spread from a part to what holds it, so
// cycles need no second pass.
type node struct {
	traits  trait
	noun    Noun // what is used up, if it has that trait
	holders []edge
	// ifDynamic are traits that count only once the type proves able to hold a context.
	ifDynamic trait
}

type edge struct {
	holder  *node
	carries trait
}

func (n *node) gain(traits trait, noun Noun) {
	if (n.traits|traits)&dynamic != 0 {
		traits |= n.ifDynamic
	}
	traits &^= n.traits
	if traits == 0 {
		return
	}
	n.traits |= traits
	if traits&usedUp != 0 {
		n.noun = noun
	}
	for _, e := range n.holders {
		e.holder.gain(traits&e.carries, n.noun)
	}
}

func (w *Walk) has(t types.Type, traits trait) bool { return w.visit(t).traits&traits != 0 }

// isLive reports whether a t may go on using the call's context, or holds something to give back.
func (w *Walk) isLive(t types.Type) bool { return w.has(t, live|handle) }

func (w *Walk) visit(t types.Type) *node {
	t = types.Unalias(t)
	if n, ok := w.nodes.At(t).(*node); ok {
		return n
	}
	n := new(node)
	w.nodes.Set(t, n)
	switch path, _ := nameOf(t); {
	case path == "sync" || path == "sync/atomic":
		for arg := range t.(*types.Named).TypeArgs().Types() {
			w.link(n, arg, throughUnexported)
		}
	case IsContext(t):
		n.gain(dynamic|live, "")
	case ExpandsForEver(t):
		n.gain(opaque, "")
	case !isComplete(t):
		w.visitMethods(n, t)
		w.visitParts(n, t)
	}
	return n
}

func (w *Walk) link(holder *node, part types.Type, carries trait) {
	n := w.visit(part)
	n.holders = append(n.holders, edge{holder, carries})
	holder.gain(n.traits&carries, n.noun)
}

// isComplete recognises types whose insides would mislead: they are finished
// answers, whatever machinery they point at.
func isComplete(t types.Type) bool {
	path, _ := nameOf(t)
	return IsError(t) || path == "reflect" || strings.HasPrefix(path, "google.golang.org/protobuf/") || takesError(t)
}

func (w *Walk) visitMethods(n *node, t types.Type) {
	if isPointer(t) || isMessage(t) {
		return // a pointer's methods are looked at with its element
	}
	if noun := consumedNoun(t); noun != "" && noun != CallbackNoun {
		n.gain(usedUp, noun)
		if noun == IteratorNoun || noun == SourceNoun && types.IsInterface(t) || noun == ReaderNoun && isOnlyReader(t) {
			n.gain(drained, "")
		}
	}
	switch livenessOf(t) {
	case surely:
		n.ifDynamic = live
		n.gain(handle, "")
	case perhaps:
		n.ifDynamic = live
		n.gain(opaque, "")
	case never:
	}
}

func (w *Walk) visitParts(n *node, t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() == types.UnsafePointer {
			n.gain(opaque, "")
		}
	case *types.Chan, *types.Signature:
		n.gain(dynamic|live, "") // a function may have captured the context
	case *types.Pointer:
		w.link(n, u.Elem(), everything)
	case *types.Array:
		if u.Len() > 0 {
			w.link(n, u.Elem(), everything)
		}
	case *types.Slice, *types.Map:
		// A collection of any is decoded JSON, or metadata.
		if !isAny(element(t)) || IsTypeParam(element(t)) {
			w.link(n, element(t), everything)
		}
	case *types.Struct:
		w.visitFields(n, t, u)
	case *types.Interface:
		w.visitInterface(n, t, u)
	}
}

func (w *Walk) visitFields(n *node, t types.Type, structure *types.Struct) {
	hidden := throughUnexported
	if isClient(t) {
		hidden &^= drained // the connection that it reads is not this call's input
	}
	for field := range structure.Fields() {
		switch {
		case field.Name() == "_":
		case field.Exported() || field.Embedded():
			w.link(n, field.Type(), everything)
		default:
			w.link(n, field.Type(), hidden)
		}
	}
}

func (w *Walk) visitInterface(n *node, t types.Type, iface *types.Interface) {
	if IsTypeParam(t) && !Shares(t) || isUnion(iface) {
		return
	}
	n.gain(dynamic|opaque, "")
	for m := range iface.Methods() {
		if ReturnsError(m.Type()) && contextOf(m.Signature()) == None && !isAnswered(m) {
			n.gain(fallible, "")
		}
		for result := range m.Signature().Results().Variables() {
			w.link(n, result.Type(), throughResult)
		}
	}
}

// isUnion recognises an interface that only lists a message's alternatives.
func isUnion(iface *types.Interface) bool {
	return iface.NumMethods() > 0 && !slices.ContainsFunc(slices.Collect(iface.Methods()), func(m *types.Func) bool {
		return m.Exported() || m.Signature().Params().Len()+m.Signature().Results().Len() > 0
	})
}

// isMessage recognises a Protobuf message, whose methods are named after its fields.
func isMessage(t types.Type) bool {
	found, index, _ := types.LookupFieldOrMethod(t, true, nil, "ProtoMessage")
	_, isMethod := found.(*types.Func)
	return isMethod && len(index) == 1
}

// IsMessage reports whether a pointer to t is a message of today's Protobuf library.
func IsMessage(t types.Type) bool { return isMessage(t) && hasMethod(t, "ProtoReflect") }

// maxNesting is deeper than any type arguments that people write.
const maxNesting = 12

// ExpandsForEver stops a walk in a generic type that holds an ever larger instance of itself, which does not compile.
func ExpandsForEver(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && nestsDeeperThan(named, maxNesting)
}

func nestsDeeperThan(t types.Type, depth int) bool {
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	}
	return depth < 0 || slices.ContainsFunc(parts, func(part types.Type) bool { return nestsDeeperThan(part, depth-1) })
}
