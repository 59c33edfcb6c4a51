package library_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// sources have the shapes of the libraries' packages. The conformance suite uses the real ones.
type sources map[string]string

var world = sources{
	"context":  `package context; type Context interface{ Err() error }`,
	"net/http": `package http; type Header map[string][]string; type Response struct{}; type Client struct{}; func Get(); func NewRequest(); func (*Client) Do()`,
	"database/sql": `package sql; type Result interface{}; type NullString struct{}; type DB struct{}
		func (*DB) ExecContext(); func (*DB) Stats()`,
	"github.com/jackc/pgx/v4":                `package pgx; type Rows interface{}`,
	"github.com/google/go-github/v60/github": `package github; import "net/http"; type Response struct{ *http.Response }`,
	"github.com/redis/go-redis/v9": `package redis; import "context"
		type Cmdable interface{ Get(context.Context) }; type Pipeliner interface{ Cmdable; Exec(context.Context) }`,
	"gorm.io/gorm": `package gorm; type DB struct{}; func (*DB) First(); func (*DB) Where()`,
	"app": `package app
		import ("database/sql"; "net/http"; "github.com/jackc/pgx/v4"; "github.com/google/go-github/v60/github")
		type Parsed struct{ Raw *http.Response }
		type User struct{ Name sql.NullString }
		type Cache struct{ *sql.DB }
		type C interface {
			Plain() error
			Exec() (sql.Result, error)
			Each(func([]pgx.Rows)) (sql.Result, error)
			Headers(http.Header) error
			Parse() (*Parsed, error)
			Find() (User, error)
			Repository() (*github.Response, error)
		}`,
}

func (s sources) Import(importPath string) (*types.Package, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", s[importPath], 0)
	if err != nil {
		return nil, err
	}
	return (&types.Config{Importer: s, IgnoreFuncBodies: true}).Check(importPath, fset, []*ast.File{file}, nil)
}

// find returns the function "import/path F" or the method "import/path T M", and the type that it is called on.
func find(t *testing.T, text string) (fn *types.Func, on types.Type) {
	t.Helper()
	words := strings.Fields(text)
	pkg, err := world.Import(words[0])
	if err != nil {
		t.Fatal(err)
	}
	obj := pkg.Scope().Lookup(words[1])
	if len(words) > 2 {
		on = obj.Type()
		obj, _, _ = types.LookupFieldOrMethod(on, true, pkg, words[2])
	}
	return obj.(*types.Func), on
}

func TestLibraryIsRecognisedFromTheMethodAlone(t *testing.T) {
	for _, test := range []struct{ method, generatorImports, want string }{
		{"app C Plain", "", ""},
		{"app C Plain", "net/http", ""},
		{"app C Plain", "connectrpc.com/connect", "connect"},
		{"app C Plain", "database/sql github.com/jackc/pgx/v5", "pgx"},
		{"app C Exec", "", "sql"},
		{"app C Each", "", "pgx"},
		{"app C Headers", "", ""},
		{"app C Parse", "", "http"},
		{"app C Find", "", ""},
		{"app C Repository", "", "github"},
		{"github.com/redis/go-redis/v9 Cmdable Get", "", "redis"},
	} {
		fn, _ := find(t, test.method)
		if got := strings.Join(library.Names(library.Of(fn, strings.Fields(test.generatorImports))), ","); got != test.want {
			t.Errorf("%s, beside %q: got %q, want %q", test.method, test.generatorImports, got, test.want)
		}
	}
}

func TestOutbound(t *testing.T) {
	const local, redis = "local", "github.com/redis/go-redis/v9"
	for function, want := range map[string]string{
		"net/http Get":            "net/http.Client",
		"net/http NewRequest":     local,
		"net/http Client Do":      "net/http.Client",
		"database/sql DB Stats":   local,
		"app Cache ExecContext":   "database/sql.DB",
		"app C Exec":              local,
		redis + " Cmdable Get":    redis + ".UniversalClient",
		redis + " Pipeliner Get":  local,
		redis + " Pipeliner Exec": redis + ".UniversalClient",
		"gorm.io/gorm DB Where":   local,
		"gorm.io/gorm DB First":   "",
	} {
		call, ok := library.Outbound(find(t, function))
		if ok == (want == local) || ok && (call.Wrap != want || (call.Advice == "") == (want == "")) {
			t.Errorf("%s: got %+v, %v, want %q", function, call, ok, want)
		}
	}
}

func TestReads(t *testing.T) {
	const redis = "github.com/redis/go-redis/v9"
	for function, want := range map[string]bool{redis + " Cmdable Get": true, redis + " Pipeliner Exec": false, "net/http Get": false, "app C Find": false} {
		if fn, _ := find(t, function); library.Reads(fn) != want {
			t.Errorf("%s: want %v", function, want)
		}
	}
}

func TestPackageIsFoundInAnyMajorVersion(t *testing.T) {
	wanted := library.Package{Path: "github.com/google/go-github/v93/github"}
	for module, want := range map[string]string{
		"github.com/google/go-github/v60": "github.com/google/go-github/v60/github",
		"github.com/google/go-github":     "github.com/google/go-github/github",
		"github.com/google/go-git":        "",
	} {
		if got, ok := wanted.In(module); ok != (want != "") || ok && (got != want || !wanted.Matches(got)) {
			t.Errorf("%s: got %q, %v, want %q", module, got, ok, want)
		}
	}
}

func TestDescriptionsAreWellFormed(t *testing.T) {
	for _, l := range library.All() {
		if l.Title == "" || l.Packages == nil || slices.Contains(library.WithBases([]*library.Library{l}), nil) {
			t.Errorf("%s lacks a title or a package, or is like nothing", l.Name)
		}
		entries := l.Usual
		for _, a := range l.Annotations {
			if a.ListsErrors() {
				entries = append(slices.Clip(entries), a.Value.List...)
			} else if a.Remark == "" {
				t.Errorf("%s gives no reason for init to write", a.Pos)
			}
			for _, pattern := range a.Methods {
				if _, err := path.Match(pattern, ""); err != nil {
					t.Errorf("%s: %v", a.Pos, err)
				}
			}
		}
		for _, entry := range entries {
			if entry[0] >= '3' && entry[0] <= '5' || strings.HasPrefix(entry, "resil") {
				continue
			}
			ref, ok := scan.ParseReference(entry)
			if !ok || len(ref.Names) != 2 || !slices.ContainsFunc(l.Packages, func(p library.Package) bool { return p.Qualifier == ref.Names[0] }) {
				t.Errorf("%s: %s is not in a package of the description", l.Name, entry)
			}
		}
	}
}

func TestPartialResultsAndTokens(t *testing.T) {
	if nats := library.Named("nats"); !nats.Partial("Keys") || !nats.Partial("ListKeysFiltered") || nats.Partial("Get") {
		t.Error("NATS's Keys and ListKeysFiltered may return a part, and Get may not")
	}
	if tokens := library.Named("aws").Tokens; !slices.Contains(tokens, "ClientRequestToken") || !slices.Contains(tokens, "CreationToken") {
		t.Errorf("the tokens of both of the AWS SDK's lines are missing from %q", tokens)
	}
}
