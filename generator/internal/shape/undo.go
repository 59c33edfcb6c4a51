package shape

import (
	"go/types"
	"slices"
)

// Undo is a result, or a part of one, that can be taken back if nobody gets it.
type Undo struct {
	Path
	Method *types.Func // nil for a context.CancelFunc, which is called itself
}

// findUndos notes what it would take to discard the value at p: what can be
// undone, what its context's end may have emptied, and what nobody knows the meaning of.
func (a *analysis) findUndos(p Path) {
	t := p.Type
	_, isFunc := t.Underlying().(*types.Signature)
	switch undo := undoOf(t); {
	case !a.isLive(t), actsAsContext(t):
	case IsPointerTo(t, "net/http", "Response"), isGRPCStream(t): // their adapters know them
	case Is(t, "context", "CancelFunc"):
		a.Undos = append(a.Undos, Undo{Path: p})
	case undo != nil:
		if ownsIt(p, undo) {
			a.Undos = append(a.Undos, Undo{p, undo})
		}
	case mayBeEmptied(p):
		a.Partial = true
	case isFunc:
		if a.UnknownFunc == nil {
			a.UnknownFunc = &p
		}
	case len(p.Steps) > fieldDepth:
	case element(t) != nil:
		a.findUndos(Path{p.Root, append(slices.Clip(p.Steps), Step{Each: true}), element(t)})
	default:
		for _, field := range p.fields(nil) {
			a.findUndos(field)
		}
	}
}

// ownsIt reports whether the value at p is the result's own to end. A message
// may have the subscription or the client that it came from in a field.
func ownsIt(p Path, undo *types.Func) bool {
	inField := slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Field != "" })
	switch name := undo.Name(); {
	case !inField, name == "Rollback", name == "Release":
		return true
	case name == "Close":
		return isFeed(p.Type) || !makesCalls(p.Type)
	default:
		return name == "Stop" && !makesCalls(p.Type)
	}
}

// mayBeEmptied reports whether the value at p delivers its content later, and
// would just end if its context had. One item of a batch is not the result's content.
func mayBeEmptied(p Path) bool {
	t := p.Type
	if slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Each }) {
		return false
	}
	if channel, ok := t.Underlying().(*types.Chan); ok {
		// In a field, one that can be sent to is as likely to be for a reply.
		return deliversItems(channel) && (p.Steps == nil || channel.Dir() == types.RecvOnly)
	}
	return yields(t) != nil || p.Steps == nil && !isRecord(t) && slices.ContainsFunc(exportedMethods(t), func(m *types.Func) bool {
		if results := m.Signature().Results(); results.Len() > 0 && isChannel(results.At(0).Type()) {
			return deliversItems(results.At(0).Type().Underlying().(*types.Chan))
		}
		return advances(m) && returnsBool(m.Signature())
	})
}

// deliversItems tells a feed from a channel that only signals, by being closed.
func deliversItems(channel *types.Chan) bool {
	return channel.Dir() != types.SendOnly && !types.Identical(channel.Elem().Underlying(), types.NewStruct(nil, nil))
}
