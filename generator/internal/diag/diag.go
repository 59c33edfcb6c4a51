// Package diag holds the findings of a run, and formats them for people and for tools.
//
// Stages add to a [List] in any order, and may add one finding twice. [List.Sorted] gives each once,
// in the order of the source. A finding is a warning exactly if it names a check, and any other is an
// error, which stops generation.
package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"

	"github.com/resilgen/resilgen/runtime/directive"
)

// Finding is an error or a warning, with its place and its remedy.
type Finding struct {
	Pos     token.Position // zero if it is about the run as a whole
	Message string
	Fix     string
	// Check names the call-chain check behind a warning. It is empty for an error.
	Check string
	// Wrong and Right are set for a misspelling in the directive at Pos.
	Wrong, Right string
	// Diff is what generating would change, for stale output.
	Diff string
}

// IsWarning reports whether the finding fails a run only under --strict.
func (f Finding) IsWarning() bool { return f.Check != "" }

// List collects findings.
type List []Finding

// Errorf adds an error.
func (l *List) Errorf(pos token.Position, fix, format string, args ...any) {
	*l = append(*l, Finding{Pos: pos, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// Problem adds a directive's problem, unless it is nil.
func (l *List) Problem(pos token.Position, p *directive.Problem) {
	if p != nil {
		*l = append(*l, Finding{Pos: pos, Message: p.Message, Fix: p.Fix, Wrong: p.Wrong, Right: p.Right})
	}
}

// HasErrors reports whether any finding is more than a warning.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return !f.IsWarning() })
}

// Sorted returns the findings in source order, each once.
func (l List) Sorted() List {
	seen := make(map[Finding]bool, len(l))
	var sorted List
	for _, f := range l {
		if !seen[f] {
			seen[f] = true
			sorted = append(sorted, f)
		}
	}
	slices.SortStableFunc(sorted, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	return sorted
}

// Relative returns path as seen from dir, with forward slashes.
func Relative(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// Place returns "path/file.go:line:col" as seen from dir.
func Place(dir string, pos token.Position) string {
	return fmt.Sprintf("%s:%d:%d", Relative(dir, pos.Filename), max(1, pos.Line), max(1, pos.Column))
}
