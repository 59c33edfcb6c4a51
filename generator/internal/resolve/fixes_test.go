package resolve

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/fixture"
)

const (
	get       = "Get(ctx context.Context) error\n"
	suggested = `(//resil:[^/]*?)(?:$| if | to | alone|, (?:or|wh))`
	meant     = `did you mean (\w+)\?`
)

func client(above, methods string) string {
	return above + "\ntype C interface {\n" + methods + "}\n"
}

// Each source has one mistake. Whatever the pattern finds in the fix is put in
// place of the text between « and », and then there must be no error.
var fixes = []struct{ source, pattern string }{
	{client("//resil:breaker", "«»\n"+get), suggested},
	{client("//resil:breaker\n«»", get+"A(context.Context) error\nB(context.Context) error\nD(context.Context) error\n"), suggested},
	{client("//resil:timeout 1s", get+"«»\nPing() error\n"), suggested},
	{client("//resil:timeout 1s", get+"«»\nTouch(context.Context)\n"), suggested},
	{client("//resil:timeout 1s total=3s", "«»\nOpen(context.Context) (io.ReadCloser, error)\n"), suggested},
	{client("//resil:timeout 1s", "«//resil:timeout covers=call»\nOpen(context.Context) (*sql.Rows, error)\n"), suggested},
	{client("//resil:timeout 1s", "«»\n//resil:retry\n"+get), suggested},
	{client("//resil:timeout 1s\n//resil:retry", "«»\n"+get), suggested},
	{client("//resil:timeout 1s\n//resil:priority low\n«»", get), suggested},
	{client("//resil:timeout 1s detach\n«»", get), suggested},
	{client("//resil:timeout 1s detach\n//resil:pool", "«»\nFill(ctx context.Context, into *int) error\n"), suggested},
	{client("//resil:timeout 1s\n//resil:retry", "//resil:idempotent\n«»\nFeed(ctx context.Context, items <-chan int) error\n"), suggested},
	{client("//resil:timeout 1s\n«//resil:method G* idempotent»", get), suggested},
	{client("//resil:timeout 1s\n//resil:method G* timeout 2s\n//resil:method *t timeout 3s\n«»", get), suggested},
	{client("//resil:timeout 1s", "«»\n//resil:coalesce for=everyone\nLoad(context.Context) (int, error)\n"), suggested},
	{client("//resil:timeout 1s\n//resil:pool db size=5", "«//resil:pool db size=6»\n"+get), suggested},
	{client("«//resil:»", get), suggested},
	{"//resil:timeout 1s\ntype A interface {\n//resil:timeout 2s\n" + get + "}\n//resil:timeout 1s\ntype B interface {\n//resil:timeout 3s\n" + get + "}\n" +
		client("//resil:timeout 1s\n«»", "A\nB\n"), suggested},
	{"//resil:profile\n//resil:timeout 1s\n//resil:retry attempts=2 backoff=1ms\ntype A interface{}\n//resil:profile\n//resil:retry attempts=3\ntype B interface{}\n" +
		client("«»", "A\nB\n//resil:idempotent\n"+get), suggested},
	{"//resil:profile\n//resil:timeout 1s\n//resil:retry\ntype A interface{}\n//resil:profile\n//resil:hedge 1ms\ntype B interface{}\n" +
		client("«»", "A\nB\n//resil:idempotent\n"+get), suggested},

	{client("//resil:«timout» 1s", get), meant},
	{client("//resil:timeout 1s\n//resil:breaker «windw»=5s", get), meant},
	{client("//resil:timeout 1s\n//resil:expect io.«EFO»", get), meant},
	{client("//resil:timeout 1s\n//resil:expect «contxt».Canceled", get), meant},
	{client("//resil:timeout 1s\n//resil:method «Gett» timeout 2s", get), meant},
	{client("//resil:timeout 1s\n//resil:client preset=«htp»", get), meant},

	{client("//resil:«timeout=1s»", get), `write (.*)`},
	{client("//resil:«timeout off total=1s»", get), `write (.*) alone`},
	{client("//resil:timeout «500»", get), `(500\w+)`},
	{client("//resil:timeout 1s\n//resil:limit «10»", get), `(10/\w)`},
	{client("//resil:timeout 1s\n//resil:«limit shared»", get), `like (.*)`},
	{client("//resil:timeout 1s\n//resil:pool «100»", get), `write (.*)`},
	{client("//resil:timeout 1s\n//resil:breaker failures=«50»", get), `like (.*)`},
	{client("//resil:timeout 1s\n//resil:expect «os.PathError»", get), `write (\S+):`},
	{`import (_ "` + fixture.Root + `one"; _ "` + fixture.Root + `two")` + "\n" + client("//resil:timeout 1s\n//resil:expect «errs.Gone»", get), `("\S+"\.\w+)`},
	{client("//resil:timeout 1s", "//resil:fallback resil.Zero «»\n"+get), `add (on=\S+)`},
	{client("//resil:timeout 1s", "//resil:readonly\n//resil:stale 1m «»\nLoad(context.Context) (int, error)\n"), `add (for=\S+)`},
}

var blank = regexp.MustCompile(`«(.*)»`)

func findingsOf(t *testing.T, sources map[string]string) map[string]diag.List {
	for name, source := range sources {
		// A line that held only the blank would part the directives from their interface.
		sources[name] = `import ("database/sql"; "io")` + "\n" + strings.ReplaceAll(source, "\n\n", "\n")
	}
	sources["one"], sources["two"] = `import _ "`+fixture.Root+`one/errs"`, `import _ "`+fixture.Root+`two/errs"`
	sources["one/errs"], sources["two/errs"] = "var Gone = context.Canceled", "var Gone = context.Canceled"
	_, findings := Clients(fixture.Load(t, sources))
	byPackage := make(map[string]diag.List)
	for _, f := range findings.Sorted() {
		name := filepath.Base(filepath.Dir(f.Pos.Filename))
		byPackage[name] = append(byPackage[name], f)
	}
	return byPackage
}

func TestSuggestedFixesWork(t *testing.T) {
	wrong, fixed := make(map[string]string), make(map[string]string)
	for i, c := range fixes {
		wrong[fmt.Sprint("case", i)] = blank.ReplaceAllString(c.source, "$1")
	}
	before := findingsOf(t, wrong)
	for i, c := range fixes {
		name := fmt.Sprint("case", i)
		if len(before[name]) != 1 {
			t.Errorf("%s\nwant one error, got %+v", c.source, before[name])
			continue
		}
		texts := regexp.MustCompile(c.pattern).FindAllStringSubmatch(before[name][0].Fix, -1)
		if texts == nil {
			t.Errorf("%s\nthe fix %q has nothing to apply", c.source, before[name][0].Fix)
		}
		for j, text := range texts {
			fixed[fmt.Sprint(name, "fix", j)] = blank.ReplaceAllLiteralString(c.source, text[1])
		}
	}
	for name, findings := range findingsOf(t, fixed) {
		t.Errorf("%s\nstill has %+v", fixed[name], findings)
	}
}
