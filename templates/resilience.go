package templates

import (
	"bytes"
	"fmt"

	"github.com/dave/jennifer/jen"
)

// This file has the package that resilgen init --all writes. It is the user's to edit.

// The names in it that the program is edited to use.
const (
	Registry    = "Registry"
	WithMetrics = "WithMetrics"
)

// Metrics is where a program publishes its own metrics.
type Metrics uint8

// The places.
const (
	NoMetrics         Metrics = iota
	DefaultPrometheus         // the default registry
	OwnPrometheus             // a registry that the program makes
	OpenTelemetry             // the global provider
)

// String returns the system's name, or "".
func (m Metrics) String() string {
	return [...]string{"", "Prometheus", "Prometheus", "OpenTelemetry"}[m]
}

// Resilience is the package's first file.
type Resilience struct {
	Package     string
	Generate    string // the go:generate line
	HasRegistry bool   // another file declares it
	Metrics     Metrics
}

// Dependency is the file of one dependency's policy.
type Dependency struct {
	Package                          string
	Variable, Interface, Constructor string
	Title                            string // of its kind of connection
	GuardPackage                     string
	Directives                       []string // without //resil:
	// These are the import path, the package and the name of a profile to embed, if there is one.
	ProfilePath, ProfileName, Profile string
}

// handFile renders a file whose declarations refer to packages through im.
func handFile(name string, doc []string, im *Imports, declarations ...jen.Code) ([]byte, error) {
	file := jen.NewFile(name)
	for _, line := range doc {
		file.PackageComment(line)
	}
	file.Add(im.declaration())
	for _, declaration := range declarations {
		file.Add(declaration)
	}
	var source bytes.Buffer
	err := file.Render(&source)
	return source.Bytes(), err
}

// RenderResilience returns the formatted source of the package's first file.
func RenderResilience(view Resilience) ([]byte, error) {
	const prometheus = "github.com/prometheus/client_golang/prometheus"
	im := NewImports(nil)
	collector := func() jen.Code { return im.ref(runtimeRoot+"resilprom", "NewCollector").Call(jen.Id(Registry)) }
	logged := func(results, call jen.Code) jen.Code {
		return jen.If(jen.Add(results).Op(":=").Add(call), jen.Err().Op("!=").Nil()).Block(
			selector(Registry, "Logger").Call().Dot("Error").Call(jen.Lit("resil: cannot add the metrics"), jen.Lit("error"), jen.Err()))
	}

	declarations := []jen.Code{jen.Line().Comment(view.Generate)}
	if !view.HasRegistry {
		declarations = append(declarations, documented(jen.Var().Id(Registry).Op("=").Add(im.ref(pkgResil, "NewRegistry")).Call(),
			Registry+" holds the breakers and the statistics of every dependency. Give it to typed wrappers too."))
	}
	start := []jen.Code{
		jen.Comment("This serves the status page on RESIL_LISTEN, and watches the file in RESIL_SETTINGS, each only if it is set."),
		im.ref(runtimeRoot+"resilenv", "Start").Call(im.ref(pkgContext, "Background").Call(), jen.Id(Registry)),
	}
	switch view.Metrics {
	case DefaultPrometheus:
		start = append(start, logged(jen.Err(), im.ref(prometheus, "Register").Call(collector())))
	case OpenTelemetry:
		provider := im.ref("go.opentelemetry.io/otel", "GetMeterProvider").Call()
		start = append(start, logged(jen.List(jen.Id("_"), jen.Err()), im.ref(runtimeRoot+"resilotel", "Metrics").Call(jen.Id(Registry), provider)))
	case NoMetrics, OwnPrometheus:
	}
	declarations = append(declarations, jen.Line().Func().Id("init").Params().Block(start...))
	if view.Metrics == OwnPrometheus {
		registry := jen.Op("*").Add(im.ref(prometheus, "Registry"))
		declarations = append(declarations, documented(jen.Func().Id(WithMetrics).Params(jen.Id("metrics").Add(registry)).Add(registry).Block(
			selector("metrics", "MustRegister").Call(collector()),
			jen.Return(jen.Id("metrics"))),
			WithMetrics+" adds the dependencies' metrics to a new registry, and returns it."))
	}
	return handFile(view.Package, []string{
		fmt.Sprintf("Package %s holds the policy of each dependency that the program connects to.", view.Package),
		"Edit the annotations, and then run go generate.",
	}, im, declarations...)
}

// RenderDependency returns the formatted source of a dependency's file.
func RenderDependency(view Dependency) ([]byte, error) {
	im := NewImports(nil)
	embedded := []jen.Code{im.ref(runtimeRoot+view.GuardPackage, "Connection")}
	if view.Profile != "" {
		embedded = append(embedded, selector(im.Name(view.ProfilePath, view.ProfileName), view.Profile))
	}
	policy := jen.Line()
	for _, directive := range view.Directives {
		policy.Comment("//resil:" + directive).Line()
	}
	guard := jen.Var().Id(view.Variable).Op("=").Add(im.ref(pkgResil, "Must")).Call(jen.Id(view.Constructor).Call(jen.Id(Registry)))
	return handFile(view.Package, nil, im,
		documented(guard, fmt.Sprintf("%s guards %s connections with the policy below.", view.Variable, view.Title)),
		policy.Type().Id(view.Interface).Interface(embedded...))
}
