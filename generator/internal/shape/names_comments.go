package shape

import "regexp"

// This file has what the English of a method's doc comment suggests. A comment is given in lower case and on one line.

var (
	clauseEnd = regexp.MustCompile(`[.;:](\s|$)|, (and|but) `)
	waiting   = regexp.MustCompile(`\b(block|wait)(s|ing)?( \w+)? (until|for|while|forever|indefinitely)\b|\blong[- ]poll\w*|\bblocking (call|query|operation)\b|\bwill block\b`)
	negated   = regexp.MustCompile(`(\b(not|never|without|nor|no|instead of|rather than|unlike)\b|n't\b|non-)`)
	// Every call waits for its own answer.
	ownAnswer = regexp.MustCompile(`\b(response|reply|replies|responds|answer|ack|acked|acknowledg\w*|confirm\w*|pong)\b`)
)

// WaitingPhrase returns the words by which a doc comment says that its method waits, or "".
func WaitingPhrase(doc string) string {
	for _, clause := range clauseEnd.Split(doc, -1) {
		at := waiting.FindStringIndex(clause)
		if at != nil && !negated.MatchString(clause[:at[0]]) && !ownAnswer.MatchString(clause[at[1]:]) {
			return clause[at[0]:at[1]]
		}
	}
	return ""
}

var takesLong = regexp.MustCompile(`\b(timeout|(may|can|might|will) take)\b[^.]*\b(minutes|hours|a long time|a while)\b`)

// SaysItTakesLong reports whether a doc comment says that a healthy call may take minutes.
func SaysItTakesLong(doc string) bool { return takesLong.MatchString(doc) }
