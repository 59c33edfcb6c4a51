// Package annotation reads //resil: comments. Package directive has the policies
// and the language of values, which live settings share. This one adds what only
// source code can say: facts about methods, method lines and remarks.
//
// It takes the text of one comment, and gives a [Directive] with the problems that it has when taken
// alone. It knows nothing of what the comment is attached to. A remark always comes out as one line of
// printable text, so it is safe to show in generated code and on a terminal.
package annotation

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/resilgen/resilgen/runtime/directive"
)

// Directive is one parsed annotation.
type Directive struct {
	directive.Directive
	Methods []string // the names and patterns of a method line; Name is then the directive that it gives
	Remark  string
}

// String returns the directive in its clean form, without the methods of a method line and without the remark.
func (d Directive) String() string { return Lookup(d.Name).Write(d.Directive) }

// Equal reports whether two directives say the same, however they are written.
func (d Directive) Equal(other Directive) bool { return d.Directive.Equal(other.Directive) }

var marker = regexp.MustCompile(`^[\s\p{Zs}]*(?i:resil)[\s\p{Zs}]*:`)

// Cut returns the directive in one line of a comment, without the comment's
// own marker, and reports whether the line holds one.
func Cut(line string) (text string, ok bool) {
	found := marker.FindString(line)
	return line[len(found):], found != ""
}

// Parse reads an annotation: the text after "resil:". It returns every problem
// that it finds. Even then Name and Methods are set if they could be read.
func Parse(text string) (d Directive, problems []*directive.Problem) {
	spec, words, problem := d.head(text)
	if problem != nil {
		return d, []*directive.Problem{problem}
	}
	_, remark, _ := strings.Cut(text, "//")
	// A remark is shown in generated comments and on terminals, where it must stay one line of text.
	d.Remark = strings.Join(strings.FieldsFunc(remark, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	d.Directive, problems = spec.Parse(words)
	switch {
	case problems != nil || d.Remark != "":
	case d.Name == Allow, d.Name == Accept:
		problems = append(problems, directive.Problemf("add // and the reason after the list", "%s needs a reason", d.Name))
	case d.Name == Unguarded:
		problems = append(problems, directive.Problemf("write //resil:"+spec.Usage, "unguarded needs a reason"))
	}
	return d, problems
}

// head reads up to the directive's name, and returns the words after that.
func (d *Directive) head(text string) (*directive.Spec, []string, *directive.Problem) {
	words, problem := directive.Words(text)
	switch {
	case problem != nil:
		return nil, nil, problem
	case len(words) == 0:
		return nil, nil, directive.Problemf("write one, like //resil:timeout 1s", "resil: is not followed by a directive")
	}
	spec, problem := named(words[0])
	switch {
	case problem != nil || spec.Name != Method:
		return spec, words[1:], problem
	case len(words) < 3:
		return nil, nil, directive.Problemf("write //resil:method Get,List* timeout 2s", "method needs a list of methods and then a directive")
	}
	methods, problem := spec.Value.Parse(words[1], words[1])
	if problem != nil {
		return nil, nil, problem
	}
	d.Methods = methods.List
	spec, problem = named(words[2])
	if problem == nil && PlaceOf(spec.Name)&OnMethod == 0 {
		problem = directive.Problemf("give it a line of its own", "%s cannot be given to a method", spec.Name)
	}
	return spec, words[3:], problem
}

// named returns the directive that word names.
func named(word string) (*directive.Spec, *directive.Problem) {
	if spec := Lookup(directive.Name(strings.ToLower(word))); spec != nil {
		return spec, nil
	}
	if name, value, ok := strings.Cut(word, "="); ok && Lookup(directive.Name(strings.ToLower(name))) != nil {
		return nil, directive.Problemf(fmt.Sprintf("write %s %s", name, value), "%s takes no = after its name", name)
	}
	var names []string
	for _, spec := range Table {
		names = append(names, string(spec.Name))
	}
	return nil, directive.Unknown(fmt.Sprintf("unknown directive %q", word), word, names, "use "+directive.OneOf(names))
}
