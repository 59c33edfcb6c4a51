package audit

import (
	"slices"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/flow"
)

// This file has the findings about connections.

// explainRoute adds what is known of its connections to the finding about a target that they do not protect.
func (a *auditor) explainRoute(t flow.Target, finding *Finding) {
	r := t.Route
	if r == nil || finding.Kind != Bare && finding.Kind != Unknown {
		return
	}
	sent, _ := t.Outbound()
	isShorthand := flow.OwnKind(sent) == connection.HTTP && t.Fn.Signature().Recv() == nil
	awaitsWrapper := finding.Remedy.Dependency != sent.Dependency
	finding.Remedy.AtConnection = !awaitsWrapper && (isShorthand || slices.ContainsFunc(r.Open, canBeGuarded))
	switch {
	case r.Open != nil && a.HasGuardedPlace(r.Open[0].Kind):
		finding.Message = "is not guarded on the connection that is made at " + diag.Place(a.Dir, a.Fset.Position(r.Open[0].Node.Pos()))
	case r.IsBare() && r.Maker != "" && a.HasGuardedPlace(flow.OwnKind(sent)):
		finding.Message = "is not guarded on the client that " + r.Maker + " makes"
	case r.IsBare():
	case r.HasGuard() && !r.Lost:
		finding.Kind, finding.Message = Unknown, "goes through a guard whose policy is not in these packages"
	case r.HasGuard() || r.Lost && a.HasGuardedPlace(flow.OwnKind(sent)):
		finding.Kind, finding.Message = Unknown, "is made on a connection that may or may not have a guard"
	}
}

func canBeGuarded(at *flow.Place) bool { return at.Form != connection.Unreachable }

// judgeProxies counts each reverse proxy as one outbound call, where it is made.
func (a *auditor) judgeProxies() {
	for _, c := range a.Proxies {
		t := c.Targets[0]
		covered := max(a.ConnectionCover(c, t), c.ProxyCover())
		finding := Finding{Kind: Bare, Call: "httputil.ReverseProxy", Message: "is not guarded", Remedy: Remedy{Dependency: "net/http/httputil.ReverseProxy", AtConnection: true}}
		if t.Route.HasGuard() && !t.Route.IsBare() {
			finding.Kind, finding.Message = Unknown, "goes through a guard whose policy is not in these packages"
		}
		switch {
		case c.In.Generated:
		case covered != flow.Uncovered:
			a.report.count(covered)
		case c.Accepted != nil:
			a.accept(c)
		default:
			a.report.Total++
			a.add(c, finding)
		}
	}
}
