package shape

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file decides which arguments the wrapper looks into. What it then reads
// of each is up to the runtime's package readable, which keeps the same rule:
// nothing that is unexported, and nothing beside a lock.

// HoldsLock reports whether copying a t would copy a lock.
func HoldsLock(t types.Type) bool {
	if path, _ := nameOf(t); path == "sync" || path == "sync/atomic" {
		return true
	}
	structure, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(structure.Fields()), func(field *types.Var) bool { return HoldsLock(field.Type()) })
}

// isLock reports whether t is a lock, or points at one.
func isLock(t types.Type) bool {
	path, _ := nameOf(gotype.Pointee(t))
	return path == "sync" || path == "sync/atomic" || hasMethod(t, "Lock") && hasMethod(t, "Unlock")
}

// isLocked reports whether t is a struct whose fields other goroutines may use under a lock among them.
func isLocked(t types.Type) bool {
	structure, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(structure.Fields()), func(field *types.Var) bool {
		return isLock(field.Type()) || isLocked(field.Type())
	})
}

// takesLock reports whether a parameter is a bare lock, which may be there for the others.
func (s *Shape) takesLock() bool {
	return slices.ContainsFunc(slices.Collect(s.Params().Variables()), func(param *types.Var) bool {
		path, _ := nameOf(gotype.Pointee(param.Type()))
		return path == "sync" && isLock(param.Type())
	})
}

// isData reports whether parameter i is something that the call sends, as opposed to a context, an option or a client.
func (s *Shape) isData(i int) bool {
	t := s.Params().At(i).Type()
	return !actsAsContext(t) && !s.IsOptions(i) && (!Shares(t) || consumedNoun(t) == "" && (!isClient(t) || IsWhollyReadable(t)))
}

// DataParams returns the parameters that may hold the name of a record.
func (s *Shape) DataParams() (params []int) {
	for i := range s.Params().Len() {
		if t := s.Params().At(i).Type(); s.isData(i) && consumedNoun(t) != CallbackNoun && (!s.takesLock() || !Shares(t) || isLock(t)) {
			params = append(params, i)
		}
	}
	return params
}

// isFilled reports whether an attempt could change its caller's parameter i, where the wrapper may look.
func (a *analysis) isFilled(i int) bool {
	t := a.Params().At(i).Type()
	switch {
	case !Shares(t), !a.isData(i), a.takesLock(), isComplete(gotype.Pointee(t)), isLocked(gotype.Pointee(t)), a.IsConnectRequest(i):
		return false
	case isMessage(t):
		// A generated gRPC client only encodes its request.
		return !a.Variadic() || !Is(element(a.Params().At(a.Params().Len()-1).Type()), GRPC, "CallOption")
	}
	return true
}

// IsWhollyReadable reports whether the wrapper can compare all of a t, whatever its value.
func IsWhollyReadable(t types.Type) bool { return isWhollyReadable(t, make(map[types.Type]bool)) }

func isWhollyReadable(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] || Is(t, "time", "Time") {
		return true
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return true
	case *types.Pointer, *types.Slice, *types.Array, *types.Map:
		return isWhollyReadable(u.(interface{ Elem() types.Type }).Elem(), seen)
	case *types.Struct:
		return !ExpandsForEver(t) && !slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool {
			return !field.Exported() || !isWhollyReadable(field.Type(), seen)
		})
	}
	return false
}
