// Package scan finds the directives in a Go file and what each is attached to.
// It works on syntax alone.
//
// It takes a file that was parsed with its comments, and gives a [File]. A directive that is
// malformed, or attached to nothing usable, becomes a finding, so that a user's mistake is not passed
// over in silence.
package scan

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Annotation is a directive in its place.
type Annotation struct {
	annotation.Directive
	Pos  token.Position
	File *File
	// Params are the names of the parameters, if it is written on a method.
	Params []string
	// Broken says that it has a problem, so that only Name and Methods can be trusted.
	Broken bool
}

// OfMethod reports whether the directive is given to methods, and is not a default of their interface.
func (a *Annotation) OfMethod() bool { return a.Params != nil || a.Methods != nil }

// Reaches reports whether the directive is that of a method line which names or matches method.
func (a *Annotation) Reaches(method string) bool {
	return slices.ContainsFunc(a.Methods, func(pattern string) bool {
		ok, _ := path.Match(pattern, method) // a malformed one is reported where it stands
		return ok
	})
}

// Type is a package-level type that has directives, on itself or on methods that it lists, or that embeds a profile.
type Type struct {
	Spec        *ast.TypeSpec
	Pos         token.Position
	Annotations []*Annotation
	Methods     map[string][]*Annotation
	// Findings are the problems of those directives, each taken alone.
	Findings diag.List
}

// File is what a file's comments say.
type File struct {
	Syntax *ast.File
	Types  []*Type
	// Strays are the directives that are attached to nothing usable.
	Strays diag.List
	// Acceptances are for the audit, and Drilled are those for a drill.
	Acceptances, Drilled []*Acceptance
}

// MayHaveDirectives is a quick test that spares most files from being parsed.
// It goes from colon to colon, because a search that ignores case is far slower.
func MayHaveDirectives(src []byte) bool {
	const marker = "resil"
	for before := range bytes.SplitSeq(src[:bytes.LastIndexByte(src, ':')+1], []byte(":")) {
		before = bytes.TrimSpace(before)
		if bytes.EqualFold(before[max(0, len(before)-len(marker)):], []byte(marker)) {
			return true
		}
	}
	return false
}

// Scan reads the directives of a file that was parsed with its comments.
func Scan(fset *token.FileSet, syntax *ast.File) *File {
	s := scanner{fset: fset, file: &File{Syntax: syntax}, taken: make(map[*ast.CommentGroup]bool)}
	for _, decl := range syntax.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
			for _, spec := range group.Specs {
				s.typeSpec(group, spec.(*ast.TypeSpec))
			}
		}
	}
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			if text, ok := lineDirective(comment); ok && !s.taken[group] {
				if !s.acceptance(group, comment, text) {
					s.stray(group, comment)
				}
			} else if isBlockDirective(comment) {
				s.file.Strays.Errorf(fset.Position(comment.Pos()), "write it as a line comment: //resil:…", "a directive in a /* */ comment is not read")
			}
		}
	}
	return s.file
}

type scanner struct {
	fset  *token.FileSet
	file  *File
	taken map[*ast.CommentGroup]bool
}

func lineDirective(comment *ast.Comment) (text string, ok bool) {
	if line, ok := strings.CutPrefix(comment.Text, "//"); ok {
		return annotation.Cut(line)
	}
	return "", false
}

func isBlockDirective(comment *ast.Comment) bool {
	body, ok := strings.CutPrefix(comment.Text, "/*")
	return ok && slices.ContainsFunc(strings.Split(body, "\n"), func(line string) bool {
		_, found := annotation.Cut(strings.TrimLeft(line, " \t*"))
		return found
	})
}

func (s *scanner) typeSpec(decl *ast.GenDecl, spec *ast.TypeSpec) {
	t := &Type{Spec: spec, Pos: s.fset.Position(spec.Name.Pos()), Methods: make(map[string][]*Annotation)}
	docs := []*ast.CommentGroup{spec.Doc}
	if len(decl.Specs) == 1 {
		docs = []*ast.CommentGroup{decl.Doc, spec.Doc}
	}
	t.Annotations = s.read(t, annotation.OnInterface, nil, docs...)

	if literal, ok := ast.Unparen(spec.Type).(*ast.InterfaceType); ok {
		for _, field := range literal.Methods.List {
			signature, isMethod := field.Type.(*ast.FuncType)
			if !isMethod || len(field.Names) == 0 {
				continue
			}
			comments := []*ast.CommentGroup{field.Doc, field.Comment}
			// In an interface on one line, the method's line ends after the brace.
			if len(literal.Methods.List) == 1 && s.line(field.End()) == s.line(spec.End()) {
				comments = append(comments, spec.Comment)
			}
			if found := s.read(t, annotation.OnMethod, paramNames(signature), comments...); found != nil {
				t.Methods[field.Names[0].Name] = found
			}
		}
	}
	if t.Profile() != nil {
		t.checkProfile()
	}
	if len(t.Annotations)+len(t.Methods) > 0 {
		s.file.Types = append(s.file.Types, t)
	}
}

func (s *scanner) line(pos token.Pos) int { return s.fset.Position(pos).Line }

func paramNames(signature *ast.FuncType) []string {
	names := []string{}
	for _, field := range signature.Params.List {
		if len(field.Names) == 0 {
			names = append(names, "")
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// read parses the directives of one place.
func (s *scanner) read(t *Type, place annotation.Place, params []string, groups ...*ast.CommentGroup) []*Annotation {
	var found []*Annotation
	for _, group := range groups {
		if group == nil {
			continue
		}
		s.taken[group] = true
		for _, comment := range group.List {
			text, ok := lineDirective(comment)
			if !ok {
				continue
			}
			parsed, problems := annotation.Parse(text)
			// It is about the method's line, where a drill reports a false claim, and is no part of a policy.
			if parsed.Name == annotation.Accept && parsed.Methods == nil && place == annotation.OnMethod {
				s.acceptance(group, comment, text)
				continue
			}
			a := &Annotation{Directive: parsed, Pos: s.fset.Position(comment.Pos()), File: s.file, Params: params}
			if len(problems) == 0 {
				problems = misplaced(a, place, found)
			}
			for _, problem := range problems {
				t.Findings.Problem(a.Pos, problem)
			}
			a.Broken = len(problems) > 0
			found = append(found, a)
		}
	}
	return found
}

func misplaced(a *Annotation, place annotation.Place, earlier []*Annotation) []*directive.Problem {
	problem := func(fix, format string, args ...any) []*directive.Problem {
		return []*directive.Problem{{Message: fmt.Sprintf(format, args...), Fix: fix}}
	}
	if a.Methods != nil && place == annotation.OnMethod {
		return problem("move it above the interface, or drop the word method and its list", "method belongs on the interface")
	}
	if a.Methods != nil {
		place = annotation.OnMethod
	}
	switch allowed := annotation.PlaceOf(a.Name); {
	case a.Name == annotation.Accept:
		return problem("move it to the line that the drill reports", "accept belongs on a line or a function, not on an interface")
	case allowed == annotation.OnCall:
		return problem("move it to a call or a function; to leave a method unguarded, write //resil:skip", "%s belongs on a call, not on an interface or its methods", a.Name)
	case allowed&place == 0 && place == annotation.OnMethod:
		return problem("move it above the interface", "%s belongs on the interface", a.Name)
	case allowed&place == 0:
		return problem(fmt.Sprintf("move it to the method, or write //resil:method A,B %s", a.Name), "%s is said of one method at a time, not of the interface", a.Name)
	case a.Has("budget") && place == annotation.OnMethod:
		return problem("move budget= to the interface's retry", "budget= belongs on the interface: a client has one retry budget")
	}
	for _, first := range earlier {
		if first.Name == a.Name && first.Methods == nil && a.Methods == nil {
			return problem("merge the two lines", "%s is given twice: the first is on line %d", a.Name, first.Pos.Line)
		}
	}
	return nil
}

// stray explains why a directive is not attached.
func (s *scanner) stray(group *ast.CommentGroup, comment *ast.Comment) {
	message := "the directive is attached to nothing"
	fix := "put it directly above an interface or one of its methods, with no blank line between"
	const notInterface = "the directive is attached to something that is no interface"
	ast.Inspect(s.file.Syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Doc == group {
				message, fix = notInterface, "move it to the method of an interface"
			} else if node.Pos() < group.Pos() && group.End() < node.End() {
				message, fix = "the directive is inside a function", "declare the interface at package level, and put the directive there"
			}
			return false
		case *ast.GenDecl:
			if node.Doc == group && node.Tok == token.TYPE {
				message, fix = "the directive is attached to a group of types", "move it inside the parentheses, above the interface"
			} else if node.Doc == group {
				message = notInterface
			}
		case *ast.Field:
			if node.Doc == group || node.Comment == group {
				message = "the directive is attached to a field or an embedded interface"
				fix = "put it on a method of a named interface; for embedded methods, write //resil:method A,B <directive> above the interface"
			}
		}
		return true
	})
	s.file.Strays.Errorf(s.fset.Position(comment.Pos()), fix, "%s", message)
}

// All returns every directive of the type and its methods, in source order.
func (t *Type) All() []*Annotation {
	all := slices.Clone(t.Annotations)
	for _, annotations := range t.Methods {
		all = append(all, annotations...)
	}
	slices.SortFunc(all, func(a, b *Annotation) int { return a.Pos.Line - b.Pos.Line })
	return all
}

// Names are the package-level names that are generated for an interface.
type Names struct{ Wrapper, Constructor, Policies string }

// GeneratedNames returns the names for the interface called name.
func GeneratedNames(name string) Names {
	if token.IsExported(name) {
		return Names{"Resilient" + name, "NewResilient" + name, "policiesOf" + name}
	}
	first, size := utf8.DecodeRuneInString(name)
	title := string(unicode.ToUpper(first)) + name[size:]
	return Names{"resilient" + title, "newResilient" + title, "policiesFor" + title}
}
