package directive

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Problem is one mistake in a directive.
type Problem struct {
	Message string
	Fix     string
	// Wrong and Right are set for a misspelling: the word as typed, and the nearest known one.
	Wrong, Right string
}

func (p *Problem) Error() string { return p.Message + ": " + p.Fix }

// Problemf returns a problem whose message is formatted.
func Problemf(fix, format string, args ...any) *Problem {
	return &Problem{Message: fmt.Sprintf(format, args...), Fix: fix}
}

// Unknown reports a word that is not among the known ones, with the nearest of
// them as the fix. If none is near, the fix is otherwise.
func Unknown(message, word string, known []string, otherwise string) *Problem {
	if nearest := Nearest(word, known); nearest != "" {
		return &Problem{Message: message, Fix: "did you mean " + nearest + "?", Wrong: word, Right: nearest}
	}
	return &Problem{Message: message, Fix: otherwise}
}

// longestName keeps a pasted blob from costing a quadratic comparison.
const longestName = 256

// Nearest returns the known word that word is most likely a misspelling of, or "".
func Nearest(word string, known []string) string {
	if len(word) > longestName {
		return ""
	}
	best, fewest := "", max(2, utf8.RuneCountInString(word)/2)+1
	for _, candidate := range known {
		edits := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if edits < fewest && edits < utf8.RuneCountInString(candidate) {
			best, fewest = candidate, edits
		}
	}
	return best
}

// OneOf lists words for a message: "a, b or c".
func OneOf(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
