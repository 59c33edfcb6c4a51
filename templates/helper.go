package templates

import (
	"fmt"
	"path"

	"github.com/dave/jennifer/jen"
)

// This file has the functions that resilgen init --all writes for libraries which the runtime does not import.

// Helper is a function that puts a guard on what a library has opened.
type Helper struct {
	Package, Name string
	Library       string // Sqlx, MustSqlx, Gorm, EntDriver or Ent
	Guard         string // the variable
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
