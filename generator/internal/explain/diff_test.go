package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/fixture"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/resolve"
)

func TestDiffShowsEffectsAndNotSpelling(t *testing.T) {
	const none = "No policy changes."
	cases := []struct{ before, after, want string }{
		{"timeout 1s", "timeout 1000ms // a remark", none},
		{"timeout 1s", "method Get timeout 1s", none},
		{"timeout 1s;expect 404,409", "timeout 1s;expect 409;method Get expect 404", none},
		{"timeout 1s;transient 502,503;failure 500,501", "timeout 1s;transient 503,502;failure 501;method Get failure 500", none},
		{"timeout 1s;transient 503", "timeout 1s;transient 503,502", "| c.Get | transient | 503 | 502,503 |"},
		{"timeout 1s", "timeout 2s", "| c.Get | timeout | 1s | 2s |"},
		{"timeout 1s;pool size=5", "timeout 1s;pool size=6", "| c.Get | pool | size=5 | size=6 |"},
		{"timeout 1s", "timeout 1s;method Get skip // a|b", `forwarded: skipped: a\|b |`},
	}
	sources := make(map[string]string)
	for i, c := range cases {
		for side, lines := range []string{c.before, c.after} {
			sources[fmt.Sprintf("case%d_%d", i, side)] = "\n//resil:client name=c\n//resil:" + strings.ReplaceAll(lines, ";", "\n//resil:") +
				"\ntype C interface{ Get(context.Context) error }\n"
		}
	}
	clients, findings := resolve.Clients(fixture.Load(t, sources))
	if findings != nil {
		t.Fatal(findings)
	}
	reports := make(map[string]Report)
	for _, client := range clients {
		report := New("", []*model.Client{client})
		report.Methods[0].Package = "one" // as two versions of one package have
		reports[client.Package.Name] = report
	}
	for i, c := range cases {
		if got := string(Diff(reports[fmt.Sprintf("case%d_0", i)], reports[fmt.Sprintf("case%d_1", i)])); !strings.Contains(got, c.want) {
			t.Errorf("from %q to %q: want %q in\n%s", c.before, c.after, c.want, got)
		}
	}
}
