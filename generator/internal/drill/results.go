package drill

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// This file has the statements of a layer's method that depend on where its error is.

// whyNotDrilled returns the reason that a layer cannot fail a guarded method, or "".
func whyNotDrilled(m *model.Method) string {
	if s := m.Shape; s.Error == shape.Inside && s.Failed[0] == nil && !s.IsOneRow() && endContext(s) == "" {
		return "only its library can build a failed result, and its context is not a parameter or a plain field of one"
	}
	return ""
}

// endContext returns the statement that gives a call a context which has ended with resilgenErr, or "" if there is none.
func endContext(s *shape.Shape) string {
	const ended = " = resilgenProbe.Ended(resilgenErr)"
	if s.Context != shape.None {
		return argName(s.Context) + ended
	}
	field := s.ContextField
	if field == nil || field.Steps == nil || slices.ContainsFunc(field.Steps[1:], func(step shape.Step) bool { return step.ViaPointer }) {
		return ""
	}
	holder := argName(field.Root)
	if field.Steps[0].ViaPointer {
		return fmt.Sprintf("%s = resilgenProbe.Copy(%[1]s)\n%s", holder, field.Text(holder)+ended)
	}
	return field.Text(holder) + ended
}

// failing returns the statements that return resilgenErr, in the way that the wrapper returns an error.
// StandIns are the values that it puts in place of missing results, by their indexes.
func failing(speller *spell.Speller, m *model.Method, call string, standIns map[int]string) string {
	switch form := m.Shape; {
	case form.Error == shape.Returned:
		var values []string
		for i, t := range form.Values {
			values = append(values, cmp.Or(standIns[i], speller.Zero(t)))
		}
		return "return " + strings.Join(append(values, "resilgenErr"), ", ")
	case form.Error == shape.Carried:
		return fmt.Sprintf("resilgenFailed := new(%s)\nresilgenFailed.SetErr(resilgenErr)\nreturn resilgenFailed", speller.Type(form.Values[0].Underlying().(*types.Pointer).Elem()))
	case form.Error == shape.Yielded:
		return fmt.Sprintf("return resilgenProbe.FailedSeq[%s](resilgenErr)", speller.Type(form.Element()))
	case form.IsOneRow():
		return "return resilgenProbe.Row(func(...any) error { return resilgenErr })"
	case standIns[0] != "":
		return "return " + standIns[0]
	case form.AsksErr:
		return fmt.Sprintf("%s\nresilgenFailed := %s\nresilgenAttempt.Shows(%s)\nreturn resilgenFailed", endContext(form), call, errorIn(speller, m, "resilgenFailed"))
	}
	return endContext(m.Shape) + "\nreturn " + call
}

// ending returns the statements that end an attempt which has got values from the implementation. Fail is run if its reply is lost.
func ending(speller *spell.Speller, m *model.Method, values []string, fail string) string {
	last := len(values) - 1
	// A result that has yet to do its work does it when the probe closes it.
	outcome := []string{"nil", values[0]}
	switch form := m.Shape; {
	case form.Error == shape.Returned:
		outcome = append([]string{values[last]}, values[:last]...)
	case form.Error == shape.Yielded:
		return fmt.Sprintf("return resilgenProbe.EndInSeq[%s](resilgenAttempt, %s)", speller.Type(form.Element()), values[0])
	case form.IsOneRow():
		return fmt.Sprintf("return resilgenAttempt.EndInScan(%s)", values[0])
	case form.Error == shape.Carried, form.AsksErr:
		outcome[0] = errorIn(speller, m, values[0])
	}
	return fmt.Sprintf("if resilgenErr := resilgenAttempt.End(%s); resilgenErr != nil {\n%s\n}\nreturn %s", strings.Join(outcome, ", "), fail, strings.Join(values, ", "))
}

func errorIn(speller *spell.Speller, m *model.Method, result string) string {
	// It is no method expression, since the method may need the result's address.
	return fmt.Sprintf("resilgenProbe.ErrorIn(%s, func(resilgenOwn %s) error { return resilgenOwn.%s() })", result, speller.Type(m.Shape.Values[0]), cmp.Or(m.Shape.ErrMethod, "Err"))
}
