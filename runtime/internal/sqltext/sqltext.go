// Package sqltext has what the guards of databases read in the text of a statement or a data source.
// It parses nothing, and keeps none of the text.
package sqltext

import (
	"slices"
	"strings"
)

// lengthy are the first words of statements that change the schema, or rebuild what it describes.
var lengthy = []string{
	"ALTER", "ANALYZE", "CLUSTER", "COMMENT", "CREATE", "DO", "DROP", "GRANT", "LOCK",
	"OPTIMIZE", "REFRESH", "REINDEX", "RENAME", "REVOKE", "TRUNCATE", "VACUUM",
}

// lockFunctions wait for as long as another process, such as one that migrates, holds the lock. Each name must end with "lock".
var lockFunctions = []string{"pg_advisory_lock", "pg_advisory_xact_lock", "get_lock", "sp_getapplock"}

// WaitsByDesign reports whether the text has a statement that gets no timeout.
// It does not look for strings, so it can only err towards leaving a statement alone.
func WaitsByDesign(text string) bool {
	if namesLock(text, 'k') || namesLock(text, 'K') {
		return true
	}
	for more := true; more; _, text, more = strings.Cut(text, ";") {
		text = skipComments(text)
		word := firstWord(text)
		if slices.ContainsFunc(lengthy, func(first string) bool { return len(first) == len(word) && strings.EqualFold(first, word) }) {
			return true
		}
	}
	return false
}

// namesLock looks for a lock function, in any case, by its last letter. That letter is rare, and quick to find.
func namesLock(text string, last byte) bool {
	for end := 0; ; {
		next := strings.IndexByte(text[end:], last)
		if next < 0 {
			return false
		}
		end += next + 1
		endsWith := func(name string) bool { return end >= len(name) && strings.EqualFold(text[end-len(name):end], name) }
		if endsWith("lock") && slices.ContainsFunc(lockFunctions, endsWith) {
			return true
		}
	}
}

func firstWord(text string) string {
	for i := range len(text) {
		if c := text[i]; (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') {
			return text[:i]
		}
	}
	return text
}

func skipComments(text string) string {
	const byteOrderMark = "\ufeff"
	for text != "" {
		switch c := text[0]; {
		case c <= ' ':
			text = text[1:]
		case c == '#', strings.HasPrefix(text, "--"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text, "*/")
		case strings.HasPrefix(text, byteOrderMark):
			text = text[len(byteOrderMark):]
		default:
			return text
		}
	}
	return ""
}
