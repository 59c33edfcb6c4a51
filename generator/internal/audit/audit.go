// Package audit finds the outbound calls of some packages, and says which of them a policy guards.
//
// It takes what package flow has found of each call, and gives a [Report]. A call is counted as guarded
// only on what the source shows, and never by what a function is called.
package audit

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Run audits the matched packages, which must have been loaded with function bodies.
func Run(loaded *load.Program, clients []*model.Client) *Report {
	a := &auditor{
		Program: flow.Analyze(loaded, clients, func(pkg *load.Package) bool { return pkg.Root && !pkg.ForTest }), report: &Report{dir: loaded.Dir}, network: load.NewNetwork(loaded),
		used: make(map[*scan.Acceptance]bool), unwired: make(map[*flow.Function]*flow.Wrapper), fronts: make(map[*types.TypeName]*front),
		relying: make(map[*flow.Function]bool), unjudged: make(map[string][]*flow.Call), judged: make(map[string]bool),
		onFields: make(map[string][]string), wirings: make(map[*flow.Wrapper]*Wiring), meantFor: make(map[*flow.Call]*Wiring),
	}
	a.checkWiring()
	calls := slices.DeleteFunc(slices.Clone(a.Calls), func(c *flow.Call) bool { return c.In.Generated })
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
	a.report.RunsOnce = func(fn *types.Func) bool { return a.Body(fn) != nil && a.Body(fn).RunsOnce(false) }
	return a.report
}

type auditor struct {
	*flow.Program
	report   *Report
	used     map[*scan.Acceptance]bool
	byMethod map[string][]*flow.Wrapper
	unwired  map[*flow.Function]*flow.Wrapper // the methods that a wrapper would call if it were constructed
	wirings  map[*flow.Wrapper]*Wiring        // of those in the audited packages that are never made
	meantFor map[*flow.Call]*Wiring           // the one of those that would guard a call
	relying  map[*flow.Function]bool          // those with an outbound call that a wrapper's deadline reaches

	bare     []*bareCall
	fronts   map[*types.TypeName]*front
	onFields map[string][]string // the other methods that are called on a field with a client's type, by import/path.Type

	// These are about libraries without a description, by import path.
	network  *load.Network
	unjudged map[string][]*flow.Call
	judged   map[string]bool // some of its calls are guarded or accepted
}

// judge counts a call if it is outbound, and reports it if it is not guarded.
func (a *auditor) judge(c *flow.Call) {
	var worst Finding
	var sent, unconnected []flow.Target // the latter go through no guarded connection
	var covers []flow.Cover
	wrappable := false // it has only its connection's guard
	for _, t := range c.Targets {
		finding, ok := a.judgeTarget(c, t)
		if !ok {
			continue
		}
		sent = append(sent, t)
		connected := a.ConnectionCover(c, t)
		if connected == flow.Uncovered {
			unconnected = append(unconnected, t)
			covers = append(covers, c.WrapperCover(t))
			a.explainRoute(t, &finding)
		} else {
			wrappable = wrappable || finding.Kind == Bare
			covers, finding = append(covers, max(connected, c.CoverAbove(t))), Finding{}
		}
		if slices.Index(severities, finding.Kind) > slices.Index(severities, worst.Kind) {
			worst = finding
		}
	}
	if sent == nil || isLifeCycle(c, sent[0]) {
		a.noteOnField(c)
	}
	if sent == nil {
		a.noteUnjudged(c)
		return
	}
	switch reach := c.In.Reach; {
	case worst.Kind == "" || reach == flow.ThroughWrapper:
		worst = a.checkDeadline(c, unconnected)
		if worst.Kind == "" {
			a.report.count(flow.Weakest(covers))
			if wrappable && reach&flow.Directly != 0 {
				a.bare = append(a.bare, &bareCall{Call: c, finding: noFinding})
			}
			return
		}
	case c.Accepted == nil && isLifeCycle(c, sent[0]):
		a.report.LifeCycle++
		return
	case reach&flow.Directly == 0:
		worst.Kind, worst.Message = Unknown, "is in a function that may be reached without a wrapper"
	case worst.Kind == Bare:
		a.explainBare(c.In, &worst)
	}
	if c.Accepted != nil || c.In.Reach&^flow.ThroughWrapper == flow.ThroughAccepted {
		a.accept(c)
		return
	}
	a.report.Total++
	if worst.Kind == Bare || worst.Kind == Unknown && c.In.Reach&flow.Directly != 0 {
		a.bare = append(a.bare, &bareCall{Call: c, finding: len(a.report.Findings)})
	}
	a.add(c, worst)
}

// accept counts a call that an unguarded directive is about.
func (a *auditor) accept(c *flow.Call) {
	a.used[c.Accepted] = true
	a.report.Total++
	a.report.Accepted++
}

// severities orders what a call's targets can be. The empty kind is a guarded one.
var severities = []Kind{"", Unknown, Skipped, Bare, Bypass}

// judgeTarget reports whether a target is outbound, and returns what is wrong with it, if anything.
func (a *auditor) judgeTarget(c *flow.Call, t flow.Target) (Finding, bool) {
	if t.Body != nil || isPlumbing(c.In, t.Fn) || t.IsLocal() {
		return Finding{}, false
	}
	if t.Wrapped != nil {
		sends := slices.ContainsFunc(a.Behind(t.Wrapped), func(inner flow.Target) bool {
			return inner.Body == nil && inner.Wrapped == nil && (flow.IsOutbound(inner.Callee) || inner.Unseen && isDoer(inner.Fn))
		})
		if t.Wrapped.Forwarded == "" {
			return Finding{}, sends
		}
		return Finding{Kind: Skipped, Message: "is forwarded without a policy (" + t.Wrapped.Forwarded + ")", Remedy: forwardedRemedy(t.Wrapped)}, sends
	}
	sent, ok := outbound.Of(t.Fn, t.On)
	switch {
	case !ok:
		return Finding{Kind: Unknown, Message: unseenClient}, t.Unseen && isDoer(t.Fn)
	case c.SendsThroughWrapper(t):
		return Finding{}, true
	}
	finding := Finding{Kind: Bare, Message: "is not guarded", Remedy: libraryRemedy(t, sent), NoDeadline: !c.MayHaveDeadline(t)}
	if t.On == nil {
		t.On = concreteWrap(t.Fn, sent) // http.Get is a client's Get
	}
	switch w := a.wrapperFor(t, c.In.Pkg); {
	case w == nil:
	case !w.Constructed:
		finding.Remedy, a.meantFor[c] = wrapperRemedy(w), a.wirings[w]
	case t.Unseen || flow.Rewraps(c.Targets):
		return Finding{Kind: Unknown, Message: unseenClient}, true
	default:
		finding.Kind, finding.Message, finding.Remedy = Bypass, "goes round the wrapper that "+w.Constructor.Name()+" makes", wrapperRemedy(w)
	}
	return finding, true
}

const unseenClient = "is called on a value that may or may not be a wrapper"

func isDoer(fn *types.Func) bool {
	return fn.Name() == "Do" && fn.Signature().Params().Len() == 1 && shape.IsPointerTo(fn.Signature().Params().At(0).Type(), "net/http", "Request")
}

// isPlumbing reports whether f is a transport or a dialler that passes on a call which is counted where it is made.
func isPlumbing(f *flow.Function, fn *types.Func) bool {
	if fn.Name() == "RoundTrip" {
		return f.Signature != nil && types.Identical(f.Signature, fn.Signature())
	}
	return f.Escapes && fn.Pkg() != nil && slices.Contains([]string{"net", "crypto/tls"}, fn.Pkg().Path()) &&
		f.Signature.Results().Len() == 2 && shape.Is(f.Signature.Results().At(0).Type(), "net", "Conn")
}

// wrapperFor returns a wrapper that has the target's method and wraps, or is meant for, its type.
func (a *auditor) wrapperFor(t flow.Target, caller *load.Package) *flow.Wrapper {
	if t.On == nil {
		return nil
	}
	var unwired *flow.Wrapper
	for _, w := range a.wrappersWith(t.Fn.Name()) {
		iface, _ := t.On.Underlying().(*types.Interface)
		switch {
		case a.isAnotherPrograms(w, caller):
		case w.Wraps(t.On), w.Constructed && t.Unseen && iface != nil && types.Implements(w.Iface, iface):
			return w
		case !w.Constructed && (unwired == nil || w.Client != nil && w.Client.Package == caller) && types.AssignableTo(t.On, w.Iface):
			unwired = w
		}
	}
	return unwired
}

func (a *auditor) isAnotherPrograms(w *flow.Wrapper, caller *load.Package) bool {
	return w.Client != nil && w.Client.Package.Name == "main" && w.Client.Package != caller && !a.DependsOn(w.Client.Package.Path, caller)
}

func (a *auditor) wrappersWith(method string) []*flow.Wrapper {
	if a.byMethod == nil {
		a.byMethod = make(map[string][]*flow.Wrapper)
		for _, w := range a.Wrappers {
			for fn := range w.Iface.Underlying().(*types.Interface).Methods() {
				a.byMethod[fn.Name()] = append(a.byMethod[fn.Name()], w)
			}
		}
	}
	return a.byMethod[method]
}

// explainBare says why a call in an implementation is not guarded after all.
func (a *auditor) explainBare(in *flow.Function, finding *Finding) {
	declared := in.Declared()
	switch w := declared.Implements; {
	case in.Breach != nil && in.Breach.Via != nil:
		w = in.Breach.Via
		fallthrough
	case w != nil && w.Forwarded != "":
		finding.Kind, finding.Remedy = Skipped, forwardedRemedy(w)
		finding.Message = fmt.Sprintf("is behind %s, which is forwarded without a policy (%s)", w.FullName(), w.Forwarded)
	case in.Breach != nil:
		finding.Kind, finding.Remedy = Bypass, wrapperRemedy(in.Breach.To.Implements.Wrapper)
		finding.Message = "is also reached without its wrapper, from " + diag.Place(a.Dir, a.Fset.Position(in.Breach.Call.Expr.Pos()))
	case in.Reach&flow.ThroughWrapper != 0:
		finding.Message = "is in a function that is called both behind a wrapper and without one"
	case a.unwired[declared] != nil:
		finding.Remedy = wrapperRemedy(a.unwired[declared])
	}
}

// checkBreaches reports the calls that reach an implementation without its wrapper's policy.
func (a *auditor) checkBreaches() {
	leaks := make(map[*flow.Call]bool)
	for _, finding := range a.report.Findings {
		if finding.breach != nil {
			leaks[finding.breach.Call] = true
		}
	}
	reported := make(map[*flow.Call]bool)
	for _, f := range a.Functions {
		for _, e := range f.Edges {
			if !e.IsBreach() || reported[e.Call] || f.Generated || f.Reach&flow.Directly == 0 || f.Reach&flow.ThroughWrapper != 0 || f.Breach != nil {
				continue
			}
			switch w := e.To.Implements; {
			case e.Call.Accepted != nil:
				a.used[e.Call.Accepted] = true
			case e.Via != nil && leaks[e.Call]:
				a.add(e.Call, Finding{Kind: Skipped, Call: e.Via.FullName(), Message: "is forwarded without a policy (" + e.Via.Forwarded + ")", Remedy: forwardedRemedy(e.Via)})
			case e.Via == nil && w.Forwarded == "":
				a.add(e.Call, Finding{Kind: Bypass, Call: e.To.Name, Message: "goes round the wrapper that " + w.Constructor.Name() + " makes", Remedy: wrapperRemedy(w.Wrapper)})
			default:
				continue
			}
			reported[e.Call] = true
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
func (a *auditor) add(c *flow.Call, finding Finding) {
	finding = a.at(c, finding)
	finding.Message = finding.Call + " " + finding.Message
	a.report.Findings = append(a.report.Findings, finding)
}

// at fills in what a finding takes from its call.
func (a *auditor) at(c *flow.Call, finding Finding) Finding {
	if finding.Call == "" {
		finding.Call = c.Name()
	}
	finding.Pos, finding.Package, finding.Function = a.Fset.Position(c.Expr.Pos()), c.In.Pkg.Path, c.In.Name
	finding.pkg, finding.breach, finding.text = c.In.Pkg, c.In.Breach, digest(c.Expr)
	return finding
}
