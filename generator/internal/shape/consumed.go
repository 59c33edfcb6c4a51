package shape

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// ConsumedKind says what an attempt does to an argument, and what can be done about it.
type ConsumedKind uint8

// The kinds.
const (
	Reader   ConsumedKind = iota // an interface that a rewindable view can stand in for
	Writer                       // an interface that a watched writer can stand in for
	Callback                     // a function parameter, which can be watched
	Replayed                     // a callback that replay= lets run again
	Feed                         // a channel, iterator, stream or source parameter
	Fixed                        // one of those that nothing can stand in for, such as an *os.File
	Many                         // a slice or map of those
	Anything                     // a parameter that may hold one of those, where only its value shows
	Visitor                      // a parameter whose methods the implementation may call to hand something over
	Locked                       // it keeps one of those beside a lock, where the wrapper must not look
	Filled                       // it shares memory with the caller, which an attempt may write to
)

// Consumed is an argument, or a part of one, that an attempt may use up.
type Consumed struct {
	Path
	Kind ConsumedKind
	Noun Noun
}

// Noun says what a consumed argument is, in the word that messages use for it. The empty one is for plain data.
type Noun string

// The nouns.
const (
	ReaderNoun   Noun = "reader"
	WriterNoun   Noun = "writer"
	CallbackNoun Noun = "callback"
	ChannelNoun  Noun = "channel"
	IteratorNoun Noun = "iterator"
	StreamNoun   Noun = "stream"
	SourceNoun   Noun = "source"   // it has a method that advances it
	CommandNoun  Noun = "command"  // its library recycles it
	RequestNoun  Noun = "request"  // an *http.Request other than the call's own
	VisitorNoun  Noun = "visitor"  // the implementation may hand something over by calling it
	ArgumentNoun Noun = "argument" // only its value shows what is in it
)

// consumedNoun names what an attempt would use up in a t, or returns "".
func consumedNoun(t types.Type) Noun {
	switch _, isFunc := t.Underlying().(*types.Signature); {
	case library.IsConsumed(nameOf(gotype.Pointee(t))):
		return CommandNoun
	case isChannel(t):
		return ChannelNoun
	case yields(t) != nil:
		return IteratorNoun
	case isFunc:
		return CallbackNoun
	case hasIOMethod(t, "Read"):
		return ReaderNoun
	case hasIOMethod(t, "Write"):
		return WriterNoun
	case hasMethod(t, "Send") && hasMethod(t, "SendMsg"), hasMethod(t, "RecvMsg"), isConnectStream(t):
		return StreamNoun
	case slices.ContainsFunc(exportedMethods(t), advances):
		return SourceNoun
	}
	return ""
}

func isOnlyReader(t types.Type) bool { return onlyIOMethods(t, "Read", "ReadAt", "Seek", "Close") }

const (
	// consumedDepth reaches a reader in a request's part's file.
	consumedDepth = 3
	// maxConsumed is how many parts of one argument are looked after one by one.
	maxConsumed = 32
)

// findConsumed lists what an attempt may use up in parameter i.
func (a *analysis) findConsumed(i int) {
	param := Path{Root: i, Type: a.Params().At(i).Type()}
	search := partSearch{analysis: a, barren: make(map[depthOf]bool)}
	search.find(param)
	switch {
	case search.hidden || len(search.found) > maxConsumed:
		search.found = []Consumed{{param, Anything, ArgumentNoun}}
	case a.isFilled(i) && !slices.ContainsFunc(search.found, func(c Consumed) bool { return c.Steps == nil }):
		search.found = append(search.found, Consumed{param, Filled, ArgumentNoun})
	}
	if len(search.found) == 1 && search.found[0].Kind == Anything && (a.takesLock() || isLocked(gotype.Pointee(param.Type))) {
		search.found[0].Kind = Locked
	}
	a.Consumed = append(a.Consumed, search.found...)
}

// partSearch follows the fields of one parameter.
type partSearch struct {
	*analysis
	found  []Consumed
	hidden bool
	barren map[depthOf]bool // searched before, in vain
}

type depthOf struct {
	t          types.Type
	depth      int
	viaPointer bool
}

func (s *partSearch) find(p Path) {
	key, before := depthOf{t: p.Type, depth: len(p.Steps)}, len(s.found)
	if pointer, ok := p.Type.(*types.Pointer); ok {
		key.t, key.viaPointer = pointer.Elem(), true // each mention of *T is a type of its own
	}
	if !s.barren[key] && before <= maxConsumed {
		s.classify(p)
		s.barren[key] = len(s.found) == before
	}
}

func (s *partSearch) classify(p Path) {
	t, isParam := p.Type, len(p.Steps) == 0
	noun := consumedNoun(t)
	add := func(kind ConsumedKind) { s.found = append(s.found, Consumed{p, kind, noun}) }
	switch {
	case noun == ReaderNoun && isOnlyReader(t):
		add(Reader)
	case noun == WriterNoun && isParam && onlyIOMethods(t, "Write", "Close"):
		add(Writer)
	case noun == CallbackNoun && isParam:
		add(Callback)
	case isParam && slices.Contains([]Noun{ChannelNoun, IteratorNoun, StreamNoun, SourceNoun}, noun):
		add(Feed)
	case noun != "":
		add(Fixed)
	case element(t) != nil:
		if s.has(t, usedUp|drained) {
			noun = cmp.Or(s.visit(t).noun, ReaderNoun)
			add(Many)
		} else if item := element(t); isParam && types.IsInterface(item) && isVisitor(item) && !isOption(item) {
			noun = VisitorNoun
			add(Many)
		}
	case isParam && isAny(t):
		add(Anything)
	case IsPointerTo(t, "net/http", "Request"):
		noun = RequestNoun
		add(Fixed)
	case isParam && isVisitor(t):
		noun = VisitorNoun
		add(Visitor)
	case types.IsInterface(t) && isVisitor(t):
		noun = VisitorNoun
		add(Fixed)
	case len(p.Steps) == consumedDepth:
		s.hidden = s.hidden || s.has(t, drained)
	default:
		s.findInFields(p)
	}
}

func (s *partSearch) findInFields(p Path) {
	structure, ok := gotype.Pointee(p.Type).Underlying().(*types.Struct)
	if !ok || isComplete(gotype.Pointee(p.Type)) {
		return
	}
	before, reached := len(s.found), make(map[string]bool)
	for _, field := range p.fields(s.pkg) {
		// An unexported function or writer is the type's own business, but a half-read body never is.
		name := field.Steps[len(field.Steps)-1].Field
		if token.IsExported(name) || consumedNoun(field.Type) == ReaderNoun {
			reached[name] = true
			s.find(field)
		}
	}
	if len(s.found) > before && isLocked(structure) {
		s.found = append(s.found[:before], Consumed{p, Locked, s.found[before].Noun})
	}
	for field := range structure.Fields() {
		promoted := field.Embedded() && !isPointer(field.Type()) && isRecord(field.Type())
		if !reached[field.Name()] && !promoted && s.has(field.Type(), drained) && !isClient(p.Type) {
			s.hidden = true
		}
	}
}

// isVisitor reports whether the implementation could hand something over by
// calling a t. Any method of an interface that takes something could be for that,
// whatever it is called. Plain data with such a method is watched for changes instead.
func isVisitor(t types.Type) bool {
	isInterface := types.IsInterface(t)
	if actsAsContext(t) || takesError(t) || hasMethod(t, "ProtoMessage") || !isInterface && (isClient(t) || !HoldsLock(gotype.Pointee(t))) {
		return false
	}
	return slices.ContainsFunc(exportedMethods(t), func(m *types.Func) bool {
		sig := m.Signature()
		answers := sig.Results().Len() > 0
		if isInterface && !IsTypeParam(t) {
			return !takesOnlyContext(sig) || !answers
		}
		return !looksPure(m.Name()) && (!answers || !takesOnlyContext(sig) && sig.Results().Len() == 1 && (ReturnsError(sig) || returnsBool(sig)))
	})
}

// contextField returns the way to a context in parameter i, through
// embedded structs alone, or nil.
func (a *analysis) contextField(i int) *Path {
	level := []Path{{Root: i, Type: a.Params().At(i).Type()}}
	if actsAsContext(level[0].Type) || isClient(level[0].Type) || isLocked(gotype.Pointee(level[0].Type)) {
		return nil
	}
	for ; len(level) > 0; level = level[1:] {
		for _, field := range level[0].fields(a.pkg) {
			if IsContext(field.Type) {
				return &field
			}
			if _, name := nameOf(field.Type); name == field.Steps[len(field.Steps)-1].Field && !isPointer(field.Type) {
				level = append(level, field)
			}
		}
	}
	return nil
}

// hasContextAccessors reports whether t points at options that keep their context behind Context and WithContext.
func hasContextAccessors(t types.Type) bool {
	get, with := method(t, "Context"), method(t, "WithContext")
	if !isPointer(t) || get == nil || with == nil || isLocked(gotype.Pointee(t)) || hasEnding(t, holdsOn) {
		return false
	}
	return get.Params().Len() == 0 && get.Results().Len() == 1 && IsContext(get.Results().At(0).Type()) &&
		with.Params().Len() == 1 && contextOf(with) == 0 && with.Results().Len() == 1 && types.Identical(with.Results().At(0).Type(), t)
}

func isAny(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.Empty()
}

// WhatIsUsedUp returns "a reader", "a channel" and so on for a t that is no value to keep, or "".
func WhatIsUsedUp(t types.Type) string {
	switch noun := consumedNoun(t); {
	case actsAsContext(t):
		return "a context"
	case noun == "" || noun == SourceNoun && isRecord(t):
		return ""
	case noun == IteratorNoun:
		return "an iterator"
	default:
		return "a " + string(noun)
	}
}

// IsForOutput reports whether t is a pointer to a slice, a map or a pointer, which is there to be filled in.
func IsForOutput(t types.Type) bool {
	_, isArray := gotype.Pointee(t).Underlying().(*types.Array)
	return isPointer(t) && (element(gotype.Pointee(t)) != nil && !isArray || isPointer(gotype.Pointee(t))) && !IsNamed(gotype.Pointee(t))
}

// IsOptions reports whether parameter i is a variadic list of functions, or of interfaces that hold no data to use up.
func (s *Shape) IsOptions(i int) bool {
	if !s.IsVariadic(i) {
		return false
	}
	option := element(s.Params().At(i).Type())
	return consumedNoun(option) == CallbackNoun || methodNames(option) != nil && consumedNoun(option) == ""
}
