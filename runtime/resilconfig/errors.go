package resilconfig

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/runtime/directive"
)

// Error is one reason why a document was refused.
type Error struct {
	File    string // empty unless the document came from [Watch]
	Line    int    // from 1
	Message string
	Fix     string
}

func (e *Error) Error() string {
	if e.File != "" {
		return fmt.Sprintf("%s: line %d: %s: %s", e.File, e.Line, e.Message, e.Fix)
	}
	return fmt.Sprintf("line %d: %s: %s", e.Line, e.Message, e.Fix)
}

// These keep the wrong file from filling a log.
const (
	maxRefusals = 20
	maxMessage  = 300
)

// refusals collects the errors of one document.
type refusals struct {
	file string
	all  []*Error
}

func (r *refusals) full() bool { return len(r.all) >= maxRefusals }

func (r *refusals) addf(line int, fix, format string, args ...any) {
	e := &Error{File: r.file, Line: line, Message: shorten(fmt.Sprintf(format, args...)), Fix: shorten(fix)}
	if !r.full() && !slices.ContainsFunc(r.all, func(seen *Error) bool { return *seen == *e }) {
		r.all = append(r.all, e)
	}
}

func (r *refusals) add(line int, p *directive.Problem) { r.addf(line, p.Fix, "%s", p.Message) }

func (r *refusals) err() error {
	slices.SortStableFunc(r.all, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	errs := make([]error, len(r.all))
	for i, e := range r.all {
		errs[i] = e
	}
	return errors.Join(errs...)
}

func shorten(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage/2]+"…"+text[len(text)-maxMessage/2:], "")
}
