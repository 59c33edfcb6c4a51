// Package edit changes hand-written files. It works on bytes, so that all else stays as it was saved:
// spacing, line endings and byte order mark.
//
// Its functions take a file's content and give [Edit] values, which [Apply] turns into the new
// content. All the offsets refer to the original content, so the edits of one file are applied
// together and must not overlap. Nothing is written to disk.
package edit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Apply makes edits that do not overlap. Those at one place keep their order.
func Apply(content []byte, edits []Edit) []byte {
	var out []byte
	at := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	}) {
		out, at = append(append(out, content[at:e.Start]...), e.Text...), e.End
	}
	return append(out, content[at:]...)
}

// Above inserts lines above the one at offset, with its indentation. As gofmt does, it sets them off from prose.
func Above(content []byte, offset int, lines ...string) Edit {
	start := lineStart(content, offset)
	previous := strings.TrimSpace(string(content[lineStart(content, max(0, start-1)):start]))
	if comment, ok := strings.CutPrefix(previous, "// "); ok && len(lines) > 0 && !scan.MayHaveDirectives([]byte(comment)) {
		lines = append([]string{"//"}, lines...)
	}
	indent, ending := layout(content, offset)
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(indent)
		}
		text.WriteString(line + ending)
	}
	return Edit{start, start, text.String()}
}

// Below inserts lines below the one at offset, with its indentation.
func Below(content []byte, offset int, lines ...string) Edit {
	indent, ending := layout(content, offset)
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(ending)
		if line != "" {
			text.WriteString(indent + line)
		}
	}
	end := LineEnd(content, offset)
	return Edit{end, end, text.String()}
}

// Break returns the line ending and the indentation that a new line at offset would need.
func Break(content []byte, offset int) string {
	indent, ending := layout(content, offset)
	return ending + indent
}

// StartsLine reports whether only indentation comes before offset on its line.
func StartsLine(content []byte, offset int) bool {
	return len(bytes.TrimSpace(content[lineStart(content, offset):offset])) == 0
}

// LineEnd returns where the \n or \r\n of the line at offset begins.
func LineEnd(content []byte, offset int) int {
	line, _, _ := bytes.Cut(content[offset:], []byte("\n"))
	return offset + len(bytes.TrimSuffix(line, []byte("\r")))
}

func lineStart(content []byte, offset int) int {
	return bytes.LastIndexByte(content[:offset], '\n') + 1
}

// layout returns the indentation of the line at offset, and the line ending before it, or after the first line.
func layout(content []byte, offset int) (indent, ending string) {
	start := lineStart(content, offset)
	line := string(content[start:offset])
	indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if bytes.HasSuffix(content[:start], []byte("\r\n")) || start == 0 && bytes.HasPrefix(content[LineEnd(content, 0):], []byte("\r\n")) {
		return indent, "\r\n"
	}
	return indent, "\n"
}
