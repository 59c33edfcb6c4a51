package metrics_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/runtime/internal/metrics"
)

var update = flag.Bool("update", false, "rewrite the tables in metrics.md")

func tables() string {
	code := func(name string) string {
		if name == "" {
			return ""
		}
		return "`" + name + "`"
	}
	var text strings.Builder
	for i, m := range metrics.All {
		if i == 0 || m.Of != metrics.All[i-1].Of {
			fmt.Fprintf(&text, "\n| Of a %s | Prometheus | OpenTelemetry |\n|---|---|---|\n", m.Of)
		}
		fmt.Fprintf(&text, "| %s | %s | %s |\n", strings.TrimSuffix(m.Help, "."), code(m.Prometheus), code(m.OTel))
	}
	return text.String() + "\n"
}

func TestManualListsEveryMetric(t *testing.T) {
	const page, begin, end = "../../../docs/metrics.md", "<!-- begin metrics -->\n", "<!-- end metrics -->"
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(content), begin)
	listed, after, _ := strings.Cut(rest, end)
	if *update {
		if err := os.WriteFile(page, []byte(before+begin+tables()+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != tables() {
		t.Error("metrics.md is out of date: run go test ./runtime/internal/metrics -update")
	}
}
