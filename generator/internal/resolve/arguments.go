package resolve

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
	"github.com/resilgen/resilgen/runtime/directive"
)

// argumentResolver makes sure that no attempt finds an argument used up, or races with its caller.
type argumentResolver struct{ *methodResolver }

func (c *clientResolver) shapeOf(fn *types.Func) *shape.Shape {
	if c.shapes[fn] == nil {
		c.shapes[fn] = c.walk.Of(fn.Signature(), c.Package.Types, c.iface)
	}
	return c.shapes[fn]
}

func (m argumentResolver) nameOf(c shape.Consumed) string {
	return c.Text(model.ParamName(m.Shape, c.Root))
}

// resolveArguments decides which arguments need looking after, and refuses to
// repeat a call whose arguments cannot be made whole again.
func (m argumentResolver) resolveArguments() {
	replayed := m.replayed()
	repeats := m.Policy.Retry != nil || m.Policy.Hedge != nil || m.Policy.Fallback != nil
	immutable := m.immutable()
	for _, c := range m.Shape.Consumed {
		isParam := len(c.Steps) == 0
		switch {
		case isParam && slices.Contains(replayed, c.Root):
			c.Kind = shape.Replayed
			if spell.CanSpell(m.c.Package.Types, c.Type.Underlying()) {
				m.Consumed = append(m.Consumed, c)
			}
		case immutable[c.Root] && (c.Kind == shape.Filled || c.Noun == shape.VisitorNoun):
		case c.Kind == shape.Visitor:
			m.refuseRepeats(fmt.Sprintf("the visitor %s would be given again what an earlier attempt gave it", m.nameOf(c)),
				"take a function, add //resil:immutable "+m.nameOf(c)+" if calling it changes nothing", !m.FallsBackOnlyIfRejected())
		case c.Kind == shape.Callback && !spell.CanSpell(m.c.Package.Types, c.Type.Underlying()):
			// It cannot be wrapped, so any attempt may have called it.
			c.Kind = shape.Fixed
			if repeats {
				m.Consumed = append(m.Consumed, c)
			}
		case (c.Kind == shape.Reader || c.Kind == shape.Writer) && m.RetriesInScan():
			// The caller has it back by the time that the row is scanned.
			c.Kind = shape.Fixed
			m.Consumed = append(m.Consumed, c)
		case c.Kind == shape.Feed:
			m.refuseRepeats(fmt.Sprintf("a second attempt would find the %s %s half used", c.Noun, m.nameOf(c)), "take a slice", c.Noun != shape.SourceNoun || !m.FallsBackOnlyIfRejected())
		case c.Kind == shape.Fixed && isParam:
			want := "an io.Writer"
			switch c.Noun {
			case shape.ReaderNoun:
				want = "an io.Reader or io.ReadSeeker"
			case shape.CommandNoun:
				want = "the values that it is built from, in an interface of your own"
			}
			m.refuseRepeats(fmt.Sprintf("the %s %s is a %s, which nothing can stand in for while an attempt uses it", c.Noun, m.nameOf(c), m.c.show(c.Type)),
				"take "+want, !m.FallsBackOnlyIfRejected())
		case repeats, c.Kind == shape.Callback, c.Kind == shape.Writer && m.Policy.Breaker != nil:
			// The last two because their own errors and time must not count against the dependency.
			m.Consumed = append(m.Consumed, c)
		}
	}
}

func (m argumentResolver) refuseRepeats(problem, advice string, fallbackToo bool) {
	if m.Policy.Retry != nil {
		m.refuse(m.lastWith(directive.Retry, ""), advice, "%s", problem)
	}
	if m.Policy.Fallback != nil && fallbackToo {
		m.refuse(m.lastWith(directive.Fallback, ""), advice, "%s", problem)
	}
}

// replayed returns the callback parameters that may run again.
func (m argumentResolver) replayed() (params []int) {
	a := m.given[annotation.Idempotent].Annotation
	if a == nil || a.Broken {
		return nil
	}
	if a.Has("replay") && m.Policy.Retry != nil && !m.unsure && !slices.ContainsFunc(m.Sources[directive.Retry], func(retry *scan.Annotation) bool { return retry.Has("on") }) {
		m.errorf(a, "list the errors after which nothing was done, such as //resil:retry on=resilsql.Conflict",
			"%s replays its callback, so its retry must say on=: after a timeout the commit may have happened", m.Name)
	}
	for _, name := range a.Keys["replay"].List {
		i := m.param(a, name)
		if i == shape.None {
			continue
		}
		if _, isFunc := m.Shape.Params().At(i).Type().Underlying().(*types.Signature); isFunc {
			params = append(params, i)
		} else {
			m.errorf(a, "name a parameter that is a function", "replay=%s is not a callback", name)
		}
	}
	return params
}

// checkConcurrency makes sure that an attempt on another goroutine cannot race with its caller.
func (m argumentResolver) checkConcurrency() {
	immutable := m.immutable()
	if !m.Async() {
		return
	}
	word, without := "detach", "timeout off"
	var a *scan.Annotation
	if m.Policy.Timeout.Detach {
		a = m.lastWith(directive.Timeout, "detach")
	} else {
		word, without, a = "hedge", "hedge off", m.lastWith(directive.Hedge, "")
	}
	switch timed := m.Policy.Timeout.Attempt > 0; {
	case m.Policy.Timeout.Detach && m.Policy.Pool == nil:
		m.errorf(a, "add //resil:pool, whose size bounds them", "detach needs a pool: attempts that never return would pile up")
	case !timed && (!m.Shape.HasContext() || m.Policy.Lasting):
		m.errorf(a, "give "+m.Name+" a timeout, or remove hedge", "the losing attempts of %s could not be cancelled under timeout off", m.Name)
	}

	refused := make(map[int]bool)
	refuse := func(what string) {
		problem := fmt.Sprintf("%s is unsafe: another goroutine would use %s", word, what)
		if m.named(a) {
			m.errorf(a, "remove "+word, "%s: %s", m.Name, problem)
		} else {
			m.decide(problem, without, "do without "+word)
		}
	}
	if m.Policy.Timeout.Detach && m.Shape.Error == shape.Inside && m.Shape.Failed[0] == nil {
		m.errorf(a, "return the error beside the result, or remove detach",
			"%s: detach is unsafe: only the implementation can build a failed %s, and one that ignores its context would do the work again", m.Name, m.c.show(m.Shape.Values[0]))
	}
	if f := m.Shape.UnknownFunc; f != nil {
		problem := fmt.Sprintf("%s is unsafe: a result that nobody gets would hold the function %s, which may acknowledge as well as release", word, f.Text("result"))
		if m.named(a) {
			m.errorf(a, "return a value with a Close or Release method, or remove "+word, "%s: %s", m.Name, problem)
		} else {
			m.decide(problem, without, "return a value with a Close or Release method, or do without "+word)
		}
	}
	if m.Shape.Error == shape.Yielded {
		refuse("the body of the caller's loop")
	}
	for _, c := range m.Shape.Consumed {
		if c.Kind != shape.Anything && c.Kind != shape.Filled && c.Noun != shape.VisitorNoun && !refused[c.Root] {
			refused[c.Root] = true
			refuse("the " + string(c.Noun) + " " + m.nameOf(c))
		}
	}
	var shared []string
	for i := range m.Shape.Params().Len() {
		switch {
		case refused[i], immutable[i]:
		case m.Shape.IsShared(i):
			shared = append(shared, model.ParamName(m.Shape, i))
		case m.Shape.IsGRPCRequest(i):
			m.Cloned = append(m.Cloned, i)
		}
	}
	if shared != nil {
		for i := range m.Shape.Params().Len() {
			if immutable[i] {
				shared = append(shared, model.ParamName(m.Shape, i))
			}
		}
		m.decide(fmt.Sprintf("under %s another goroutine uses %s, which could race with the caller", word, strings.Join(shared[:len(shared)-len(immutable)], ", ")),
			"immutable "+strings.Join(shared, ","), "pass a value, or state that nobody writes to it, even after the call")
	}
}

func (m argumentResolver) immutable() map[int]bool {
	params := make(map[int]bool)
	a := m.winner(annotation.Immutable)
	if a == nil {
		return params
	}
	for _, name := range a.Value.List {
		i := slices.Index(m.paramNames(a), name)
		if m.named(a) {
			i = m.param(a, name)
		}
		if i != shape.None {
			params[i] = true
		}
		if i != shape.None || m.named(a) {
			m.c.effective[effect{a, name}] = true
		}
	}
	return params
}
