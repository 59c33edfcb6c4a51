package main

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"runtime"
	"time"
)

//go:embed report.html
var reportPage string

var reportTemplate = template.Must(template.New("report").Parse(reportPage))

// writeReport writes one page that needs no script and no other file.
func writeReport(w io.Writer, outcomes []outcome) error {
	return reportTemplate.Execute(w, struct {
		Outcomes []outcome
		Run      string
	}{outcomes, fmt.Sprintf("%s, %s on %s/%s with %d processors",
		time.Now().Format("2 January 2006, 15:04 MST"), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())})
}

// Anchor names the scenario's section.
func (d scenario) Anchor() string { return d.name }

// HasTargets is false for a scenario that only compares.
func (d scenario) HasTargets() bool { return len(d.targets) > 0 }

// Class picks the contender's colour.
func (c contender) Class() string { return string(c.kind) }
