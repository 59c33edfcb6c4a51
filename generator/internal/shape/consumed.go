package shape

import (
	"go/token"
	"go/types"
)

// ConsumedKind says what an attempt does to an argument, and what can be done about it.
type ConsumedKind uint8

// The kinds.
const (
	Reader   ConsumedKind = iota // an interface that a rewindable view can stand in for
	Writer                       // an interface that a watched writer can stand in for
	Callback                     // a function parameter, which can be watched
	Feed                         // a channel or an iterator parameter
	Fixed                        // one of those that nothing can stand in for, such as an *os.File
	Many                         // a slice or map of those
	Anything                     // a parameter of type any, which may hold a reader or a writer
)

// Consumed is an argument, or a part of one, that an attempt may use up.
type Consumed struct {
	Path
	Kind ConsumedKind
	Noun string // for messages: "reader"
}

// consumedNoun names what an attempt would use up in a t, or returns "".
func consumedNoun(t types.Type) string {
	switch _, isFunc := t.Underlying().(*types.Signature); {
	case isChannel(t):
		return "channel"
	case yields(t) != nil:
		return "iterator"
	case isFunc:
		return "callback"
	case hasIOMethod(t, "Read"):
		return "reader"
	case hasIOMethod(t, "Write"):
		return "writer"
	case method(t, "Send") != nil && hasMethod(t, "SendMsg"), hasMethod(t, "RecvMsg"), isConnectStream(t):
		return "stream"
	}
	return ""
}

// consumedDepth reaches a reader in a request's part's file.
const consumedDepth = 3

func (s *Shape) findConsumed(p Path, pkg *types.Package) {
	t, isParam := p.Type, len(p.Steps) == 0
	noun := consumedNoun(t)
	add := func(kind ConsumedKind) { s.Consumed = append(s.Consumed, Consumed{p, kind, noun}) }
	switch {
	case noun == "reader" && onlyIOMethods(t, "Read", "ReadAt", "Seek", "Close"):
		add(Reader)
	case noun == "writer" && isParam && onlyIOMethods(t, "Write", "Close"):
		add(Writer)
	case noun == "callback" && isParam:
		add(Callback)
	case (noun == "channel" || noun == "iterator" || noun == "stream") && isParam:
		add(Feed)
	case noun != "":
		add(Fixed)
	case element(t) != nil:
		if noun = holdsStream(element(t), consumedDepth-len(p.Steps)); noun != "" {
			add(Many)
		}
	case isParam && isAny(t):
		add(Anything)
	case IsPointerTo(t, "net/http", "Request"):
		noun = "request"
		add(Fixed)
	case len(p.Steps) < consumedDepth && !Is(t, "context", "Context"):
		for _, field := range p.fields(pkg) {
			// An unexported function or writer is the type's own business, but a half-read body never is.
			if token.IsExported(field.Steps[len(field.Steps)-1].Field) || consumedNoun(field.Type) == "reader" {
				s.findConsumed(field, pkg)
			}
		}
	}
}

// holdsStream looks for a reader, writer or channel in the elements of a slice
// or map. Functions there are options, which are forwarded as they are.
func holdsStream(t types.Type, depth int) string {
	if noun := consumedNoun(t); noun != "" && noun != "callback" {
		return noun
	}
	if depth == 0 {
		return ""
	}
	if element(t) != nil {
		return holdsStream(element(t), depth-1)
	}
	for _, field := range (Path{Type: t}).fields(nil) {
		if noun := holdsStream(field.Type, depth-1); noun != "" {
			return noun
		}
	}
	return ""
}

func isAny(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.Empty()
}
