package main

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/examples/lab/servers"
)

// viewer shows the report at three widths, and writes a line for each about what a reader would see.
const viewer = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><iframe height="900" src="/report"></iframe>
<script>onload = () => {
	const frame = document.querySelector("iframe"), page = frame.contentDocument;
	const shown = (selector) => [...page.querySelectorAll(selector)].filter((e) => e.checkVisibility());
	const text = (elements) => elements.map((e) => e.innerText.replace(/\s+/g, " ").replace(/^target /, "")).join(" | ");
	const color = (e) => frame.contentWindow.getComputedStyle(e).color;
	const lines = [390, 768, 1024].map((width) => {
		frame.width = width;
		const cutOff = shown("body *").filter((e) => e.innerText &&
			(e.getBoundingClientRect().right > page.documentElement.clientWidth || e.scrollWidth > e.clientWidth + 1));
		const marked = shown(".missed").filter((e) => color(e) !== color(page.body));
		const best = shown("section:first-child mark").map((e) => e.parentElement);
		const untitled = shown("figure").filter((e) => !e.innerText.includes("time in seconds"));
		return width + ": cut off [" + text(cutOff) + "], marked [" + text(marked) + "], best [" + text(best) + "], " +
			shown("figure").length + " charts, " + untitled.length + " untitled";
	});
	document.body.appendChild(document.createElement("output")).textContent = lines.join("\n");
}</script>`

func TestTheTablesMarkTheBest(t *testing.T) {
	marked := regexp.MustCompile(`([\d.]+)× <mark>`)
	for load, want := range map[float64]string{5: "1.10", 1: "1.00", 1.12: "1.12 1.10"} {
		_, _, page := render(t, 64, load, 1.1)
		var got []string
		for _, match := range marked.FindAllStringSubmatch(page, -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with failsafe-go at %v, %q are marked, want %s", load, got, want)
		}
	}
}

func TestTheReportCanBeReadInABrowser(t *testing.T) {
	missed, _, _ := render(t, 64, 5, 1.2)
	widest := outcome{scenario: breakerScenarios(kindsOfCallers[0])[0]} // it has the most contenders
	widest.Charts = nil
	for range widest.Contenders {
		widest.results = append(widest.results, result{figures: map[*metric]float64{lostAfter: 0.3}})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, viewer) })
	mux.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		if err := writeReport(w, []outcome{missed, widest}); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	seen := browse(t, server.URL)
	for _, width := range []string{"390", "768", "1024"} {
		if want := width + ": cut off [], marked [✗ resilgen missed a target | ✗ ≤ 1.15×], best [1.20× best], 3 charts, 0 untitled"; !strings.Contains(seen, want) {
			t.Errorf("want %q in:\n%s", want, seen)
		}
	}
}

// browse returns the text of the output element that the page at url ends up with.
func browse(t *testing.T, url string) string {
	t.Helper()
	chromium := servers.Program(t, "chromium")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=10000", "--window-size=1400,1000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, chromium, append(args, url)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	out, err := cmd.Output()
	found := regexp.MustCompile(`(?s)<output>(.*)</output>`).FindSubmatch(out)
	if err != nil || found == nil {
		t.Fatalf("chromium: %v\n%s\n%s", err, out, &stderr)
	}
	return html.UnescapeString(string(found[1]))
}
