package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Line is one fact about a method, in words.
type Line struct{ Label, Text string }

// Describe returns a guarded method's policy as people read it in the generated comment.
func (m *Method) Describe() []Line {
	lines := []Line{
		{"timeout", m.describeTimeout()},
		{"retry", m.describeRetry()},
		{"hedge", m.describeHedge()},
		{"breaker", m.describeBreaker()},
		{"limit", m.describeLimit()},
		{"pool", m.describePool()},
		{"priority", m.describePriority()},
		{"expect", strings.Join(Texts(m.Expect), ", ")},
		{"transient", m.declaredErrors(annotation.Transient)},
		{"failure", m.declaredErrors(annotation.Failure)},
		{"library", strings.Join(library.Names(m.Libraries), ", ")},
		{"coalesce", m.describeCoalesce()},
		{"stale", m.describeStale()},
		{"forgets", m.DescribeForgetting()},
		{"fallback", m.describeFallback()},
		{"not seen", m.Shape.WhyPartlyGuarded()},
		{"again if", m.describeConditions()},
		{"at worst", m.describeWorstTime() + ", " + m.describeRequests()},
	}
	for _, l := range m.Libraries {
		if l.Attempts == library.Unlimited {
			lines = append(lines, Line{l.Title, "makes attempts of its own until each of these ends, unless " + l.Unless})
		} else if l.Attempts > 0 {
			lines = append(lines, Line{l.Title, fmt.Sprintf("makes up to %d attempts of its own within each of these, %d requests in all, unless %s",
				l.Attempts, l.Attempts*m.MaxRequests(), l.Unless)})
		}
	}
	return slices.DeleteFunc(lines, func(l Line) bool { return l.Text == "" })
}

var span = directive.FormatDuration

// Texts returns the entries of an error list as they are written.
func Texts(refs []ErrorRef) (list []string) {
	for _, ref := range refs {
		list = append(list, ref.Text)
	}
	return list
}

// declaredErrors returns what directives, and not libraries, have added to an error list.
func (m *Method) declaredErrors(name directive.Name) string {
	var texts []string
	for _, a := range m.Sources[name] {
		if !a.Off {
			texts = append(texts, a.Value.List...)
		}
	}
	return strings.Join(texts, ", ")
}

func (m *Method) describeRequests() string {
	text := diag.Count(m.MaxRequests(), "request")
	if m.Policy.Hold() > 0 && m.Policy.Retry != nil {
		text += ", plus probes while it waits for an outage to end"
	}
	return text
}

func (m *Method) describeWorstTime() string {
	switch {
	case m.WorstTime() > 0 && m.Client.Connection != nil:
		return span(m.WorstTime()) + " for each wait, or else the caller's deadline"
	case m.WorstTime() > 0:
		return span(m.WorstTime()) + m.describeWaitsForLimit()
	case m.Shape.HasContext():
		return "the caller's deadline"
	}
	return "unbounded"
}

// describeWaitsForLimit explains a worst case that is far longer than the attempts themselves.
func (m *Method) describeWaitsForLimit() string {
	p := m.Policy
	if p.Limit == nil || p.Limit.Wait <= p.Timeout.Attempt || p.Total() != p.Longest() {
		return ""
	}
	if p.Retry == nil {
		return " (if it waits " + span(p.Limit.Wait) + " for the limit)"
	}
	return " (if each attempt waits " + span(p.Limit.Wait) + " for the limit)"
}

func (m *Method) describeTimeout() string {
	t := m.Policy.Timeout
	if t.Attempt == 0 {
		return "off"
	}
	text := span(t.Attempt)
	if m.Policy.Total() > t.Attempt {
		text += " an attempt, " + span(m.Policy.Total()) + " in all"
	}
	if m.Policy.Lasting {
		text += [...]string{
			resilimpl.CoversCall: ", for the call alone", resilimpl.CoversOpen: ", to get the result", resilimpl.CoversAll: ", to get and consume the result",
		}[t.Covers]
	}
	if t.Detach {
		text += ", detached"
	}
	if t.Mode == resilimpl.TimeoutObserve {
		text += "; observed, so it cuts nothing"
	}
	return text
}

func (m *Method) describeRetry() string {
	r := m.Policy.Retry
	if r == nil {
		return ""
	}
	text := diag.Count(r.Attempts, "attempt") + " on " + directive.OneOf(Texts(m.RetryOn))
	var pauses []string
	for n := 1; n < r.Attempts; n++ {
		pauses = append(pauses, span(r.LongestPause(n)))
	}
	if len(pauses) > 4 {
		pauses = []string{pauses[0], pauses[1], "…", pauses[len(pauses)-1]}
	}
	if len(pauses) > 0 {
		text += ", pausing up to " + strings.Join(pauses, ", ")
	}
	return text
}

func (m *Method) describeHedge() string {
	switch h := m.Policy.Hedge; {
	case h == nil:
		return ""
	case h.Automatic():
		return diag.Count(h.Most(), "extra attempt") + ", when one is later than usual, while that helps"
	default:
		return diag.Count(h.Most(), "extra attempt") + ", after " + span(h.Delay)
	}
}

// AutomaticBreaker says in a line what a breaker without numbers does.
const AutomaticBreaker = "refuses a call while calls like it are failing"

func (m *Method) describeBreaker() string {
	b := m.Policy.Breaker
	if b == nil {
		return ""
	}
	text := m.UnitName(directive.Breaker) + ", automatic: " + AutomaticBreaker
	if !b.Automatic() {
		text = fmt.Sprintf("%s, opens at %s of at least %d in %s", m.UnitName(directive.Breaker), b.Failures, b.Min, span(b.Window))
		if b.Slow > 0 {
			text += fmt.Sprintf(", or at %s slower than %s", b.SlowRate, span(b.Slow))
		}
		text += ", for " + span(b.Cooldown)
	}
	text += m.describePer(directive.Breaker, "one")
	if wait := m.Policy.Hold(); wait > 0 {
		text += "; in the first " + span(wait) + " of an outage, calls wait for it to end"
	}
	if m.BreakerOn != nil {
		text += "; counts only timeouts, " + strings.Join(Texts(m.BreakerOn), ", ")
	}
	if b.Mode == resil.ModeObserve {
		text += "; observes, and refuses nothing"
	}
	return text
}

func (m *Method) describePer(kind directive.Name, share string) string {
	if key := m.Per[kind]; key != nil {
		return ", " + share + " for each " + key.Text
	}
	return ""
}

func (m *Method) describeLimit() string {
	l := m.Policy.Limit
	if l == nil {
		return ""
	}
	text := m.UnitName(directive.Limit) + `, adaptive: paces calls once the dependency says "too many"`
	if !l.Adaptive {
		text = fmt.Sprintf("%s, %s in bursts of %d", m.UnitName(directive.Limit), directive.FormatRate(l.Rate, l.Per), l.Capacity())
	}
	if l.Wait > 0 {
		text += ", waiting up to " + span(l.Wait)
	}
	return text + m.describePer(directive.Limit, "one")
}

func (m *Method) describePool() string {
	p := m.Policy.Pool
	if p == nil {
		return ""
	}
	size, queue := fmt.Sprint(p.Size), "no queue"
	if p.Adaptive {
		size = "adaptive, up to " + size
	}
	if p.Queue > 0 {
		queue = fmt.Sprintf("%d queued for up to %s", p.Queue, span(p.Wait))
	}
	return fmt.Sprintf("%s, %s at once, %s", m.UnitName(directive.Pool), size, queue) + m.describePer(directive.Pool, fmt.Sprint(p.Each))
}

func (m *Method) describePriority() string {
	switch m.Policy.Priority {
	case resil.Low:
		return fmt.Sprintf("low, never queues or takes the last %s of the pool", m.Policy.Pool.Reserve)
	case resil.Critical:
		return "critical, first in the queue"
	case resil.Normal:
	}
	return ""
}

func (m *Method) describeFallback() string {
	var names []string
	for _, f := range m.Fallbacks {
		names = append(names, f.Text)
	}
	text := strings.Join(names, ", then ")
	if m.FallbackOn != nil {
		text += " on " + directive.OneOf(Texts(m.FallbackOn))
	}
	if f := m.Policy.Fallback; f != nil && f.Timeout > 0 {
		text += ", within " + span(f.Timeout)
	}
	return text
}

// partlyUnchanged is all that the wrapper can know of an argument that it may not read whole.
const partlyUnchanged = "is unchanged where it is exported and beside no lock"

// describeConditions says what must hold for a call to be repeated.
func (m *Method) describeConditions() string {
	repeats := m.Policy.MaxAttempts() > 1
	if !repeats && m.Fallbacks == nil {
		return ""
	}
	var conditions []string
	if m.Key != nil && repeats {
		conditions = append(conditions, m.Key.Text+" is set")
	}
	if m.InTransaction() != "" {
		conditions = append(conditions, "the client is not bound to a transaction")
	}
	if m.Shape.Request != shape.None {
		conditions = append(conditions, "the request is idempotent and its body can be sent again")
	}
	if m.Shape.FailsLater() && !m.RetriesInScan() {
		conditions = append(conditions, "the result has not been handed out")
	}
	for _, c := range m.Consumed {
		if c.Kind == shape.Replayed {
			continue
		}
		condition := map[shape.ConsumedKind]string{
			shape.Reader: "can seek", shape.Writer: "has not been written to", shape.Callback: "has not been called",
			shape.Fixed: "is nil", shape.Locked: "is nil", shape.Many: "is empty",
			shape.Anything: "holds no reader, writer or source, and " + partlyUnchanged, shape.Filled: partlyUnchanged,
		}[c.Kind]
		if c.Kind == shape.Filled && shape.IsWhollyReadable(c.Type) {
			condition = "is unchanged"
		}
		conditions = append(conditions, c.Text(ParamName(m.Shape, c.Root))+" "+condition)
	}
	return strings.Join(conditions, "; ")
}

// ParamName returns the name of parameter i, or stands in for a missing one.
func ParamName(s *shape.Shape, i int) string {
	switch name := s.Params().At(i).Name(); {
	case name != "" && name != "_":
		return name
	case i == s.Context:
		return "ctx"
	case i == s.Request:
		return "req"
	case i == s.CallOptions:
		return "opts"
	}
	return fmt.Sprintf("arg%d", i+1)
}
