package diag

import (
	"bytes"
	"fmt"
	"strings"
)

// A Report is what an audit or a drill has found. It has forms of its own for people
// and as JSON, while those for GitHub and for code scanning follow from its results.
type Report interface {
	WriteText(out *bytes.Buffer)
	WriteMarkdown(out *bytes.Buffer)
	// Document returns what is written as JSON.
	Document() any
	Results() []Result
	// Summary returns its last paragraphs. Their further lines start with a tab.
	Summary() []string
}

// Render returns the report of a resilgen command, with paths as seen from dir. The empty format is [Text].
func Render(r Report, format Format, command, dir string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch format {
	case JSON:
		err = WriteIndented(&out, r.Document())
	case SARIF:
		err = WriteSARIF(&out, dir, r.Results())
	case Markdown:
		r.WriteMarkdown(&out)
	case GitHub:
		for _, result := range r.Results() {
			out.WriteString(result.workflowCommand(command, dir))
		}
		// A test's output may have lines that the runner would take for commands.
		fmt.Fprintln(&out, strings.ReplaceAll(strings.Join(r.Summary(), "\n"), "\n\t", "\n| "))
	default:
		r.WriteText(&out)
	}
	return out.Bytes(), err
}

// Count returns "1 noun" or "n nouns".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
