package templates

import (
	"bytes"
	"fmt"
	"path"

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

// Helper is a function that puts a guard on what a library has opened.
type Helper struct {
	Package, Name string
	Library       string // Sqlx, MustSqlx, Gorm, EntDriver or Ent
	Guard         string // the variable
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

// RenderHelper returns the formatted source of a helper's file.
func RenderHelper(view Helper) ([]byte, error) {
	im := NewImports(nil)
	h := helper{view, im}
	declaration := map[string]func() jen.Code{
		"Sqlx": h.sqlx, "MustSqlx": h.mustSqlx, "Gorm": h.gorm, "EntDriver": h.entDriver, "Ent": h.ent,
	}[view.Library]()
	return handFile(view.Package, nil, im, declaration)
}

type helper struct {
	Helper
	im *Imports
}

const (
	pkgSqlx   = "github.com/jmoiron/sqlx"
	pkgGorm   = "gorm.io/gorm"
	pkgEnt    = "entgo.io/ent/dialect"
	pkgEntSQL = pkgEnt + "/sql"
)

func (h helper) over(db jen.Code) jen.Code { return selector(h.Guard, "Over").Call(db) }

// opened declares a function that takes and returns the two results of a library's Open.
func (h helper) opened(pkg, typeName, param string, body ...jen.Code) jen.Code {
	opened := jen.Op("*").Add(h.im.ref(pkg, typeName))
	failed := jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Id(param), jen.Err()))
	return documented(
		jen.Func().Id(h.Name).Params(jen.Id(param).Add(opened), jen.Err().Error()).Params(opened, jen.Error()).Block(append([]jen.Code{failed}, body...)...),
		fmt.Sprintf("%s puts [%s] on a database that package %s has just opened.", h.Name, h.Guard, path.Base(pkg)))
}

func (h helper) sqlx() jen.Code {
	return h.opened(pkgSqlx, "DB", "db", selector("db", "DB").Op("=").Add(h.over(selector("db", "DB"))), jen.Return(jen.Id("db"), jen.Nil()))
}

func (h helper) mustSqlx() jen.Code {
	db := jen.Op("*").Add(h.im.ref(pkgSqlx, "DB"))
	return documented(jen.Func().Id(h.Name).Params(jen.Id("db").Add(db)).Add(db).Block(
		selector("db", "DB").Op("=").Add(h.over(selector("db", "DB"))),
		jen.Return(jen.Id("db"))),
		fmt.Sprintf("%s puts [%s] on a database that package sqlx has just opened.", h.Name, h.Guard))
}

func (h helper) gorm() jen.Code {
	pool := selector("db", "ConnPool")
	return h.opened(pkgGorm, "DB", "db",
		jen.Id("pool").Op(":=").Op("&").Add(pool),
		jen.If(jen.List(jen.Id("prepared"), jen.Id("ok")).Op(":=").Add(pool).Assert(jen.Op("*").Add(h.im.ref(pkgGorm, "PreparedStmtDB"))), jen.Id("ok")).Block(
			jen.Id("pool").Op("=").Op("&").Add(selector("prepared", "ConnPool"))),
		jen.If(jen.List(jen.Id("plain"), jen.Id("ok")).Op(":=").Parens(jen.Op("*").Id("pool")).Assert(jen.Op("*").Add(h.im.ref("database/sql", "DB"))), jen.Id("ok")).Block(
			jen.Op("*").Id("pool").Op("=").Add(h.over(jen.Id("plain"))),
			selector("db", "Statement", "ConnPool").Op("=").Add(pool)),
		jen.Return(jen.Id("db"), jen.Nil()))
}

func (h helper) entDriver() jen.Code {
	return h.opened(pkgEntSQL, "Driver", "driver",
		jen.Return(h.im.ref(pkgEntSQL, "OpenDB").Call(selector("driver", "Dialect").Call(), h.over(selector("driver", "DB").Call())), jen.Nil()))
}

func (h helper) ent() jen.Code {
	open := func(result jen.Code) *jen.Statement {
		return jen.Func().Params(jen.List(jen.Id("driverName"), jen.Id("dataSource")).String(), jen.Id("options").Op("...").Id("O")).Params(result, jen.Error())
	}
	client := jen.Op("*").Id("C")
	return documented(jen.Func().Id(h.Name).Types(jen.List(jen.Id("C"), jen.Id("O")).Any()).Params(
		jen.Id("newClient").Func().Params(jen.Op("...").Id("O")).Add(client),
		jen.Id("withDriver").Func().Params(h.im.ref(pkgEnt, "Driver")).Id("O"),
	).Add(open(client)).Block(jen.Return(open(client).Block(
		jen.List(jen.Id("db"), jen.Err()).Op(":=").Add(selector(h.Guard, "Open")).Call(jen.Id("driverName"), jen.Id("dataSource")),
		jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Nil(), jen.Err())),
		jen.Id("driver").Op(":=").Id("withDriver").Call(h.im.ref(pkgEntSQL, "OpenDB").Call(jen.Id("driverName"), jen.Id("db"))),
		jen.Return(jen.Id("newClient").Call(jen.Append(jen.Id("options"), jen.Id("driver")).Op("...")), jen.Nil()),
	))), fmt.Sprintf("%s returns the Open of a package that ent has generated, with [%s] on its database.", h.Name, h.Guard))
}
