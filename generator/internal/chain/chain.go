// Package chain follows static calls from the implementations and callbacks of annotated methods to
// the annotated methods that they call, and warns of policies that do not fit together.
//
// It takes a program that was loaded with function bodies, and its resolved clients. It gives
// warnings, each with the name of its check, and an error for a call that a wrapper makes send other
// data. Where it cannot tell, it stays quiet: a false alarm costs more than a miss.
package chain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/hidden"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// unusedAllow names the warning about an allow directive that silences nothing.
const unusedAllow = "unused-allow"

// Check returns the findings for clients. The program must have been loaded with function bodies.
func Check(program *load.Program, clients []*model.Client) diag.List {
	c := &checker{graph: newGraph(program, clients), silenced: make(map[allowance]bool)}
	c.kept = c.newKeptContexts()
	finder := hidden.NewFinder(program)
	for _, client := range clients {
		c.checkHidden(client, finder.Report(client))
		implementations := c.implementations(client)
		for _, m := range client.Methods {
			if !m.Guarded() {
				continue
			}
			for _, t := range implementations {
				c.checkImplementation(m, c.methodOf(t, m.Func))
				c.checkKeptContext(m, t)
			}
			for _, f := range m.Fallbacks {
				for _, fn := range c.fallbackBodies(client, f, implementations) {
					c.checkFallback(m, f, fn)
				}
			}
		}
	}
	for _, made := range c.program.Calls {
		c.checkCallbacks(made)
		c.checkSettings(made)
	}
	c.checkAllows(clients)
	return c.findings
}

type checker struct {
	*graph
	findings diag.List
	silenced map[allowance]bool
	kept     keptContexts
}

// allowance is one entry of an allow directive.
type allowance struct {
	annotation *scan.Annotation
	check      string
}

var span = directive.FormatDuration

// checkHidden warns of the client as a whole, so an allow on any of its methods silences it.
func (c *checker) checkHidden(client *model.Client, report string) {
	if report == "" || c.allowed(client.Decl.All(), annotation.HiddenMethods) {
		return
	}
	c.findings = append(c.findings, diag.Finding{
		Pos: client.Decl.Pos, Check: annotation.HiddenMethods, Message: report,
		Fix: fmt.Sprintf("%s; if none is needed, say //resil:allow %s // reason on any method", hidden.Fix, annotation.HiddenMethods),
	})
}

func (c *checker) checkImplementation(outer *model.Method, fn *flow.Function) {
	if fn == nil {
		return
	}
	timeout, attempts := outer.Policy.Timeout, outer.Policy.MaxAttempts()
	if timeout.Attempt > 0 && !timeout.Detach && dropsContext(fn, outer.Shape) {
		c.warn(outer, annotation.DroppedDeadline, nil, "pass the context on, or add detach to the timeout",
			"%s has a timeout of %s, but %s (%s) never uses its context", outer.FullName(), span(timeout.Attempt), nameOf(fn), c.place(fn.Decl.Name.Pos()))
	}
	for _, path := range c.reach(fn) {
		inner := path.last().guarded
		if inner == nil || inner == outer {
			continue
		}
		c.checkNesting(outer, path)
		if theirs := inner.Policy.MaxAttempts(); attempts > 1 && theirs > 1 {
			c.warn(outer, annotation.MultipliedRetries, path, "retry in one layer only",
				"%s makes %d attempts, and %s makes %d for each: up to %d requests", outer.FullName(), attempts, c.nameAndPlace(inner), theirs, attempts*theirs)
		}
		if attempts > 1 {
			c.checkWrite(outer, path)
		}
	}
}

// checkNesting checks a guarded call that is made during an attempt of outer.
func (c *checker) checkNesting(outer *model.Method, path path) {
	if path.inBackground() {
		return
	}
	c.checkTime(outer, "an attempt", outer.Policy.Timeout.Enforced(), path)
	if inner, pool := path.last().guarded, outer.UnitName(directive.Pool); pool != "" && pool == inner.UnitName(directive.Pool) {
		c.warn(outer, annotation.NestedPool, path, "give one of them a pool of its own",
			"%s holds a slot of pool %s while it calls %s, which needs another: under load the pool waits on itself", outer.FullName(), pool, c.nameAndPlace(inner))
	}
}

// checkWrite checks a guarded call that is made again in each attempt of outer.
func (c *checker) checkWrite(outer *model.Method, path path) {
	if inner := path.last().guarded; !inner.Idempotent {
		c.warn(outer, annotation.RetriedWrite, path, fmt.Sprintf("mark %s idempotent if it is, or stop repeating %s", inner.Name, outer.Name),
			"%s is repeated, and calls %s, which is not idempotent", outer.FullName(), c.nameAndPlace(inner))
	}
}

func (c *checker) checkFallback(outer *model.Method, f model.Fallback, fn *flow.Function) {
	for _, path := range c.reach(fn) {
		if path.inBackground() {
			continue
		}
		callee := path.last().remote
		if inner := path.last().guarded; inner != nil {
			callee = c.nameAndPlace(inner)
			c.checkTime(outer, "a fallback", outer.Policy.FallbackTimeout(), path)
		}
		c.warn(outer, annotation.RemoteFallback, path, "answer from memory, so that the fallback cannot fail with the network",
			"the fallback %s of %s goes remote: it calls %s", f.Text, outer.FullName(), callee)
	}
}

func (c *checker) checkTime(outer *model.Method, what string, allowed time.Duration, path path) {
	inner := path.last().guarded
	if allowed > 0 && inner.WorstTime() > allowed {
		c.warn(outer, annotation.InvertedTimeout, path, "raise the outer timeout, or shorten the inner call with total=",
			"%s allows %s %s, but calls %s, which can take %s", outer.FullName(), what, span(allowed), c.nameAndPlace(inner), span(inner.WorstTime()))
	}
}

func (c *checker) nameAndPlace(m *model.Method) string {
	return fmt.Sprintf("%s (%s)", m.FullName(), diag.Place(c.program.Dir, m.Pos))
}

func (c *checker) warn(outer *model.Method, check string, path path, fix, format string, args ...any) {
	if c.allowed(outer.Sources[annotation.Allow], check) {
		return
	}
	lines := []string{fmt.Sprintf(format, args...)}
	for _, step := range path {
		verb := "calls"
		if step.passes {
			verb = "passes"
		}
		lines = append(lines, fmt.Sprintf("%s: %s %s %s", c.place(step.pos), nameOf(step.caller), verb, step.calleeName()))
	}
	c.findings = append(c.findings, diag.Finding{
		Pos: outer.Pos, Check: check, Message: strings.Join(lines, "\n"),
		Fix: fmt.Sprintf("%s; if it is meant, say //resil:allow %s // reason", fix, check),
	})
}

// allowed reports whether one of the annotations silences a check, and notes that it was needed.
func (c *checker) allowed(annotations []*scan.Annotation, check string) bool {
	i := slices.IndexFunc(annotations, func(a *scan.Annotation) bool {
		return a.Name == annotation.Allow && slices.Contains(a.Value.List, check)
	})
	if i >= 0 {
		c.silenced[allowance{annotations[i], check}] = true
	}
	return i >= 0
}

// checkAllows reports allowances that are not needed. With only a part of the
// module loaded, the implementation that needs one may be out of sight.
func (c *checker) checkAllows(clients []*model.Client) {
	for _, client := range clients {
		if !c.program.CoversModule(client.Package) {
			continue
		}
		for _, a := range client.Decl.All() {
			if a.Name != annotation.Allow {
				continue
			}
			for _, check := range a.Value.List {
				if !c.silenced[allowance{a, check}] {
					c.findings = append(c.findings, diag.Finding{Pos: a.Pos, Check: unusedAllow, Message: "allow " + check + " silences nothing", Fix: "remove it"})
				}
			}
		}
	}
}
