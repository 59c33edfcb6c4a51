// Package audit finds the outbound calls of some packages, and says which of them a policy guards.
//
// It follows values from where they are made to where a method is called on
// them, without regard to order, conditions or which struct a field is in. That
// gives a call graph, in which a function is guarded if only wrappers lead to it.
package audit

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Run audits the matched packages, which must have been loaded with function bodies.
func Run(loaded *load.Program, clients []*model.Client) *Report {
	a := &auditor{
		program: newProgram(loaded, clients), report: &Report{dir: loaded.Dir}, network: load.NewNetwork(loaded),
		used: make(map[*scan.Acceptance]bool), unwired: make(map[*function]*wrapper), fronts: make(map[*types.TypeName]*front),
		relying: make(map[*function]bool), unjudged: make(map[string][]*call), judged: make(map[string]bool),
		onFields: make(map[string][]string),
	}
	a.checkWiring()
	entries := a.connectAll()
	a.markAll(entries)
	a.passDeadlines(entries)
	calls := slices.DeleteFunc(slices.Clone(a.calls), func(c *call) bool { return c.in.generated })
	a.traceAll(calls)
	for _, c := range calls {
		a.judge(c)
	}
	a.judgeProxies()
	for _, c := range calls {
		a.checkHelperContext(c)
	}
	a.chooseFronts()
	a.reportUnjudged()
	a.checkBreaches()
	a.checkAcceptances()
	a.placeAdoptions()
	a.report.sort()
	a.report.RunsOnce = func(fn *types.Func) bool { return a.bodies[fn] != nil && a.bodies[fn].runsOnce(false) }
	return a.report
}

type auditor struct {
	*program
	report   *Report
	used     map[*scan.Acceptance]bool
	byMethod map[string][]*wrapper
	unwired  map[*function]*wrapper // the methods that a wrapper would call if it were constructed
	relying  map[*function]bool     // those with an outbound call that a wrapper's deadline reaches

	bare     []*bareCall
	fronts   map[*types.TypeName]*front
	onFields map[string][]string // the other methods that are called on a field with a client's type, by import/path.Type

	// These are about libraries without a description, by import path.
	network  *load.Network
	unjudged map[string][]*call
	judged   map[string]bool // some of its calls are guarded or accepted
}

// checkWiring reports the annotated interfaces whose wrapper is never made.
func (a *auditor) checkWiring() {
	for _, w := range a.wrappers {
		if w.constructed || w.client == nil {
			continue
		}
		// Made in a package that is not audited, it wraps what cannot be seen.
		if w.constructed = a.MentionedElsewhere(w.client.Package, w.constructor.Name()); w.constructed {
			continue
		}
		a.report.Findings = append(a.report.Findings, Finding{
			Kind: Unwired, Pos: w.client.Decl.Pos, Package: w.client.Package.Path, Call: w.constructor.Name(), Remedy: w.remedy(),
			Message: fmt.Sprintf("%s is annotated, but %s is never called", w.client.Interface.Name(), w.constructor.Name()),
		})
		w.unwired = &Wiring{Client: w.client, Interfaces: []types.Type{w.client.Interface.Type()}, Methods: make(map[*types.Func]bool)}
		a.report.Unwired = append(a.report.Unwired, w.unwired)
		for _, f := range a.mayImplement(w) {
			a.unwired[f] = w
		}
	}
}

// judge counts a call if it is outbound, and reports it if it is not guarded.
func (a *auditor) judge(c *call) {
	var worst Finding
	var sent, unconnected []target // the latter go through no guarded connection
	var covers []cover
	wrappable := false // it has only its connection's guard
	for _, t := range c.targets {
		finding, ok := a.judgeTarget(c, t)
		if !ok {
			continue
		}
		sent = append(sent, t)
		connected := a.connectionCover(c, t)
		if connected == uncovered {
			unconnected = append(unconnected, t)
			covers = append(covers, a.wrapperCover(c, t))
			a.explainRoute(t, &finding)
		} else {
			wrappable = wrappable || finding.Kind == Bare
			covers, finding = append(covers, max(connected, a.coverAbove(c, t))), Finding{}
		}
		if slices.Index(severities, finding.Kind) > slices.Index(severities, worst.Kind) {
			worst = finding
		}
	}
	if sent == nil || c.isLifeCycle(sent[0]) {
		a.noteOnField(c)
	}
	if sent == nil {
		a.noteUnjudged(c)
		return
	}
	switch reach := c.in.reach; {
	case worst.Kind == "" || reach == throughWrapper:
		worst = a.checkDeadline(c, unconnected)
		if worst.Kind == "" {
			a.report.count(weakest(covers))
			if wrappable && reach&directly != 0 {
				a.bare = append(a.bare, &bareCall{call: c, finding: noFinding})
			}
			return
		}
	case c.accepted == nil && c.isLifeCycle(sent[0]):
		a.report.LifeCycle++
		return
	case reach&directly == 0:
		worst.Kind, worst.Message = Unknown, "is in a function that may be reached without a wrapper"
	case worst.Kind == Bare:
		a.explainBare(c.in, &worst)
	}
	if c.accepted != nil || c.in.reach&^throughWrapper == throughAccepted {
		a.accept(c)
		return
	}
	a.report.Total++
	if worst.Kind == Bare || worst.Kind == Unknown && c.in.reach&directly != 0 {
		a.bare = append(a.bare, &bareCall{call: c, finding: len(a.report.Findings)})
	}
	a.add(c, worst)
}

// accept counts a call that an unguarded directive is about.
func (a *auditor) accept(c *call) {
	a.used[c.accepted] = true
	a.report.Total++
	a.report.Accepted++
}

// coverAbove returns what the wrappers above a guarded connection add, which takes their deadline to arrive.
func (a *auditor) coverAbove(c *call, t target) cover {
	direct := t.wrapped != nil && !t.wrapped.lacksContext()
	if direct || c.in.waitedFor() || a.deadlineArrives(c, t) {
		return a.wrapperCover(c, t)
	}
	return uncovered
}

// checkDeadline returns a finding if a guarded call is not ended by its wrapper's deadline, and otherwise the zero one.
func (a *auditor) checkDeadline(c *call, sent []target) Finding {
	for _, t := range sent {
		switch {
		case t.wrapped != nil && t.wrapped.forwarded == "":
			if !t.wrapped.lacksContext() || slices.ContainsFunc(a.behind(t.wrapped), func(inner target) bool { return a.mayHaveDeadline(c, inner) }) {
				continue
			}
		case c.in.reach != throughWrapper || t.object.isOverWrapper() || a.isGivenWrapper(c):
			continue
		}
		if finding, lost := a.lostDeadline(c, t); lost {
			return finding
		}
		a.relying[c.in] = a.relying[c.in] || madeFrom(c.contexts(), func(v *value) bool { return v.kind == deadlineValue })
	}
	return Finding{}
}

// severities orders what a call's targets can be. The empty kind is a guarded one.
var severities = []Kind{"", Unknown, Skipped, Bare, Bypass}

// judgeTarget reports whether a target is outbound, and returns what is wrong with it, if anything.
func (a *auditor) judgeTarget(c *call, t target) (Finding, bool) {
	if t.body != nil || c.in.isPlumbing(t.fn) || t.isLocal() {
		return Finding{}, false
	}
	if t.wrapped != nil {
		sends := slices.ContainsFunc(a.behind(t.wrapped), func(inner target) bool {
			return inner.body == nil && inner.wrapped == nil && (isOutbound(inner.callee) || inner.unseen && isDoer(inner.fn))
		})
		if t.wrapped.forwarded == "" {
			return Finding{}, sends
		}
		return Finding{Kind: Skipped, Message: "is forwarded without a policy (" + t.wrapped.forwarded + ")", Remedy: t.wrapped.remedy()}, sends
	}
	sent, ok := outbound.Of(t.fn, t.on)
	switch {
	case !ok:
		return Finding{Kind: Unknown, Message: unseenClient}, t.unseen && isDoer(t.fn)
	case t.object.isOverWrapper() || a.isGivenWrapper(c):
		return Finding{}, true
	}
	finding := Finding{Kind: Bare, Message: "is not guarded", Remedy: libraryRemedy(t, sent), NoDeadline: !a.mayHaveDeadline(c, t)}
	if t.on == nil {
		t.on = concreteWrap(t.fn, sent) // http.Get is a client's Get
	}
	switch w := a.wrapperFor(t, c.in.pkg); {
	case w == nil:
	case !w.constructed:
		finding.Remedy, c.meantFor = w.remedy(), w.unwired
	case t.unseen || rewraps(c.targets):
		return Finding{Kind: Unknown, Message: unseenClient}, true
	default:
		finding.Kind, finding.Message, finding.Remedy = Bypass, "goes round the wrapper that "+w.constructor.Name()+" makes", w.remedy()
	}
	return finding, true
}

const unseenClient = "is called on a value that may or may not be a wrapper"

func isDoer(fn *types.Func) bool {
	return fn.Name() == "Do" && fn.Signature().Params().Len() == 1 && shape.IsPointerTo(fn.Signature().Params().At(0).Type(), "net/http", "Request")
}

// isPlumbing reports whether f is a transport or a dialler that passes on a call which is counted where it is made.
func (f *function) isPlumbing(fn *types.Func) bool {
	if fn.Name() == "RoundTrip" {
		return f.signature != nil && types.Identical(f.signature, fn.Signature())
	}
	return f.escapes && fn.Pkg() != nil && slices.Contains([]string{"net", "crypto/tls"}, fn.Pkg().Path()) &&
		f.signature.Results().Len() == 2 && shape.Is(f.signature.Results().At(0).Type(), "net", "Conn")
}

// isGivenWrapper recognises a library's helper that sends through its argument, such as a Redis script's Run.
func (a *auditor) isGivenWrapper(c *call) bool {
	for i, arg := range c.args {
		iface, ok := paramType(c.signature, i).Underlying().(*types.Interface)
		if ok && !iface.Empty() && arg.all() != nil && !slices.ContainsFunc(arg.all(), func(v *value) bool { return v.kind != wrapperValue }) {
			return true
		}
	}
	return false
}

// wrapperFor returns a wrapper that has the target's method and wraps, or is meant for, its type.
func (a *auditor) wrapperFor(t target, caller *load.Package) *wrapper {
	if t.on == nil {
		return nil
	}
	var unwired *wrapper
	for _, w := range a.wrappersWith(t.fn.Name()) {
		iface, _ := t.on.Underlying().(*types.Interface)
		same := func(v *value) bool {
			return v.kind == libraryValue && outbound.TypeName(v.typ) == outbound.TypeName(t.on)
		}
		switch {
		case a.isAnotherPrograms(w, caller):
		case slices.ContainsFunc(w.next.all(), same), w.constructed && t.unseen && iface != nil && types.Implements(w.iface, iface):
			return w
		case !w.constructed && (unwired == nil || w.client != nil && w.client.Package == caller) && types.AssignableTo(t.on, w.iface):
			unwired = w
		}
	}
	return unwired
}

func (a *auditor) isAnotherPrograms(w *wrapper, caller *load.Package) bool {
	return w.client != nil && w.client.Package.Name == "main" && w.client.Package != caller && !a.DependsOn(w.client.Package.Path, caller)
}

func (a *auditor) wrappersWith(method string) []*wrapper {
	if a.byMethod == nil {
		a.byMethod = make(map[string][]*wrapper)
		for _, w := range a.wrappers {
			for fn := range w.iface.Underlying().(*types.Interface).Methods() {
				a.byMethod[fn.Name()] = append(a.byMethod[fn.Name()], w)
			}
		}
	}
	return a.byMethod[method]
}

// explainBare says why a call in an implementation is not guarded after all.
func (a *auditor) explainBare(in *function, finding *Finding) {
	declared := in.declared()
	switch w := declared.implements; {
	case in.breach != nil && in.breach.via != nil:
		w = in.breach.via
		fallthrough
	case w != nil && w.forwarded != "":
		finding.Kind, finding.Remedy = Skipped, w.remedy()
		finding.Message = fmt.Sprintf("is behind %s, which is forwarded without a policy (%s)", w.fullName(), w.forwarded)
	case in.breach != nil:
		finding.Kind, finding.Remedy = Bypass, in.breach.to.implements.wrapper.remedy()
		finding.Message = "is also reached without its wrapper, from " + diag.Place(a.Dir, a.Fset.Position(in.breach.call.expr.Pos()))
	case in.reach&throughWrapper != 0:
		finding.Message = "is in a function that is called both behind a wrapper and without one"
	case a.unwired[declared] != nil:
		finding.Remedy = a.unwired[declared].remedy()
	}
}

func (f *function) declared() *function {
	for f.parent != nil {
		f = f.parent
	}
	return f
}

// checkBreaches reports the calls that reach an implementation without its wrapper's policy.
func (a *auditor) checkBreaches() {
	leaks := make(map[*call]bool)
	for _, finding := range a.report.Findings {
		if finding.breach != nil {
			leaks[finding.breach.call] = true
		}
	}
	reported := make(map[*call]bool)
	for _, f := range a.functions {
		for _, e := range f.edges {
			if !e.isBreach() || reported[e.call] || f.generated || f.reach&directly == 0 || f.reach&throughWrapper != 0 || f.breach != nil {
				continue
			}
			switch w := e.to.implements; {
			case e.call.accepted != nil:
				a.used[e.call.accepted] = true
			case e.via != nil && leaks[e.call]:
				a.add(e.call, Finding{Kind: Skipped, Call: e.via.fullName(), Message: "is forwarded without a policy (" + e.via.forwarded + ")", Remedy: e.via.remedy()})
			case e.via == nil && w.forwarded == "":
				a.add(e.call, Finding{Kind: Bypass, Call: e.to.name, Message: "goes round the wrapper that " + w.constructor.Name() + " makes", Remedy: w.wrapper.remedy()})
			default:
				continue
			}
			reported[e.call] = true
		}
	}
}

func (a *auditor) checkAcceptances() {
	for _, pkg := range a.Packages {
		for _, file := range pkg.Files {
			for _, acceptance := range file.Acceptances {
				if pkg.Root && !pkg.ForTest && !a.used[acceptance] {
					a.report.Findings = append(a.report.Findings, Finding{Kind: Unused, Pos: acceptance.Pos, Package: pkg.Path, Message: "this unguarded directive accepts nothing: remove it"})
				}
			}
		}
	}
}

// add reports a finding at a call. Its message lacks the subject.
func (a *auditor) add(c *call, finding Finding) {
	finding = a.at(c, finding)
	finding.Message = finding.Call + " " + finding.Message
	a.report.Findings = append(a.report.Findings, finding)
}

// at fills in what a finding takes from its call.
func (a *auditor) at(c *call, finding Finding) Finding {
	if finding.Call == "" {
		finding.Call = c.name()
	}
	finding.Pos, finding.Package, finding.Function = a.Fset.Position(c.expr.Pos()), c.in.pkg.Path, c.in.name
	finding.pkg, finding.breach, finding.text = c.in.pkg, c.in.breach, digest(c.expr)
	return finding
}

// name returns what is called, as the source has it.
func (c *call) name() string {
	named := c.callee
	for i := 0; named == nil; i++ {
		if c.targets[i].fn != nil {
			named = &c.targets[i].callee
		}
	}
	if on := outbound.TypeName(named.on); on != nil {
		return on.Pkg().Name() + "." + on.Name() + "." + named.fn.Name()
	}
	return outbound.FuncName(named.fn)
}
