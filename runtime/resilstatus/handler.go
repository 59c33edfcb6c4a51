// Package resilstatus serves a read-only page that says which dependency is in
// trouble and why, and the same as JSON.
//
//	mux.Handle("/debug/resil", resilstatus.Handler(reg))
//
// It takes a registry, and goes by its snapshots alone. So it changes nothing, and shows
// no argument or key. It has no authentication: mount it where only operators can reach it.
package resilstatus

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Report is a snapshot with its diagnosis.
type Report struct {
	resil.Snapshot
	Troubles []Trouble `json:"troubles"`
	// Doubts are sentences about calls that may or may not be in trouble. While there are any, the page is not green.
	Doubts []string `json:"doubts,omitempty"`
	// Enforcements has an entry for each method that has been called under a timeout that is only observed.
	Enforcements []Enforcement `json:"enforcements,omitempty"`
}

// Handler returns the status page of reg. It answers with a [Report] as JSON
// to ?format=json, and to a request that accepts application/json first.
//
// It ignores the path, so it works wherever it is mounted, and the page loads
// nothing else. It has no authentication of its own, and shows the names and
// numbers of policies, so mount it where only operators can reach it.
func Handler(reg *resil.Registry) http.Handler {
	page, policy := assemble()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", policy)
		// Writing fails only if the client has left.
		switch {
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "the status page is read-only", http.StatusMethodNotAllowed)
		case r.URL.Query().Get("format") == "json" || strings.HasPrefix(r.Header.Get("Accept"), "application/json"):
			header.Set("Content-Type", "application/json")
			s := reg.Snapshot()
			troubles := Diagnose(s)
			_ = json.NewEncoder(w).Encode(Report{Snapshot: s, Troubles: troubles, Doubts: doubts(s, troubles), Enforcements: enforcements(s)})
		default:
			header.Set("Content-Type", "text/html; charset=utf-8")
			_, _ = io.WriteString(w, page)
		}
	})
}

//go:embed page
var files embed.FS

// scripts are the parts of the page's script, each after those that it uses.
var scripts = []string{"dom.js", "format.js", "history.js", "charts.js", "troubles.js", "units.js", "methods.js", "main.js"}

func read(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		content, _ := files.ReadFile("page/" + name) // the browser tests would miss one
		all.Write(content)
	}
	return all.String()
}

// assemble returns the page, which holds no data, and a policy that lets a
// browser run its script and style and nothing else.
func assemble() (page, policy string) {
	style, script := read("style.css"), read(scripts...)
	page = strings.NewReplacer("<style></style>", "<style>"+style+"</style>",
		`<script type="module"></script>`, `<script type="module">`+script+"</script>").Replace(read("index.html"))
	return page, fmt.Sprintf("default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; style-src '%s'; script-src '%s'", hash(style), hash(script))
}

// hash is taken of the text as a browser reads it, whatever line endings a checkout gave it.
func hash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
