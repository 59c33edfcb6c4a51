package resolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// enforcer holds a method to its enforced profiles.
type enforcer struct{ *methodResolver }

// checkEnforced asks for a reason wherever the method has less than an enforced profile gives it.
func (m enforcer) checkEnforced() {
	for _, p := range m.c.profiles {
		if !p.Profile().Has("enforce") {
			continue
		}
		var defaults, lines stack
		for _, part := range append(p.basesAmong(m.c.profiles), p) {
			defaults, lines = append(defaults, defaultsOf(part.Annotations)), append(lines, linesFor(part.Annotations, m.Name))
		}
		for _, w := range weakenings(append(defaults, lines...), m.applied()) {
			if w.by.Remark != "" {
				m.Exceptions = append(m.Exceptions, model.Exception{Annotation: w.by, Profile: p.name})
				continue
			}
			m.errorf(w.by, "give the reason at the end of the line, after //", "this %s, and the profile %s (%s) enforces a reason for that", w.how, p.name, m.c.place(p.Pos))
		}
	}
}

// applied returns the directives that decide what the method gets: only its skip, if it is forwarded.
func (m enforcer) applied() stack {
	if m.Guarded() {
		guarding := slices.Clone(m.stack)
		for i, l := range guarding {
			guarding[i] = maps.Clone(l)
			delete(guarding[i], annotation.Skip)
		}
		return guarding
	}
	if skips := m.Sources[annotation.Skip]; skips != nil {
		return stack{{annotation.Skip: skips[0]}}
	}
	return nil
}

// weakening is a directive that gives a method less than a profile does.
type weakening struct {
	by  *scan.Annotation
	how string
}

// weakenings compares the directives that apply to a method with what a profile alone gives it.
func weakenings(enforced, applied stack) (found []weakening) {
	add := func(a *scan.Annotation, format string, args ...any) {
		// A library's lines know the method better than a profile does.
		if !a.Broken && library.Describing(a) == nil && !slices.Contains(enforced.all(a.Name), a) {
			found = append(found, weakening{a, fmt.Sprintf(format, args...)})
		}
	}
	if enforced.top(annotation.Skip) != nil {
		return nil
	}
	for _, spec := range annotation.Table {
		sources := applied.all(spec.Name)
		if sources == nil {
			continue
		}
		var theirs, ours annotation.Directive
		for _, a := range enforced.all(spec.Name) {
			theirs = a.Over(theirs)
		}
		for _, a := range sources {
			ours = a.Over(ours)
		}
		last := sources[len(sources)-1]
		switch {
		case spec.Name == annotation.Skip:
			add(last, "skips a method")
		case theirs.Name == "" || theirs.Off:
		case ours.Off:
			add(last, "turns %s off", spec.Name)
		case spec.Name == directive.Retry && ours.Keys["attempts"].Count == 1 && theirs.Keys["attempts"].Count != 1:
			add(lastGiving(sources, "attempts"), "turns retry off")
		case spec.Name == directive.Breaker && ours.Observes() && !theirs.Observes():
			add(last, "keeps the breaker from refusing")
		case spec.Name == directive.Timeout && ours.Observes() && !theirs.Observes():
			add(lastGiving(sources, "mode"), "keeps the timeout from cutting")
		case spec.Name == directive.Timeout:
			for _, a := range slices.Backward(sources) {
				if a.Value != nil {
					if theirs.Value != nil && a.Value.Duration > theirs.Value.Duration {
						add(a, "lengthens the timeout from %s", theirs.Value.Text)
					}
					break
				}
			}
			if theirs.Has("total") && ours.Keys["total"].Duration > theirs.Keys["total"].Duration {
				add(last, "lengthens the timeout from total=%s", theirs.Keys["total"].Text)
			}
		}
	}
	return found
}
