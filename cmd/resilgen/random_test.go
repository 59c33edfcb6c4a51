package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator"
)

var (
	randomSeed  = flag.Uint64("random.seed", 1, "the seed of TestRandomInterfaces")
	randomCount = flag.Int("random.count", 400, "the number of interfaces in TestRandomInterfaces")
)

// sample is a type, with a value and a way to read it that both depend on a number.
type sample struct{ typ, value, read string }

var samples = []sample{
	{"int", "#", "$"},
	{"string", `"#"`, "$"},
	{"*Item", `&Item{ID: "#"}`, "$.ID"},
	{"Item", `Item{ID: "#"}`, "$.ID"},
	{"[]int", "[]int{#}", "$[0]"},
	{"map[string]Item", `map[string]Item{"k": {ID: "#"}}`, `$["k"].ID`},
	{"[1]stdtime.Duration", "[1]stdtime.Duration{#}", "int($[0])"},
	{"struct{ N int }", "struct{ N int }{#}", "$.N"},
	{"any", "#", "$"},
	{"stdio.Reader", `strings.NewReader("#")`, "text($)"},
	{"stdio.ReadCloser", `stdio.NopCloser(strings.NewReader("#"))`, "text($)"},
	{"*Upload", `&Upload{strings.NewReader("#")}`, "text($.Body)"},
	{"func() (int, error)", "func() (int, error) { return #, nil }", "first($())"},
	{"<-chan int", "filled(#)", "<-$"},
	{"stditer.Seq[int]", "slices.Values([]int{#})", "slices.Collect($)[0]"},
}

var paramNames = []string{
	"a", "b", "c", "_", "r", "err", "out", "ctx", "policy", "results", "context", "resil", "time", "io", "iter", "next",
	"delivery", "deliver", "error", "nil", "len", "Item", "arg1", "größe",
}

var randomDirectives = []string{
	"timeout off", "timeout covers=all", "timeout covers=open", "timeout covers=call", "timeout detach", "timeout total=2m",
	"idempotent", "idempotent", "idempotent key=@", "idempotent key=@.ID", "idempotent replay=@", "retry", "retry on=ErrBusy,5xx", "hedge 30s",
	"breaker", "breaker per=@", "pool", "pool per=@.ID each=1", "limit 9/s", "priority low", "immutable @", "expect ErrGone",
	"fallback resil.Zero", "fallback resil.Zero on=resil.Rejected", "skip", "timout 1s",
}

const randomSupport = `package app

import (
	"errors"
	"io"
)

var ErrBusy, ErrGone = errors.New("busy"), errors.New("gone")

type Item struct{ ID string }

type Upload struct{ Body io.Reader }

func text(r io.Reader) string { return string(first(io.ReadAll(r))) }

func first[T any](v T, _ error) T { return v }

func filled(n int) <-chan int {
	c := make(chan int, 1)
	c <- n
	return c
}
`

const randomImports = `package app

import (
	stdcontext "context"
	"fmt"
	stdio "io"
	stditer "iter"
	"slices"
	"strings"
	"testing"
	stdtime "time"

	stdresil "github.com/resilgen/resilgen/runtime/resil"
)

var _, _, _, _, _, _, _, _ = stdcontext.TODO, stdio.EOF, stditer.Pull[int], slices.Max[[]int], strings.Map, stdtime.Now, stdresil.Shared, fmt.Sprint

`

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (s sample) numbered(n int) string   { return strings.ReplaceAll(s.value, "#", fmt.Sprint(n)) }
func (s sample) from(name string) string { return strings.ReplaceAll(s.read, "$", name) }

// randomInterface returns a file with an annotated interface, an implementation,
// and a function that checks that every argument and result gets through.
func randomInterface(random *rand.Rand, name string) string {
	var declared, implemented, passed, received, wantReceived []string
	names := slices.Clone(paramNames)
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	count := 1 + random.IntN(4)
	contextAt := random.IntN(count)
	for i := range count {
		s, param := pick(random, samples), fmt.Sprint("p", i)
		typ, value, read := s.typ, s.numbered(i+1), s.from(param)
		if i == contextAt && random.IntN(8) > 0 {
			typ, value, read = "stdcontext.Context", fmt.Sprintf("stdcontext.WithValue(t.Context(), Item{}, %d)", i+1), param+".Value(Item{})"
		} else if i == count-1 && random.IntN(4) == 0 {
			typ, read = "..."+typ, s.from(param+"[0]")
		}
		declared, implemented = append(declared, names[i]+" "+typ), append(implemented, param+" "+typ)
		passed, received, wantReceived = append(passed, value), append(received, read), append(wantReceived, fmt.Sprint(i+1))
	}
	var results, returned, variables, read, wantRead []string
	for i := range random.IntN(4) {
		s, variable := pick(random, samples), fmt.Sprint("v", i)
		results, returned, variables = append(results, s.typ), append(returned, s.numbered(i+11)), append(variables, variable)
		read, wantRead = append(read, s.from(variable)), append(wantRead, fmt.Sprint(i+11))
	}
	var directives string
	for range random.IntN(4) {
		directives += "\t//resil:" + strings.ReplaceAll(pick(random, randomDirectives), "@", names[random.IntN(count)]) + "\n"
	}
	header := pick(random, []string{"//resil:timeout 1m", "//resil:timeout 1m\n//resil:pool", "//resil:timeout off\n//resil:breaker"})
	if random.IntN(3) == 0 {
		header += "\n//resil:retry\n//resil:method M idempotent"
	}
	list := func(items []string, last ...string) string { return strings.Join(append(items, last...), ", ") }
	return randomImports + fmt.Sprintf(`%[2]s
type %[1]s interface {
%[3]s	M(%[4]s) (%[5]s)
}

type impl%[1]s struct{ got string }

func (i *impl%[1]s) M(%[6]s) (%[5]s) {
	i.got += fmt.Sprintln(%[7]s)
	return %[8]s
}

func check%[1]s(t *testing.T) {
	i := new(impl%[1]s)
	%[9]s := first(NewResilient%[1]s(stdresil.NewRegistry(), i)).M(%[10]s)
	if got, want := i.got+fmt.Sprintln(%[11]s), %[12]q; got != want {
		t.Errorf("%[1]s: got %%q, want %%q", got, want)
	}
}
`, name, header, directives, list(declared), list(results, "error"), list(implemented), list(received), list(returned, "nil"),
		list(variables, "err"), list(passed), list(read, "err"), strings.Join(wantReceived, " ")+"\n"+strings.Join(append(wantRead, "<nil>"), " ")+"\n")
}

// TestRandomInterfaces makes sure that each is refused with a position and a
// fix, or else compiles and forwards every argument and result.
func TestRandomInterfaces(t *testing.T) {
	user := newModule(t)
	user.write("support.go", randomSupport)
	random := rand.New(rand.NewPCG(*randomSeed, 0))
	accepted := make(map[string]string) // interface names, by file
	for i := range *randomCount {
		name := fmt.Sprint("I", i)
		accepted[filepath.Join(user.dir, "file"+name+".go")] = name
		user.write("file"+name+".go", randomInterface(random, name))
	}
	refused, ok := errors.AsType[*generator.SourceError](generator.Generate(t.Context(), generator.Config{Dir: user.dir, Env: user.env}))
	if !ok {
		t.Fatal("no interface was refused")
	}
	for _, finding := range refused.Findings {
		if finding.Pos.Line == 0 || finding.Fix == "" || strings.Contains(finding.Message, "compile") {
			t.Fatalf("not a refusal with a position and a fix: %+v", finding)
		}
		delete(accepted, finding.Pos.Filename)
		_ = os.Remove(finding.Pos.Filename) // a file may have several findings
	}
	if n := len(accepted); n < *randomCount/10 || n > *randomCount*9/10 {
		t.Fatalf("%d of %d are accepted, which says little about the other side", n, *randomCount)
	}
	user.generate()
	test := "package app\n\nimport \"testing\"\n\nfunc Test(t *testing.T) {\n"
	for _, name := range accepted {
		test += "\tcheck" + name + "(t)\n"
	}
	user.write("all_test.go", test+"}\n")
	user.run("go", "test", "-gcflags=-N -l", ".")
	t.Logf("%d of %d accepted", len(accepted), *randomCount)
}
