package generator

import (
	"io"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// Finding is an error or a warning, with its position, its cause and a fix.
type Finding = diag.Finding

// Findings is a list of findings.
type Findings = diag.List

// Format is a way to print a result. Each function says which ones it takes.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	GitHub   Format = "github" // workflow commands, which become notes on a pull request
	SARIF    Format = "sarif"
	Table    Format = "table"
	Markdown Format = "markdown"
	Mermaid  Format = "mermaid"
	Settings Format = "settings" // a file of live settings
)

// WriteFindings prints findings in source order as [Text], [JSON] or [GitHub], with paths as seen from dir.
func WriteFindings(w io.Writer, format Format, dir string, findings Findings) error {
	return diag.Write(w, diag.Format(format), dir, findings)
}
