package resilstatus_test

import (
	"context"
	"encoding/json"
	"errors"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

const markupName = `<b id="injected">&amp;</b></script>`

type unreachableStore struct{}

func (unreachableStore) Reserve(context.Context, resilimpl.Limit, time.Duration) (delay time.Duration, granted, degraded bool) {
	return 0, true, true
}

// newRegistry returns a registry, and a function that makes one good and one failing call.
func newRegistry(t *testing.T) (*resil.Registry, func()) {
	t.Helper()
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)), resilimpl.WithSharedLimit("quota", unreachableStore{}))
	m, err := resilimpl.Register(reg, markupName, func(m *struct{ get, put resilimpl.Method }, client *resilimpl.Declaration) {
		timeout, breaker := resilimpl.Timeout{Attempt: 50 * time.Second}, *policytest.Of("breaker failures=50%").Breaker
		breaker.Min, breaker.Keys, breaker.Cooldown = 1, 10, time.Hour
		m.get = client.Method("Get", resilimpl.Policy{
			Timeout: timeout, Pool: &resilimpl.Pool{Size: 8, Adaptive: true}, Limit: &resilimpl.Limit{Name: "quota", Rate: 5, Per: time.Second},
		})
		m.put = client.Method("Put", resilimpl.Policy{Breaker: &breaker})
		client.Method("Unused", resilimpl.Policy{Timeout: timeout})
	})
	if err != nil {
		t.Fatal(err)
	}
	return reg, func() {
		_ = resilimpl.Do(t.Context(), m.get, resilimpl.Succeed)
		_ = resilimpl.Do(t.Context(), m.put.BreakerKey(resilimpl.KeyOf("tenant")), func(context.Context) error { return errors.New("down") })
	}
}

func TestRequests(t *testing.T) {
	reg, call := newRegistry(t)
	call()
	for _, tt := range []struct {
		method, target, accept string
		status                 int
		contentType            string
	}{
		{"GET", "/", "text/html,application/json;q=0.1", 200, "text/html"},
		{"HEAD", "/any/where", "", 200, "text/html"},
		{"GET", "/any/where?format=json", "", 200, "application/json"},
		{"GET", "/", "application/json", 200, "application/json"},
		{"POST", "/?format=json", "", 405, "text/plain"},
	} {
		request, response := httptest.NewRequest(tt.method, tt.target, nil), httptest.NewRecorder()
		request.Header.Set("Accept", tt.accept)
		resilstatus.Handler(reg).ServeHTTP(response, request)
		if got := response.Header().Get("Content-Type"); response.Code != tt.status || !strings.HasPrefix(got, tt.contentType) {
			t.Errorf("%+v: got %d, %s", tt, response.Code, got)
		}
		if strings.Contains(response.Body.String(), "<b id") {
			t.Errorf("%+v: a name is not escaped", tt)
		}
		if tt.contentType == "application/json" {
			var s resil.Snapshot
			if err := json.Unmarshal(response.Body.Bytes(), &s); err != nil || s.Methods[0].Client != markupName || s.Methods[0].Calls != 1 {
				t.Errorf("%+v: %v in %s", tt, err, response.Body)
			}
		}
	}
}

// browse returns the document after the page has polled a few times, and its text.
func browse(t *testing.T, url string) (document, text string) {
	t.Helper()
	if os.Getenv("RESILGEN_TEST_PROGRAMS") != "1" {
		t.Skip("set RESILGEN_TEST_PROGRAMS=1 to run Chromium")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=4500", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "chromium", append(args, url)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}
	document = regexp.MustCompile(`(?s)<script.*</script>|<style.*</style>|<wbr>`).ReplaceAllString(string(out), "")
	text = html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(document, " "))
	return document, strings.Join(strings.Fields(text), " ")
}

func expectText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
}

func TestPageInABrowser(t *testing.T) {
	reg, call := newRegistry(t)
	settings := `{clients: {"*": {methods: {Get: {timeout: 40s}}}}}`
	if err := errors.Join(resilconfig.Apply(reg, []byte(settings)), reg.SetBreakerMode(markupName, resil.ModeObserve)); err != nil {
		t.Fatal(err)
	}
	const mount = "/ops/a%20b/resil"
	page := resilstatus.Handler(reg)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.EscapedPath() != mount || r.URL.Query().Get("tenant") != "a" {
			t.Errorf("the page asked for %s", r.URL)
		}
		call()
		page.ServeHTTP(w, r)
	}))
	defer server.Close()

	document, text := browse(t, server.URL+mount+"?tenant=a")
	expectText(t, text, "1 breaker not closed", "1 method failing", "1 shared limit degraded", "1 override",
		markupName+".Get", "overridden: timeout", "timeout 40s", "no timeout", "1 method not called yet "+markupName+".Unused",
		"breaker open mode=observe "+markupName, "keys open 1 of 1", "would refuse", "adaptive, up to 8",
		"limit admitting store unreachable quota", "timeout "+markupName+".Get 50s 40s")
	for _, drawn := range []string{`<rect class="good"`, `<rect class="bad"`, `<path class="info" d="M`, `<path class="bad dashed" d="M`} {
		if !strings.Contains(document, drawn) {
			t.Errorf("no chart has %s", drawn)
		}
	}
	for _, wrong := range []string{"<b id", "NaN", "undefined", "Infinity"} {
		if strings.Contains(document, wrong) {
			t.Errorf("the page holds %q:\n%s", wrong, document)
		}
	}
}

func TestPageSaysWhenItIsStale(t *testing.T) {
	page := http.StripPrefix("/status/", resilstatus.Handler(resil.NewRegistry()))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 2 {
			http.Error(w, "gone", http.StatusBadGateway)
			return
		}
		page.ServeHTTP(w, r)
	}))
	defer server.Close()
	_, text := browse(t, server.URL+"/status/")
	expectText(t, text, "not updating: status 502", "No client has been constructed")
}

func (unreachableStore) Refund(resilimpl.Limit) {}
