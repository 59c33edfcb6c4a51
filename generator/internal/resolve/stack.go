package resolve

import (
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// layer is the directives that one place gives a method.
type layer map[directive.Name]*scan.Annotation

// defaultsOf returns what the directives above an interface say of all its methods.
func defaultsOf(annotations []*scan.Annotation) layer {
	defaults := make(layer)
	for _, a := range annotations {
		if a.Methods == nil && a.Name != "" && defaults[a.Name] == nil && annotation.PlaceOf(a.Name)&annotation.OnInterface != 0 {
			defaults[a.Name] = a
		}
	}
	return defaults
}

// linesFor returns what the method lines of a library or a profile say of one
// method. An exact name beats a pattern.
func linesFor(annotations []*scan.Annotation, method string) layer {
	lines := make(layer)
	for _, a := range annotations {
		if slices.Contains(a.Methods, method) || lines[a.Name] == nil && a.Reaches(method) {
			lines[a.Name] = a
		}
	}
	return lines
}

// stack is the layers that reach a method, the weakest first:
//
//  1. the defaults of each profile;
//  2. the method lines of each library, which know the method better than a profile does;
//  3. the interface's defaults;
//  4. the method lines of each profile;
//  5. the method's own directives, and those that method lines and embedded interfaces give it.
type stack []layer

// all returns the directives called name, the weakest first.
func (s stack) all(name directive.Name) (found []*scan.Annotation) {
	for _, l := range s {
		if a := l[name]; a != nil {
			found = append(found, a)
		}
	}
	return found
}

// top returns the strongest directive called name, or nil.
func (s stack) top(name directive.Name) *scan.Annotation {
	if i := s.height(name); i >= 0 {
		return s[i][name]
	}
	return nil
}

func (s stack) height(name directive.Name) int {
	for i, l := range slices.Backward(s) {
		if l[name] != nil {
			return i
		}
	}
	return -1
}

// sinceOff returns the directives after the last one that is off.
func sinceOff(annotations []*scan.Annotation) []*scan.Annotation {
	for i, a := range slices.Backward(annotations) {
		if a.Off {
			return annotations[i+1:]
		}
	}
	return annotations
}

// repeats reports which of retry and hedge apply. An automatic hedge works beside a retry. One with a
// delay does not: each replaces the other from a stronger layer, and in one layer the retry only sets
// the budget that the hedge spends.
func (s stack) repeats() (retried, hedged bool) {
	retried, hedged = isOn(s.top(directive.Retry)), isOn(s.top(directive.Hedge))
	if retried && hasDelay(s.top(directive.Hedge)) {
		hedged = s.height(directive.Hedge) >= s.height(directive.Retry)
		retried = !hedged
	}
	return retried, hedged
}

// hasDelay reports whether a is a hedge that gives its D. It may be nil.
func hasDelay(a *scan.Annotation) bool { return isOn(a) && a.Value != nil }

// ofMethod returns the directives after the last default, which are said of the method itself.
func ofMethod(annotations []*scan.Annotation) (own []*scan.Annotation) {
	for _, a := range annotations {
		own = append(own, a)
		if !a.OfMethod() {
			own = nil
		}
	}
	return own
}
