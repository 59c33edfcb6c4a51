package diag

import (
	"encoding/json"
	"go/token"
	"io"
	"net/url"

	"github.com/owenrumney/go-sarif/v2/sarif"
)

// Result is a finding of an audit or a drill, as other programs take it.
type Result struct {
	Rule, Description string // of its kind
	Pos               token.Position
	Text              string
	Fails             bool
}

// workflowCommand returns the line that makes GitHub show the result of a resilgen command.
func (r Result) workflowCommand(command, dir string) string {
	level := "notice"
	if r.Fails {
		level = "error"
	}
	return WorkflowCommand(level, "resilgen "+command+" "+r.Rule, dir, r.Pos, r.Text)
}

// WriteSARIF prints results as SARIF 2.1.0, with paths as seen from the checkout that dir is in.
func WriteSARIF(w io.Writer, dir string, results []Result) error {
	log, err := sarif.New(sarif.Version210)
	if err != nil {
		return err
	}
	run := sarif.NewRunWithInformationURI("resilgen", "https://github.com/resilgen/resilgen")
	for _, r := range results {
		level := "note"
		if r.Fails {
			level = "error"
		}
		run.AddRule(r.Rule).WithDescription(r.Description)
		uri := url.URL{Path: Relative(CheckoutRoot(dir), r.Pos.Filename)}
		run.CreateResultForRule(r.Rule).WithLevel(level).WithMessage(sarif.NewTextMessage(r.Text)).
			AddLocation(sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
				WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).
				WithRegion(sarif.NewRegion().WithStartLine(max(1, r.Pos.Line)).WithStartColumn(max(1, r.Pos.Column)))))
	}
	log.AddRun(run)
	return WriteIndented(w, log)
}

// WriteIndented prints a document as JSON that people can read too.
func WriteIndented(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
