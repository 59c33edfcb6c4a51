package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"io"
	"os"
	"regexp"
	"strings"
)

// Format is a way to print findings.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	GitHub Format = "github" // workflow commands, which become notes on a pull request

	// These are only for a [Report].
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
)

// Write prints the findings in source order, with paths as seen from dir.
func Write(w io.Writer, format Format, dir string, findings List) error {
	findings = findings.Sorted()
	if format == JSON {
		return writeJSON(w, dir, findings)
	}
	var text strings.Builder
	for _, f := range findings {
		if format == GitHub {
			text.WriteString(WorkflowCommand(f.severity(), strings.TrimSpace("resilgen "+f.Check), dir, f.Pos, f.WithFix()+"\n"+f.Diff))
		} else {
			text.WriteString(f.text(dir))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (f Finding) severity() string {
	if f.IsWarning() {
		return "warning"
	}
	return "error"
}

// WithFix returns the message and, on the next line, the fix.
func (f Finding) WithFix() string {
	if f.Fix == "" {
		return f.Message
	}
	return f.Message + "\n" + f.Fix
}

func (f Finding) text(dir string) string {
	prefix := "resilgen: "
	if f.Pos.Filename != "" {
		prefix = Place(dir, f.Pos) + ": "
	}
	if f.IsWarning() {
		prefix += "warning: "
	}
	return prefix + strings.ReplaceAll(f.WithFix(), "\n", "\n\t") + "\n" + f.Diff
}

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// CheckoutRoot returns where GitHub's paths start, wherever the step runs. Elsewhere that is dir.
func CheckoutRoot(dir string) string { return cmp.Or(os.Getenv("GITHUB_WORKSPACE"), dir) }

// WorkflowCommand returns the line that makes GitHub show text at pos.
func WorkflowCommand(level, title, dir string, pos token.Position, text string) string {
	properties := "title=" + title
	if pos.Filename != "" {
		properties = fmt.Sprintf("file=%s,line=%d,col=%d,%s",
			commandProperty.Replace(Relative(CheckoutRoot(dir), pos.Filename)), max(1, pos.Line), max(1, pos.Column), properties)
	}
	return fmt.Sprintf("::%s %s::%s\n", level, properties, commandData.Replace(strings.TrimSpace(text)))
}

var markdownText = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`,
	"[", `\[`, "]", `\]`, "~", `\~`, "#", `\#`, "$", `\$`,
	"@", "@&#8203;", // GitHub finds mentions after it has undone escapes
)

// EscapeMarkdown returns Markdown that shows text as it is.
func EscapeMarkdown(text string) string { return markdownText.Replace(text) }

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// ShellWord quotes a word of a command, if a shell would not take it as it is.
func ShellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return fmt.Sprintf("'%s'", strings.ReplaceAll(word, "'", `'\''`))
}

func writeJSON(w io.Writer, dir string, findings List) error {
	type entry struct {
		File     string `json:"file,omitempty"`
		Line     int    `json:"line,omitempty"`
		Column   int    `json:"column,omitempty"`
		Severity string `json:"severity"`
		Check    string `json:"check,omitempty"`
		Message  string `json:"message"`
		Fix      string `json:"fix,omitempty"`
		Diff     string `json:"diff,omitempty"`
	}
	entries := []entry{}
	for _, f := range findings {
		e := entry{Severity: f.severity(), Check: f.Check, Message: f.Message, Fix: f.Fix, Diff: f.Diff}
		if f.Pos.Filename != "" {
			e.File, e.Line, e.Column = Relative(dir, f.Pos.Filename), max(1, f.Pos.Line), max(1, f.Pos.Column)
		}
		entries = append(entries, e)
	}
	return WriteIndented(w, entries)
}
