package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestAudit(t *testing.T)   { runScripts(t, "audit") }
func TestDrill(t *testing.T)   { runScripts(t, "drill") }
func TestRollout(t *testing.T) { runScripts(t, "rollout") }

var wantComment = regexp.MustCompile(`// want ([a-z! -]+)$`)

// wantFindings is "findings file...". The audit in JSON on stdout must have just the findings that
// "// want" comments in the files list by kind, with a ! after each that has no deadline.
func wantFindings(ts *testscript.TestScript, _ bool, files []string) {
	type findings []struct {
		File, Kind string
		Line       int
		NoDeadline bool `json:"no_deadline"`
	}
	var report struct{ Findings, Unjudged, Unknown, Unused findings }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	var got, want []string
	for _, f := range slices.Concat(report.Findings, report.Unjudged, report.Unknown, report.Unused) {
		if f.NoDeadline && f.Kind != "unknown" && f.Kind != "no-deadline" {
			f.Kind += "!"
		}
		got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Kind))
	}
	for _, file := range files {
		for i, line := range strings.Split(ts.ReadFile(file), "\n") {
			if found := wantComment.FindStringSubmatch(line); found != nil {
				for kind := range strings.FieldsSeq(found[1]) {
					want = append(want, fmt.Sprintf("%s:%d %s", file, i+1, kind))
				}
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		ts.Fatalf("findings (-want +got):\n%s", diff)
	}
}
