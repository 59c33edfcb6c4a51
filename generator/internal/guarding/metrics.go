package guarding

import (
	"go/ast"
	"slices"

	"github.com/resilgen/resilgen/templates"
)

const prometheus = "github.com/prometheus/client_golang/prometheus"

// joinMetrics finds where the program publishes its metrics, and edits it if ours have to be added there.
// They join in one place only, since a program may gather several registries into one answer.
func (j *job) joinMetrics() templates.Metrics {
	var used []string
	var registries []expression
	j.inspect(j.inUse, func(f *file, n ast.Node, path []ast.Node) {
		selector, ok := n.(*ast.SelectorExpr)
		if !ok || !j.isForeign(f.TypesInfo.Uses[selector.Sel]) {
			return
		}
		name := f.TypesInfo.Uses[selector.Sel].Pkg().Path() + "." + selector.Sel.Name
		used = append(used, name)
		if call, isCall := path[len(path)-1].(*ast.CallExpr); isCall && name == prometheus+".NewRegistry" && !f.generated {
			registries = append(registries, expression{call, f})
		}
	})
	uses := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(used, name) })
	}
	switch {
	case uses(prometheus+"/promhttp.Handler", prometheus+".DefaultGatherer"):
		return templates.DefaultPrometheus
	case len(registries) == 1:
		made := registries[0]
		j.wrap(made.file, made.Expr, j.qualifier(made.file, j.home.path, made.Pos())+"."+templates.WithMetrics+"(", ")")
		return templates.OwnPrometheus
	case uses("go.opentelemetry.io/otel.SetMeterProvider"):
		return templates.OpenTelemetry
	case uses(prometheus+".MustRegister", prometheus+".Register", prometheus+".DefaultRegisterer"):
		return templates.DefaultPrometheus
	}
	return templates.NoMetrics
}
