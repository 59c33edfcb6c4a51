package templates

import (
	"fmt"
	"slices"
	"strings"
)

// This file splits what is said of the policies between the wrapper's comment and
// those of its methods, so that changing the interface's annotation changes one line.

// DocLine is one fact about a method.
type DocLine struct {
	Label, Text string
	// Shareable says that it tends to hold for the whole client, and not for this method's signature or worst case.
	Shareable bool
}

func (l DocLine) String() string { return fmt.Sprintf("  - %-9s %s", l.Label+":", l.Text) }

// sharedDoc returns, for each label, the line that most of the guarded methods inherit, if several do.
func sharedDoc(methods []Method) (shared []DocLine) {
	counts, guarded := make(map[DocLine]int), 0
	var lines []DocLine // in the order of their first use
	for _, m := range methods {
		if m.Guard == nil {
			continue
		}
		guarded++
		for _, line := range m.Guard.Doc {
			isOwn := slices.ContainsFunc(m.Guard.Policy.Own, func(key string) bool { return strings.HasPrefix(key, line.Label) })
			if !line.Shareable || isOwn {
				continue
			}
			counts[line]++
			if counts[line] == 1 {
				lines = append(lines, line)
			}
		}
	}
	for _, line := range lines {
		if counts[line] > 1 && 2*counts[line] >= guarded && !slices.ContainsFunc(shared, line.sameLabel) {
			shared = append(shared, line)
		}
	}
	return shared
}

func (l DocLine) sameLabel(other DocLine) bool { return l.Label == other.Label }

// ownDoc returns what has to be said of a method beside the shared lines.
func ownDoc(doc, shared []DocLine) (lines []string) {
	for _, line := range shared {
		if !slices.ContainsFunc(doc, line.sameLabel) {
			lines = append(lines, DocLine{Label: line.Label, Text: "none"}.String())
		}
	}
	for _, line := range doc {
		if !slices.Contains(shared, line) {
			lines = append(lines, line.String())
		}
	}
	return lines
}
