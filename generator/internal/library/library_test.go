package library_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/library"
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

func TestPackageIsFoundBeneathAPatternAndWhereItUsedToBe(t *testing.T) {
	wanted := library.Package{Path: "example.org/sdk/*/api/...", Former: "example.org/old/v8"}
	for importPath, want := range map[string]bool{
		"example.org/sdk/mail/api": true, "example.org/sdk/v2/mail/api/v1/admin": true, "example.org/old/v7": true,
		"example.org/sdk/mail": false, "example.org/sdk/mail/apis": false, "example.org/old/v8/extra": false,
	} {
		if wanted.Matches(importPath) != want {
			t.Errorf("%s: want %v", importPath, want)
		}
	}
	if got, _ := wanted.In("example.org/old/v7"); got != "example.org/old/v7" {
		t.Errorf("in its former module it is %q", got)
	}
}

func TestEveryDescriptionIsLikeOneThatExists(t *testing.T) {
	for _, l := range library.All() {
		if slices.Contains(library.WithBases([]*library.Library{l}), nil) {
			t.Errorf("%s is like nothing", l.Name)
		}
	}
}

func TestMistakesInADescription(t *testing.T) {
	const start = "title Ledger\npackage ledger example.org/mistaken\n"
	for line, want := range map[string]string{
		"tittle Ledger":                        "title",
		"adapter resilhttp":                    `starts with "adapter"`,
		"package ledger":                       "wrong number of words",
		"attempts many it retries":             "not a number",
		"timeout 80 its client allows that":    "seconds",
		"calls ledger.Client [":                "malformed pattern",
		"calls ledger.Client * other.Client":   "in no package",
		"match busy *ledger.Error err.Code ==": "no Go expression",
		"match busy *other.Error err.Busy":     "in no package",
		"says 404 not found":                   "no name",
		"like ledger":                          "no built-in description",
		"//resil:expect other.ErrNotFound":     "in no package",
		"//resil:transient resilredis.Missing": "in no package",
		"//resil:retry":                        "a description holds",
		"//resil:method Export timeout off":    "no reason",
		"//resil:expcet 404":                   "expect",
	} {
		if got := library.Add("/team/mistaken.resil", start+line); len(got) != 1 || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v, want one finding with %q", line, got, want)
		}
	}
	for file, want := range map[string]string{"/team/redis.resil": "built-in", "/team/my ledger.resil": "preset="} {
		if got := library.Add(file, start); len(got) != 1 || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v, want one finding with %q", file, got, want)
		}
	}
	if l := library.Declaring("example.org/mistaken"); l != nil {
		t.Errorf("%s was added despite its mistakes", l.Path)
	}
}

func TestAddedDescriptionIsKeptUntilItChanges(t *testing.T) {
	const file, text = "/team/ledger.resil", "title Ledger\r\npackage ledger example.org/ledger\r\nlike http\r\n"
	add := func(text string) *library.Library {
		if findings := library.Add(file, text); findings != nil {
			t.Fatal(findings)
		}
		return library.Declaring("example.org/ledger")
	}
	first := add(text)
	if first == nil || first != library.Named("ledger") || add(text) != first {
		t.Errorf("got %+v, and then another", first)
	}
	if changed := add(text + "partial List"); !changed.Partial("List") {
		t.Error("the change was not read")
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
