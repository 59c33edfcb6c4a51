package flow_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/fixture"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/resolve"
)

func analyze(t *testing.T, sources map[string]string) *flow.Program {
	t.Helper()
	loaded := fixture.Load(t, sources)
	clients, _ := resolve.Clients(loaded)
	return flow.Analyze(loaded, clients, func(pkg *load.Package) bool { return pkg.Root })
}

var wanted = regexp.MustCompile(`// want (.*)`)

// expect compares what describe says of the last call of each line with the line's "// want" comment.
func expect(t *testing.T, source string, describe func(*flow.Program, *flow.Call) string) {
	t.Helper()
	p := analyze(t, map[string]string{"p": source})
	last := make(map[int]*flow.Call)
	for _, c := range p.Calls {
		last[p.Fset.Position(c.Expr.Pos()).Line] = c
	}
	for i, line := range strings.Split(source, "\n") {
		want := wanted.FindStringSubmatch(line)
		switch c := last[i+1]; {
		case want == nil:
		case c == nil:
			t.Errorf("no call is seen in: %s", line)
		case describe(p, c) != want[1]:
			t.Errorf("got %q for: %s", describe(p, c), line)
		}
	}
}

func sorted(words []string) string {
	if words == nil {
		return "none"
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
}

const stores = `
//resil:timeout 1s
type Store interface {
	Get(context.Context) error
	Close() error
}

type disk struct{}

func (disk) Get(ctx context.Context) error {
	read(ctx)               // reach: wrapper, with a deadline
	read(context.TODO())    // reach: wrapper
	return both(ctx)        // reach: wrapper, with a deadline
}
func (disk) Close() error { return read(nil) } // reach: directly

type memory struct{}

func (memory) Get(context.Context) error { return nil }
func (memory) Close() error              { return nil }

type holder struct{ Store }

func read(context.Context) error { return nil }
func both(context.Context) error { return read(nil) } // reach: directly wrapper

func main() {
	wrapped, _ := NewResilientStore(nil, disk{})
	var either Store = memory{}
	either = wrapped
	either.Get(nil)          // target: p.Store.Get p.memory.Get
	holder{memory{}}.Get(nil) // target: p.memory.Get
	wrapped.Close()          // target: p.Store.Close
	table := map[string]func(context.Context) error{"a": read, "b": both}
	table["a"](nil)          // target: p.both p.read
}

func Exported(s Store) { s.Get(nil) } // target: unseen
`

func TestTargets(t *testing.T) {
	// Assigning to the variable in the block that declares it would replace what it held.
	source := strings.NewReplacer("// target:", "// want", "either = wrapped", "if true { either = wrapped }").Replace(stores)
	expect(t, source, func(_ *flow.Program, c *flow.Call) string {
		var names []string
		for _, target := range c.Targets {
			switch {
			case target.Body != nil:
				names = append(names, target.Body.Name)
			case target.Wrapped != nil:
				names = append(names, target.Wrapped.FullName())
			case target.Unseen:
				names = append(names, "unseen")
			}
		}
		return sorted(names)
	})
}

func TestReachAndDeadlines(t *testing.T) {
	expect(t, strings.ReplaceAll(stores, "// reach:", "// want"), func(_ *flow.Program, c *flow.Call) string {
		var ways []string
		for way, name := range map[flow.Reach]string{flow.ThroughWrapper: "wrapper", flow.Directly: "directly"} {
			if c.In.Reach&way != 0 {
				ways = append(ways, name)
			}
		}
		if c.HasWrapperContext() {
			return sorted(ways) + ", with a deadline"
		}
		return sorted(ways)
	})
}

func TestOriginsMixInNoOtherCaller(t *testing.T) {
	const source = `
//resil:timeout 1s
type Loaded interface{ Get(context.Context) error } // without a client, no bodies are

func take(f func()) {
	run(f) // want input:f
}
func run(func())      {}
func a()              {}
func b()              {}
func maker() func()   { return a }
func another() func() { return b }

type task struct{ do func() }

func main() {
	take(a)      // want p.a
	run(maker()) // want p.a
	local := func() {}
	if true { local = b }
	run(local)   // want literal p.b
	t := task{a}
	run(t.do)    // want input:do
	makers := []func() func(){maker, another}
	run(makers[0]()) // want none
}
`
	expect(t, source, func(_ *flow.Program, c *flow.Call) string {
		var names []string
		passed := c.Passed()[0]
		for _, callee := range passed.Named {
			names = append(names, gotype.FuncName(callee.Fn))
		}
		for _, input := range passed.Inputs {
			names = append(names, "input:"+input.Name())
		}
		if passed.Literals != nil {
			names = append(names, "literal")
		}
		return sorted(names)
	})
}

const connections = `import ("database/sql"; "net/http"; "github.com/resilgen/resilgen/runtime/resilhttp"; "github.com/resilgen/resilgen/runtime/resilsql")

//resil:client preset=sql
//resil:timeout 10s mode=observe
//resil:method Query timeout 1s mode=enforce
type postgres interface{ resilsql.Connection }

//resil:client preset=http
//resil:timeout off
type web interface{ resilhttp.Connection }

type traced struct{ next http.RoundTripper }

func (t traced) RoundTrip(r *http.Request) (*http.Response, error) { return t.next.RoundTrip(r) }

func main() {
	guard, _ := newResilientPostgres(nil)
	db, _ := guard.Open("postgres", "")
	db.Query("q") // want enforced
	tx, _ := db.BeginTx(context.TODO(), nil)
	tx.Exec("q") // want observed

	later, _ := sql.Open("mysql", "")
	later = guard.Over(later)
	later.Query("q") // want enforced
	plain, _ := sql.Open("mysql", "")
	plain.Query("q") // want bare
	local, _ := sql.Open("sqlite", "")
	local.Query("q") // want local

	hosts, _ := newResilientWeb(nil)
	client := &http.Client{Transport: traced{hosts.Transport(nil)}}
	client.Get("u") // want untimed
	(&http.Client{Timeout: client.Timeout}).Get("u") // want bare
	new(http.Client).Get("u") // want bare
	http.DefaultClient.Get("u") // want bare
}

func Exported(db *sql.DB) { db.Query("q") } // want lost
`

func TestConnections(t *testing.T) {
	expect(t, connections, func(p *flow.Program, c *flow.Call) string {
		var ways []string
		for _, target := range c.Targets {
			switch {
			case target.IsLocal():
				ways = append(ways, "local")
			case target.Route.IsBare():
				ways = append(ways, "bare")
			case target.Route.Lost:
				ways = append(ways, "lost")
			default:
				ways = append(ways, [...]string{"uncovered", "untimed", "observed", "enforced"}[p.ConnectionCover(c, target)])
			}
		}
		return sorted(ways)
	})
}

// resilgen check runs on source that is being edited.
func TestSourceWithTypeErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	operand := regexp.MustCompile(`\b(nil|db|ctx|client|guard|wrapped|either|read|disk\{\}|http\.Client|"u"|\(nil\))`)
	mistakes := []string{"", "missing", "missing.Field", "missing()", "1, 2", "nil", "main", "main()", "Store", "(1)", "missing{}"}
	sources := make(map[string]string)
	for i := range 200 {
		source := []string{stores, connections}[i%2]
		body := strings.Index(source, "\nfunc ")
		sources[fmt.Sprint("p", i)] = source[:body] + operand.ReplaceAllStringFunc(source[body:], func(word string) string {
			if random.IntN(15) > 0 {
				return word
			}
			return mistakes[random.IntN(len(mistakes))]
		})
	}
	for name, source := range sources {
		_, err := parser.ParseFile(token.NewFileSet(), "", "package p; "+source, 0)
		if err != nil {
			delete(sources, name)
		}
	}
	p := analyze(t, sources)
	for _, c := range p.Calls {
		c.Passed()
	}
	if len(p.Calls) < 5*len(sources) || len(sources) < 50 {
		t.Errorf("only %d calls were read in %d packages", len(p.Calls), len(sources))
	}
}
