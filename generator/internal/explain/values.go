package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Value is one setting of a method.
type Value struct {
	Name   string `json:"name"` // "timeout", "retry attempts"
	Value  string `json:"value"`
	Source string `json:"source"` // "file.go:12", "default", "signature" or "library"
}

// tracer collects a method's settings with the lines that they came from.
type tracer struct {
	dir    string
	m      *model.Method
	values []Value
}

func values(dir string, m *model.Method) []Value {
	t := &tracer{dir: dir, m: m}
	if !m.Guarded() {
		t.add("forwarded", m.Forwarded, t.source(m.Sources[annotation.Skip], nil, "signature"))
		t.reuse()
		return t.values
	}
	t.timeout()
	if m.Readonly {
		t.lead(annotation.Readonly, "yes")
	} else if m.Idempotent {
		t.lead(annotation.Idempotent, "yes")
		t.written(annotation.Idempotent, "key", "replay")
	}
	t.repeats()
	t.units()
	t.reuse()
	if m.Policy.Priority != resil.Normal {
		t.lead(annotation.Priority, m.Policy.Priority.String())
	}
	t.errorLists()
	for _, name := range []directive.Name{directive.Fallback, annotation.Immutable, annotation.Allow} {
		if sources := m.Sources[name]; sources != nil && !sources[0].Off {
			t.lead(name, strings.Join(sources[0].Value.List, ","))
			t.written(name, "on", "timeout")
		}
	}
	return t.values
}

// errorLists adds the method's libraries, and the errors that they and the directives name.
func (t *tracer) errorLists() {
	m := t.m
	if m.Libraries != nil {
		t.add("library", strings.Join(library.Names(m.Libraries), ","), t.source(t.ofInterface(annotation.Client), has("preset"), "signature"))
	}
	for _, list := range []struct {
		name directive.Name
		refs []model.ErrorRef
	}{{annotation.Expect, m.Answers}, {annotation.Transient, m.Transient}, {annotation.Failure, m.Failures}} {
		described := model.Texts(list.refs)
		for _, a := range m.Sources[list.name] {
			if !a.Off {
				t.add(string(list.name), strings.Join(a.Value.List, ","), t.line(a))
				described = slices.DeleteFunc(described, func(text string) bool { return slices.Contains(a.Value.List, text) })
			}
		}
		if len(described) > 0 {
			t.add(string(list.name), strings.Join(described, ","), "library")
		}
	}
}

func (t *tracer) add(name, value, source string) {
	t.values = append(t.values, Value{name, value, source})
}

func (t *tracer) line(a *scan.Annotation) string {
	if library.Describing(a) != nil {
		return "library"
	}
	return fmt.Sprintf("%s:%d", diag.Relative(t.dir, a.Pos.Filename), a.Pos.Line)
}

func has(key string) func(*scan.Annotation) bool {
	return func(a *scan.Annotation) bool { return a.Has(key) }
}

// source returns the line of the last directive that gives a value.
func (t *tracer) source(sources []*scan.Annotation, gives func(*scan.Annotation) bool, otherwise string) string {
	for _, a := range slices.Backward(sources) {
		if gives == nil || gives(a) {
			return t.line(a)
		}
	}
	return otherwise
}

// ofInterface returns the defaults of the client's profiles, and then its own.
func (t *tracer) ofInterface(name directive.Name) (all []*scan.Annotation) {
	for _, decl := range append(slices.Clip(t.m.Client.Profiles), t.m.Client.Decl) {
		all = append(all, decl.Annotations...)
	}
	return slices.DeleteFunc(all, func(a *scan.Annotation) bool { return a.Name != name || a.Methods != nil })
}

// lead adds a directive's leading value, or the fact that it applies.
func (t *tracer) lead(name directive.Name, value string) {
	sources := t.m.Sources[name]
	givesValue := func(a *scan.Annotation) bool { return a.Value != nil || a.Off }
	t.add(string(name), value, t.source(sources, givesValue, t.source(sources, nil, "default")))
}

// key adds one key of a directive. A flag has no text.
func (t *tracer) key(name directive.Name, key, text string) {
	t.add(string(name)+" "+key, cmp.Or(text, "yes"), t.source(t.m.Sources[name], has(key), "default"))
}

// settings adds what the schema knows of a directive, and returns its leading value.
func (t *tracer) settings(name directive.Name) (lead string) {
	for _, word := range directive.Settings(&t.m.Policy, name) {
		switch key, text, _ := strings.Cut(word, "="); {
		case unicode.IsDigit(rune(word[0])):
			lead = word
		case key == "automatic":
			t.key(name, key, model.AutomaticBreaker)
		default:
			t.key(name, key, text)
		}
	}
	return lead
}

// written adds those of the keys that some directive gives.
func (t *tracer) written(name directive.Name, keys ...string) {
	for _, key := range keys {
		for _, a := range slices.Backward(t.m.Sources[name]) {
			if a.Has(key) {
				t.key(name, key, a.Keys[key].Text)
				break
			}
		}
	}
}

func (t *tracer) timeout() {
	p, sources := t.m.Policy, t.m.Sources[directive.Timeout]
	t.lead(directive.Timeout, annotation.FormatTimes(resilimpl.Timeout{Attempt: p.Timeout.Attempt}))
	if p.Timeout.Attempt == 0 {
		return
	}
	if p.Total() > 0 && (p.Timeout.Total > 0 || p.Total() != p.Timeout.Attempt) {
		t.add("timeout total", directive.FormatDuration(p.Total()), t.source(sources[len(sources)-1:], has("total"), "default"))
	}
	if p.Lasting {
		t.written(directive.Timeout, "covers")
	}
	t.written(directive.Timeout, "detach", "mode")
}

func (t *tracer) repeats() {
	p := t.m.Policy
	if p.Retry == nil && p.Hedge == nil {
		return
	}
	if p.Retry != nil {
		t.settings(directive.Retry)
		t.key(directive.Retry, "on", strings.Join(model.Texts(t.m.RetryOn), ","))
	}
	if p.Hedge != nil {
		delay := "automatic"
		if !p.Hedge.Automatic() {
			delay = directive.FormatDuration(p.Hedge.Delay)
		}
		t.lead(directive.Hedge, delay)
		t.settings(directive.Hedge)
	}
	t.add("retry budget", t.m.Client.Budget.String(), t.source(t.ofInterface(directive.Retry), has("budget"), "default"))
}

func (t *tracer) reuse() {
	if stale := t.m.Policy.Stale; stale != nil {
		t.lead(directive.Stale, directive.FormatDuration(stale.Age))
		t.settings(directive.Stale)
		t.written(directive.Stale, "for", "on")
	}
	if t.m.Policy.Coalesce != nil {
		t.lead(directive.Coalesce, "yes")
		t.written(directive.Coalesce, "for")
	}
	if forgets := t.m.DescribeForgetting(); forgets != "" {
		t.add("forgets", forgets, "signature")
	}
}

func (t *tracer) units() {
	for _, kind := range []directive.Name{directive.Breaker, directive.Limit, directive.Pool} {
		if !directive.Has(&t.m.Policy, kind) {
			continue
		}
		t.add(string(kind), t.m.UnitName(kind), t.source(t.m.Sources[kind], nil, ""))
		rate := t.settings(kind)
		if key := t.m.Per[kind]; key != nil {
			t.key(kind, "per", key.Text)
		}
		t.written(kind, "on")
		if rate != "" {
			t.add("limit rate", rate, t.source(t.m.Sources[kind], func(a *scan.Annotation) bool { return a.Value != nil }, ""))
		}
	}
}
