// Package sqltext has what the guards of databases read in the text of a statement or a data source.
// It parses nothing, and keeps none of the text.
package sqltext

import (
	"slices"
	"strings"
	"unicode"
)

// lengthy are the first words of statements that change the schema, or rebuild what it describes.
var lengthy = []string{
	"ALTER", "ANALYZE", "CLUSTER", "COMMENT", "CREATE", "DO", "DROP", "GRANT", "LOCK",
	"OPTIMIZE", "REFRESH", "REINDEX", "RENAME", "REVOKE", "TRUNCATE", "VACUUM",
}

// lockFunctions wait for as long as another process, such as one that migrates, holds the lock.
var lockFunctions = []string{"pg_advisory_lock", "pg_advisory_xact_lock", "GET_LOCK", "get_lock"}

// WaitsByDesign reports whether the text has a statement that gets no timeout.
// It does not look for strings, so it can only err towards leaving a statement alone.
func WaitsByDesign(text string) bool {
	if slices.ContainsFunc(lockFunctions, func(name string) bool { return strings.Contains(text, name) }) {
		return true
	}
	for more := true; more; _, text, more = strings.Cut(text, ";") {
		text = skipComments(text)
		word := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsLetter))]
		if slices.ContainsFunc(lengthy, func(first string) bool { return len(first) == len(word) && strings.EqualFold(first, word) }) {
			return true
		}
	}
	return false
}

func skipComments(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\r\n\ufeff")
		switch {
		case strings.HasPrefix(text, "--"), strings.HasPrefix(text, "#"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text, "*/")
		default:
			return text
		}
	}
}
