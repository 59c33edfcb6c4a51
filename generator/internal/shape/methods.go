package shape

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// liveness is how strongly a type's own methods say that it is still at work.
type liveness uint8

const (
	never   liveness = iota
	perhaps          // if it can hold a context: plain data has methods called Cancel and Decode too
	surely
)

func livenessOf(t types.Type) (strongest liveness) {
	record := isRecord(t)
	for _, m := range exportedMethods(t) {
		name, sig := m.Name(), m.Signature()
		switch {
		case means(name, holdsOn) && isEnding(sig), (name == "Read" || name == "Write") && hasIOMethod(t, name):
			return surely
		case advances(m), name == "Scan" && scansRow(sig), name == "GetStream", isCleanUp(name) && isEnding(sig) && !record, returnsFeed(sig):
			if !record {
				return surely
			}
			strongest = perhaps
		case name == "Scan" && (hasMethod(t, "Value") || sig.Params().Len() == 2): // a column's value, or a fmt.Scanner
		case working.MatchString(name) && (ReturnsError(sig) || sig.Results().Len() == 0 || name == "Next"):
			strongest = perhaps
		}
	}
	return strongest
}

// exportedMethods returns those of t and *t, promoted ones too. The methods of
// an embedded lock say nothing about its holder.
func exportedMethods(t types.Type) (methods []*types.Func) {
	if !types.IsInterface(t) && !isPointer(t) {
		t = types.NewPointer(t)
	}
	for selection := range types.NewMethodSet(t).Methods() {
		if m := selection.Obj().(*types.Func); m.Exported() && (types.IsInterface(t) || declaredIn(m) != "sync") {
			methods = append(methods, m)
		}
	}
	return methods
}

// isRecord reports whether all of a t's state is in plain view.
func isRecord(t types.Type) bool {
	switch u := gotype.Pointee(t).Underlying().(type) {
	case *types.Struct:
		return u.NumFields() > 0 && !slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return !field.Exported() })
	case *types.Interface:
		return false
	}
	return true
}

// isEnding reports whether a method takes at most a context, and says no more than how it went.
func isEnding(sig *types.Signature) bool {
	results := sig.Results()
	return takesOnlyContext(sig) && (results.Len() == 0 || results.Len() == 1 && (ReturnsError(sig) || returnsBool(sig)))
}

func takesOnlyContext(sig *types.Signature) bool {
	return sig.Params().Len() == 0 || sig.Params().Len() == 1 && contextOf(sig) == 0
}

// advances tells rows.Next from a Next that computes a successor, as that of netip.Addr does.
func advances(m *types.Func) bool {
	sig := m.Signature()
	if m.Name() == "Scan" {
		return sig.Params().Len() == 0 && returnsBool(sig)
	}
	return means(m.Name(), advancing) && (ReturnsError(sig) || returnsBool(sig) || sig.Results().Len() == 0)
}

// scansRow tells the Scan of a row from that of a column's value, which takes one argument.
func scansRow(sig *types.Signature) bool { return sig.Variadic() && ReturnsError(sig) }

// returnsFeed reports whether a method hands out a context, a channel or an iterator.
func returnsFeed(sig *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(sig.Results().Variables()), func(result *types.Var) bool {
		return IsContext(result.Type()) || isChannel(result.Type()) || yields(result.Type()) != nil
	})
}

func returnsBool(sig *types.Signature) bool {
	n := sig.Results().Len()
	return n > 0 && types.Identical(sig.Results().At(n-1).Type(), types.Typ[types.Bool])
}

// contextOf returns the index of the first context among the parameters, or [None].
func contextOf(sig *types.Signature) int {
	return slices.IndexFunc(slices.Collect(sig.Params().Variables()), func(param *types.Var) bool { return IsContext(param.Type()) })
}

// isClient reports whether a t makes calls of its own, or holds a connection.
func isClient(t types.Type) bool { return hasEnding(t, holdsOn) || makesCalls(t) }

func makesCalls(t types.Type) bool {
	return slices.ContainsFunc(exportedMethods(t), func(m *types.Func) bool { return contextOf(m.Signature()) != None })
}

// worksInBackground reports whether another goroutine may still be setting a t's error.
func worksInBackground(t types.Type) bool {
	return hasMethod(t, "Wait") || slices.ContainsFunc(exportedMethods(t), func(m *types.Func) bool {
		return m.Signature().Results().Len() > 0 && isChannel(m.Signature().Results().At(0).Type())
	})
}

// errorOf returns a t's method Err() error, or nil.
func errorOf(t types.Type) *types.Func { return errorMethod(t, "Err") }

// otherErrMethod returns the name under which a finished result has its Err, or "".
// An interface needs none: its stand-in sees every error that its methods return.
func otherErrMethod(t types.Type) string {
	for _, name := range named(tellsOutcome) {
		if errorMethod(t, name) != nil && !types.IsInterface(t) && !worksInBackground(t) && !isClient(t) && livenessOf(t) != surely {
			return name
		}
	}
	return ""
}

// errorMethod returns a t's method of this name, if that takes nothing and returns only an error.
func errorMethod(t types.Type, name string) *types.Func {
	if m := gotype.Method(t, nil, name); m != nil && m.Signature().Params().Len() == 0 && m.Signature().Results().Len() == 1 && ReturnsError(m.Type()) {
		return m
	}
	return nil
}

// takesError reports whether a t has Err and SetErr. Such a value is a command
// that has been run, and keeps its context only as a record.
func takesError(t types.Type) bool {
	set := method(t, "SetErr")
	return set != nil && errorOf(t) != nil && set.Params().Len() == 1 && set.Results().Len() == 0 && IsError(set.Params().At(0).Type())
}

// isAnswered reports whether m belongs to a result that is known not to be lazy.
func isAnswered(m *types.Func) bool {
	return library.IsEager(declaredIn(m)) || isAnswering(declaredIn(m))
}

func declaredIn(obj types.Object) string {
	if obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}
