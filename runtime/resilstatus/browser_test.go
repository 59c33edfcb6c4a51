//go:build go1.26

package resilstatus_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

//go:embed testdata/operator.js
var operator string

// visit is one run of Chromium. The page is in a frame, where a script that
// uses testdata/operator.js can work it as a person would.
type visit struct {
	readings [][]byte // the JSON for each poll; nil is a 502, and the last is repeated
	dark     bool
	script   string
}

// run returns what the script has noted, by name.
func (v visit) run(t *testing.T) map[string]string {
	t.Helper()
	if os.Getenv("RESILGEN_TEST_PROGRAMS") != "1" {
		t.Skip("set RESILGEN_TEST_PROGRAMS=1 to run Chromium")
	}
	server := httptest.NewServer(v.handler(t))
	defer server.Close()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=30000", "--window-size=1400,1000", "--dump-dom",
	}
	if v.dark {
		args = append(args, "--blink-settings=preferredColorScheme=0")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "chromium", append(args, server.URL)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	out, err := cmd.Output()
	found := regexp.MustCompile(`(?s)<output>(.*)</output>`).FindSubmatch(out)
	if err != nil || found == nil {
		t.Fatalf("chromium: %v\n%s\n%s", err, out, &stderr)
	}
	var notes map[string]string
	if err := json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &notes); err != nil || notes["error"] != "" {
		t.Fatalf("the script failed: %v %s", err, notes["error"])
	}
	return notes
}

func (v visit) handler(t *testing.T) http.HandlerFunc {
	const mount = "/ops/a%20b/resil"
	page := resilstatus.Handler(resil.NewRegistry())
	var polls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/":
			fmt.Fprintf(w, `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><iframe width="1280" height="900" src="%s?tenant=a"></iframe>
				<script type="module">%s operate(async () => { %s });</script>`, mount, operator, v.script)
		case r.URL.EscapedPath() != mount || r.URL.Query().Get("tenant") != "a":
			t.Errorf("the page asked for %s", r.URL)
		case !r.URL.Query().Has("format"):
			page.ServeHTTP(w, r)
		default:
			reading := v.readings[min(int(polls.Add(1)), len(v.readings))-1]
			if reading == nil {
				w.WriteHeader(http.StatusBadGateway)
			}
			_, _ = w.Write(reading)
		}
	}
}

// expectText checks that text has each of wanted, or lacks those that begin with "!".
func expectText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if part, negated := strings.CutPrefix(want, "!"); strings.Contains(text, part) == negated {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
