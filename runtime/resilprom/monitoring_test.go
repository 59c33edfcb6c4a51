package resilprom_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/resilgen/resilgen/runtime/resilprom"
)

const docs = "../../docs"

func readDoc(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(docs, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func exposition(t *testing.T) string {
	reg, _ := newRegistry(t, "shop")
	gatherer, response := prometheus.NewRegistry(), httptest.NewRecorder()
	gatherer.MustRegister(resilprom.NewCollector(reg))
	promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	return response.Body.String()
}

func TestEveryMetricThatIsNamedIsExported(t *testing.T) {
	exported := exposition(t)
	selector, matcher := regexp.MustCompile(`\b(resil_\w+)(\{[^}]*\})?`), regexp.MustCompile(`(\w+)(=~|!~|!=|=)\\?"([^"\\]*)`)
	for _, file := range []string{"monitoring/alerts.yml", "monitoring/alerts_test.yml", "monitoring/dashboard.json"} {
		selectors := selector.FindAllStringSubmatch(readDoc(t, file), -1)
		if len(selectors) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, s := range selectors {
			wanted := []string{`[{ ]`}
			for _, m := range matcher.FindAllStringSubmatch(s[2], -1) {
				switch label := `.*[{,]` + m[1] + `="`; m[1] {
				case "job", "instance": // Prometheus adds these
				case "state", "mode", "outcome", "reason":
					for value := range strings.SplitSeq(m[3], "|") {
						wanted = append(wanted, label+value+`"`)
					}
				default:
					wanted = append(wanted, label)
				}
			}
			for _, rest := range wanted {
				if !regexp.MustCompile(`(?m)^` + s[1] + rest).MatchString(exported) {
					t.Errorf("%s: no series matches %s", file, s[0])
				}
			}
		}
	}
}

func TestEveryAlertIsSeenToFireAndToStayQuiet(t *testing.T) {
	tests := readDoc(t, "monitoring/alerts_test.yml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readDoc(t, "monitoring/alerts.yml"), -1) {
		for _, expectation := range []string{`,\s+exp_alerts: \[\]`, `\s+exp_alerts:\s+- exp_labels`} {
			if !regexp.MustCompile(`alertname: ` + alert[1] + expectation).MatchString(tests) {
				t.Errorf("%s has no test that matches %s", alert[1], expectation)
			}
		}
	}
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	if os.Getenv("RESILGEN_TEST_PROGRAMS") != "1" {
		t.Skip("set RESILGEN_TEST_PROGRAMS=1 to run promtool")
	}
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Dir, cmd.Stdin = filepath.Join(docs, "monitoring"), strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, bytes.TrimSpace(out))
	}
}

func TestNamesFollowTheConventions(t *testing.T) { promtool(t, exposition(t), "check", "metrics") }

func TestAlertRules(t *testing.T) {
	promtool(t, "", "check", "rules", "--lint-fatal", "alerts.yml")
	promtool(t, "", "test", "rules", "alerts_test.yml")
}

// The queries are checked as recording rules, with Grafana's interval filled in.
func TestDashboardQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(readDoc(t, "monitoring/dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	var rules []map[string]string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, map[string]string{"record": "query", "expr": strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	content, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	if err != nil || len(rules) == 0 {
		t.Fatalf("%d queries: %v", len(rules), err)
	}
	path := filepath.Join(t.TempDir(), "queries.yml")
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	promtool(t, "", "check", "rules", "--lint=none", path)
}
