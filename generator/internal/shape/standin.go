package shape

import (
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/spell"
)

// Role is what a method of an interface result tells the wrapper.
type Role uint8

// The roles.
const (
	Passes   Role = iota // nothing
	Reports              // Err
	Advances             // a Next whose false means that Err has the outcome
	Exhausts             // the same, and the result is at its end
	Receives             // its first error, or the lack of one, is the outcome
	Finishes             // the same, and the result is at its end: the Scan of a single row
	Ends                 // Close, and its like
	Stops                // an end that may come from another goroutine, so Err is not asked
)

// StandIn describes an interface result that generated code can implement.
type StandIn struct {
	Type    types.Type
	Methods []StandInMethod
	// CarriesError says that a failure can be handed out as a value of this type.
	CarriesError bool

	isConnection bool
}

// StandInMethod is one method of a [StandIn].
type StandInMethod struct {
	*types.Func
	Role Role
	// Inner has an entry for each result that carries its error itself.
	Inner map[int]*StandIn
}

// Has reports whether a method has one of the roles.
func (s *StandIn) Has(roles ...Role) bool {
	return slices.ContainsFunc(s.Methods, func(m StandInMethod) bool { return slices.Contains(roles, m.Role) })
}

// SeesOutcome reports whether the call's outcome waits for the result's.
func (s *StandIn) SeesOutcome() bool { return s.Has(Reports, Receives, Finishes) }

// SeesEnd reports whether the result's end can be seen.
func (s *StandIn) SeesEnd() bool { return s.Has(Exhausts, Finishes, Ends, Stops) }

// CanBeEmpty reports whether a failed value with a nil error reads as one without rows.
func (s *StandIn) CanBeEmpty() bool { return s.Has(Advances, Exhausts) }

func (s *StandIn) watches() bool { return s.SeesOutcome() || s.SeesEnd() }

// standIn returns nil if t is no interface that this package can implement, or
// if the implementation may want its own value back.
func (a *analysis) standIn(t types.Type) *StandIn {
	if known, ok := a.standIns[t]; ok {
		return known
	}
	if methodNames(t) == nil || actsAsContext(t) || takesBack(t, t) || a.client != nil && takesBack(a.client, t) {
		return nil
	}
	methods := slices.Collect(t.Underlying().(*types.Interface).Methods())
	speller := spell.Speller{Package: a.pkg}
	for _, m := range methods {
		speller.Signature(m.Signature())
		if speller.Err != nil || !m.Exported() && m.Pkg() != a.pkg {
			return nil
		}
	}
	s := &StandIn{Type: t, CarriesError: errorOf(t) != nil || isRow(t) || a.Error == Inside && t == a.Values[0]}
	s.isConnection = isConnection(t) && (a.Error != Inside || a.AsksErr)
	a.standIns[t] = s
	for _, m := range methods {
		described := StandInMethod{Func: m, Role: s.roleOf(m), Inner: make(map[int]*StandIn)}
		for i := range m.Signature().Results().Len() {
			if result := m.Signature().Results().At(i).Type(); s.CarriesError && (errorOf(result) != nil || isRow(result)) {
				described.Inner[i] = a.standIn(result)
			}
		}
		s.Methods = append(s.Methods, described)
	}
	return s
}

// takesBack reports whether a method of owner has a parameter of type t.
func takesBack(owner, t types.Type) bool {
	return slices.ContainsFunc(exportedMethods(owner), func(m *types.Func) bool {
		return slices.ContainsFunc(slices.Collect(m.Signature().Params().Variables()), func(param *types.Var) bool {
			return types.Identical(param.Type(), t) || element(param.Type()) != nil && types.Identical(element(param.Type()), t)
		})
	})
}

func (s *StandIn) roleOf(m *types.Func) Role {
	t, name, sig := s.Type, m.Name(), m.Signature()
	hasErr := errorOf(t) != nil && !s.isConnection
	switch {
	case name == "Err" && hasErr:
		return Reports
	case isEnding(sig) && means(name, endOf(t)):
		if hasErr && name != "Close" {
			return Stops
		}
		return Ends
	case advances(m) && returnsBool(sig) && hasErr:
		if sig.Params().Len() > 0 || hasRole(t, repositioning) {
			return Advances
		}
		return Exhausts
	case !ReturnsError(sig), s.isConnection:
	case name == "Scan" && isRow(t) && endOf(t) == 0:
		return Finishes
	case means(name, receiving), s.CarriesError && !hasErr:
		return Receives
	}
	return Passes
}

// endOf returns the meaning of the methods that end a t for good, or zero.
func endOf(t types.Type) meaning {
	for _, end := range []meaning{closes, commits, stops} {
		if hasEnding(t, end) {
			return end
		}
	}
	return 0
}

// isConnection reports whether calls are made through a t. What it receives then
// answers those, and is not the outcome of the call that returned it.
func isConnection(t types.Type) bool {
	return types.IsInterface(t) && hasRole(t, sending) && !hasRole(t, finishing)
}

// isRow reports whether a t is one answer, whose error shows when it is scanned.
func isRow(t types.Type) bool {
	scan := method(t, "Scan")
	return scan != nil && ReturnsError(scan) && (scan.Variadic() || types.IsInterface(t)) && !isFeed(t)
}

// isFeed reports whether a t gives its content bit by bit, for as long as its reader likes.
func isFeed(t types.Type) bool {
	return hasIOMethod(t, "Read") || hasIOMethod(t, "Write") ||
		slices.ContainsFunc(exportedMethods(t), func(m *types.Func) bool { return advances(m) || returnsFeed(m.Signature()) })
}

// carriesError reports whether the only result of a method shows its failure:
// through Err or Scan, or as an interface through Close or all of its methods.
func carriesError(t types.Type) bool {
	if actsAsContext(t) || IsTypeParam(t) {
		return false
	}
	if errorOf(t) != nil || isRow(t) {
		return true
	}
	showing := 0
	methods := exportedMethods(t)
	for _, m := range methods {
		if contextOf(m.Signature()) != None && !isCleanUp(m.Name()) || isAnswered(m) {
			return false // it is a client, or an answer
		}
		if ReturnsError(m.Type()) {
			showing++
		}
	}
	return types.IsInterface(t) && showing > 0 && (showing == len(methods) || showing > 1 && hasIOMethod(t, "Close"))
}

func actsAsContext(t types.Type) bool {
	return hasMethod(t, "Deadline") && hasMethod(t, "Done") && hasMethod(t, "Value")
}
