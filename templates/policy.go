package templates

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func (w *wrapper) policyType() jen.Code {
	return documented(jen.Type().Id(w.Policies).StructFunc(func(g *jen.Group) {
		for _, m := range w.Methods {
			if m.Guard != nil {
				g.Id(w.handles[m.Name]).Add(w.im.ref(pkgImpl, "Method"))
			}
		}
	}), fmt.Sprintf("%s holds the state of each guarded method of [%s].", w.Policies, w.Interface))
}

// part is one field of a resilimpl.Policy.
type part struct {
	field string
	own   bool // the method does not have it from the interface
	value any  // what it is made from, to tell equal parts
	code  func() jen.Code
}

// policyDeclaration renders the policies. What methods have from the interface
// is written once, so that changing an annotation changes one line.
func (w *wrapper) policyDeclaration() jen.Code {
	needed := w.im.names(pkgTime, pkgResil, pkgImpl, pkgConnect, pkgGRPC, pkgHTTP, pkgRedis, pkgSQL)
	for _, m := range w.Methods {
		if m.Guard != nil {
			p := m.Guard.Policy
			for _, matcher := range slices.Concat(p.RetryOn, p.BreakerOn, p.FallbackOn, p.ExpectList, p.ErrorLists.Answers, p.ErrorLists.Transient, p.ErrorLists.Failures) {
				needed = append(needed, matcher.Expr)
			}
		}
	}
	locals := newScope(needed...)
	self, client := locals.claim("p"), locals.claim("client")

	type variable struct {
		name  string
		value any
	}
	shared := make(map[string]variable)
	var variables, methods []jen.Code
	if w.Budget == resilimpl.NoBudget {
		variables = append(variables, jen.Id(client).Dot("Budget").Call(w.im.ref(pkgImpl, "NoBudget")))
	} else if w.some(func(p Policy) bool { return p.Retry != nil || p.Hedge != nil }) {
		variables = append(variables, jen.Id(client).Dot("Budget").Call(w.percent(w.Budget)))
	}
	for _, m := range w.Methods {
		if m.Guard == nil {
			continue
		}
		var fields []jen.Code
		inline := false
		for _, part := range w.parts(m.Guard.Policy) {
			if _, declared := shared[part.field]; !declared && !part.own {
				shared[part.field] = variable{locals.claim(strings.ToLower(part.field)), part.value}
				variables = append(variables, jen.Id(shared[part.field].name).Op(":=").Add(part.code()))
			}
			if v := shared[part.field]; !part.own && reflect.DeepEqual(v.value, part.value) {
				fields = append(fields, field(part.field, jen.Id(v.name)))
			} else {
				fields, inline = append(fields, field(part.field, part.code())), true
			}
		}
		policy := w.im.ref(pkgImpl, "Policy").Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: inline}, fields...)
		methods = append(methods, jen.Id(self).Dot(w.handles[m.Name]).Op("=").Id(client).Dot("Method").Call(jen.Lit(m.Name), policy))
	}
	if variables != nil {
		variables = append(variables, jen.Empty())
	}
	return jen.Line().Func().Params(jen.Id(self).Op("*").Id(w.Policies)).Id(w.declare).
		Params(jen.Id(client).Op("*").Add(w.im.ref(pkgImpl, "Declaration"))).Block(append(variables, methods...)...)
}

func (w *wrapper) parts(p Policy) (parts []part) {
	add := func(name string, present bool, value any, code func() jen.Code) {
		if present {
			own := slices.ContainsFunc(p.Own, func(key string) bool { return strings.HasPrefix(key, strings.ToLower(name)) })
			parts = append(parts, part{name, own, value, code})
		}
	}
	addOwn := func(name string, present bool, code func() jen.Code) {
		if present {
			parts = append(parts, part{field: name, own: true, code: code})
		}
	}
	add("Timeout", p.Timeout.Attempt > 0, p.Timeout, func() jen.Code { return w.timeout(p.Timeout) })
	add("Retry", p.Retry != nil, []any{p.Retry, p.RetryOn, p.ErrorLists.Transient}, func() jen.Code { return w.retry(p) })
	add("Hedge", p.Hedge != nil, p.Hedge, func() jen.Code {
		return w.literal("Hedge", w.duration("Delay", p.Hedge.Delay), count("Extra", p.Hedge.Extra))
	})
	add("Breaker", p.Breaker != nil, []any{p.Breaker, p.BreakerOn, p.ErrorLists.Transient}, func() jen.Code { return w.breaker(p) })
	add("Limit", p.Limit != nil, p.Limit, func() jen.Code { return w.limit(*p.Limit) })
	add("Pool", p.Pool != nil, p.Pool, func() jen.Code { return w.pool(*p.Pool) })
	addOwn("Priority", p.Priority != resil.Normal, func() jen.Code {
		return w.im.ref(pkgResil, map[resil.Priority]string{resil.Low: "Low", resil.Critical: "Critical"}[p.Priority])
	})
	add("Expect", p.ExpectList != nil, []any{p.ExpectList, p.ErrorLists.Transient}, func() jen.Code { return w.matchers(p.ExpectList, p) })
	add("Fallback", p.Fallback != nil, []any{p.Fallback, p.FallbackOn, p.ErrorLists.Transient}, func() jen.Code { return w.fallbackPolicy(p) })
	lists := p.ErrorLists
	add("Errors", len(lists.Answers)+len(lists.Transient)+len(lists.Failures)+len(lists.Adapters) > 0, lists, func() jen.Code { return w.errorLists(lists) })
	addOwn("Lasting", p.Lasting, func() jen.Code { return jen.True() })
	addOwn("Own", p.Own != nil, func() jen.Code {
		return jen.Index().String().ValuesFunc(func(g *jen.Group) {
			for _, key := range p.Own {
				g.Lit(key)
			}
		})
	})
	return parts
}

// literal returns &resil.name{fields}. The helpers that make fields leave out
// zero values.
func (w *wrapper) literal(name string, fields ...jen.Code) jen.Code {
	return jen.Op("&").Add(w.im.ref(pkgImpl, name)).Values(fields...)
}

func when(present bool, name string, value func() jen.Code) jen.Code {
	if !present {
		return jen.Null()
	}
	return field(name, value())
}

func count(name string, n int) jen.Code {
	return when(n != 0, name, func() jen.Code { return jen.Lit(n) })
}

func flag(name string, set bool) jen.Code {
	return when(set, name, func() jen.Code { return jen.True() })
}

func label(name string) jen.Code {
	return when(name != "", "Name", func() jen.Code { return jen.Lit(name) })
}

func number(n float64) jen.Code { return jen.Id(strconv.FormatFloat(n, 'f', -1, 64)) }

func (w *wrapper) percent(p resilimpl.Percent) jen.Code {
	return w.im.ref(pkgImpl, "Percent").Call(number(float64(p)))
}

func (w *wrapper) share(name string, p resilimpl.Percent) jen.Code {
	return when(p != 0, name, func() jen.Code { return w.percent(p) })
}

var units = []struct {
	name   string
	length time.Duration
}{
	{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second},
	{"Millisecond", time.Millisecond}, {"Microsecond", time.Microsecond}, {"Nanosecond", time.Nanosecond},
}

func (w *wrapper) duration(name string, d time.Duration) jen.Code {
	for _, unit := range units {
		switch {
		case d == unit.length:
			return field(name, w.im.ref(pkgTime, unit.name))
		case d != 0 && d%unit.length == 0:
			return field(name, jen.Id(strconv.FormatInt(int64(d/unit.length), 10)).Op("*").Add(w.im.ref(pkgTime, unit.name)))
		}
	}
	return jen.Null()
}

func (w *wrapper) timeout(t resilimpl.Timeout) jen.Code {
	covers := when(t.Covers != resilimpl.CoversCall, "Covers", func() jen.Code {
		return w.im.ref(pkgImpl, map[resilimpl.Covers]string{resilimpl.CoversOpen: "CoversOpen", resilimpl.CoversAll: "CoversAll"}[t.Covers])
	})
	return w.im.ref(pkgImpl, "Timeout").Values(w.duration("Attempt", t.Attempt), w.duration("Total", t.Total), covers, flag("Detach", t.Detach))
}

// lines is literal with each group of fields on a line of its own.
func (w *wrapper) lines(name string, groups ...[]jen.Code) jen.Code {
	return jen.Op("&").Add(w.im.ref(pkgImpl, name)).CustomFunc(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, func(g *jen.Group) {
		for _, group := range groups {
			g.List(group...)
		}
	})
}

func (w *wrapper) retry(p Policy) jen.Code {
	r := p.Retry
	return w.lines("Retry",
		[]jen.Code{count("Attempts", r.Attempts), w.duration("Backoff", r.Backoff), w.duration("Max", r.Max), w.share("Jitter", r.Jitter)},
		[]jen.Code{field("On", w.matchers(p.RetryOn, p))})
}

func (w *wrapper) breaker(p Policy) jen.Code {
	b := p.Breaker
	on := when(p.BreakerOn != nil, "On", func() jen.Code { return w.matchers(p.BreakerOn, p) })
	mode := when(b.Mode == resil.ModeObserve, "Mode", func() jen.Code { return w.im.ref(pkgResil, "ModeObserve") })
	if b.Automatic() {
		return w.literal("Breaker", label(b.Name), on, count("Keys", b.Keys), mode)
	}
	return w.lines("Breaker",
		[]jen.Code{label(b.Name), w.share("Failures", b.Failures), count("Min", b.Min), w.duration("Window", b.Window)},
		[]jen.Code{w.duration("Cooldown", b.Cooldown), count("Probes", b.Probes), w.share("Close", b.Close)},
		[]jen.Code{w.duration("Slow", b.Slow), w.share("SlowRate", b.SlowRate), on, count("Keys", b.Keys), mode})
}

func (w *wrapper) limit(l resilimpl.Limit) jen.Code {
	return w.literal("Limit", label(l.Name), field("Rate", number(l.Rate)), w.duration("Per", l.Per),
		count("Burst", l.Burst), w.duration("Wait", l.Wait), count("Keys", l.Keys))
}

func (w *wrapper) pool(p resilimpl.Pool) jen.Code {
	return w.literal("Pool", label(p.Name), count("Size", p.Size), count("Queue", p.Queue), w.duration("Wait", p.Wait),
		w.share("Reserve", p.Reserve), flag("Adaptive", p.Adaptive), count("Each", p.Each))
}

func (w *wrapper) fallbackPolicy(p Policy) jen.Code {
	on := when(p.FallbackOn != nil, "On", func() jen.Code { return w.matchers(p.FallbackOn, p) })
	return w.literal("Fallback", on, w.duration("Timeout", p.Fallback.Timeout), flag("Writes", p.Fallback.Writes))
}
