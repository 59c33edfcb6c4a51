package scan

import (
	"go/token"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Reference is a Go identifier as a directive writes it: ErrBusy, *pkg.T,
// Cache.Get, req.ID or "full/import/path".Name.
type Reference struct {
	Pointer bool
	Path    string // the import path, if it is written out
	Names   []string
}

// ParseReference splits text, and reports whether it is well formed.
func ParseReference(text string) (ref Reference, ok bool) {
	text, ref.Pointer = strings.CutPrefix(text, "*")
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		ref.Path, text, ok = strings.Cut(quoted, `".`)
		if !ok || ref.Path == "" {
			return ref, false
		}
	}
	ref.Names = strings.Split(text, ".")
	return ref, !slices.ContainsFunc(ref.Names, func(name string) bool { return !token.IsIdentifier(name) })
}

// References returns the identifiers in a directive that may belong to another package.
func (a *Annotation) References() []Reference {
	texts := slices.Clone(a.Keys["on"].List)
	if a.Value != nil && (a.ListsErrors() || a.Name == directive.Fallback) {
		texts = append(texts, a.Value.List...)
	}
	for _, key := range []string{"per", "for"} {
		if a.Has(key) {
			texts = append(texts, a.Keys[key].Text)
		}
	}
	var refs []Reference
	for _, text := range texts {
		if ref, ok := ParseReference(text); ok && (ref.Path != "" || len(ref.Names) > 1 && !slices.Contains(a.Params, ref.Names[0])) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// ListsErrors reports whether the directive's value is a list of errors, which adds to the one that it inherits.
func (a *Annotation) ListsErrors() bool {
	return a.Name == annotation.Expect || a.Name == annotation.Transient || a.Name == annotation.Failure
}
