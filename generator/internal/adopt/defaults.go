package adopt

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// interfaceDirectives returns the lines above an interface in here. Name is its client's, or empty.
// Listed says that the interface lists the methods anew, which hides where they come from.
// Imports are those of its file, if that exists.
func (a *adoption) interfaceDirectives(here *load.Package, name string, listed bool, imports []string) (lines []string) {
	presets, shown := a.presets(listed)
	client := "//resil:client"
	if name != "" {
		client += " name=" + name
	}
	if presets != nil {
		client += " preset=" + strings.Join(library.Names(presets), ",")
	}
	if name != "" || presets != nil {
		lines = append(lines, client)
	}
	if a.profile == nil {
		lines = append(lines, "//resil:timeout 10s // long enough to cut no healthy call: resilgen tune proposes one from real traffic", "//resil:breaker")
	}

	answers, remark := a.declaredAnswers(here), ""
	for _, l := range library.Distinct(append(shown, presets...)) {
		if usual := a.usualAnswer(here, l, slices.Contains(presets, l), imports); usual != "" && !slices.Contains(answers, usual) {
			answers, remark = append(answers, usual), " // and the library's other answers, which resilgen explain lists"
		}
	}
	if answers != nil {
		lines = append(lines, "//resil:expect "+strings.Join(answers, ",")+remark)
	}
	return lines
}

// presets returns the libraries that the interface has to name, and those that its methods show.
func (a *adoption) presets(listed bool) (presets, shown []*library.Library) {
	everywhere := library.All()
	var behind []*library.Library
	for _, s := range a.methods {
		if !s.guarded {
			continue
		}
		visible := s.libraries
		if listed {
			visible = library.Of(types.NewFunc(s.fn.Pos(), nil, s.fn.Name(), s.fn.Signature()), nil)
			behind = append(behind, s.libraries...)
		}
		shown = append(shown, visible...)
		everywhere = slices.DeleteFunc(slices.Clone(everywhere), func(l *library.Library) bool { return !slices.Contains(library.WithBases(visible), l) })
	}
	if l := library.Declaring(a.object.Pkg().Path()); l == nil {
		behind = append(behind, a.implementedWith()...)
	} else if listed {
		behind = []*library.Library{l}
	}
	return library.Distinct(slices.DeleteFunc(behind, func(l *library.Library) bool { return slices.Contains(everywhere, l) })), shown
}

// usualAnswer returns the library's commonest answer that the interface can name, or "".
func (a *adoption) usualAnswer(here *load.Package, l *library.Library, preset bool, imports []string) string {
	for _, l := range slices.Backward(library.WithBases([]*library.Library{l})) {
		for _, text := range l.Usual {
			qualifier, _, qualified := strings.Cut(text, ".")
			if !qualified {
				return text
			}
			pkg := l.Packages[slices.IndexFunc(l.Packages, func(p library.Package) bool { return p.Qualifier == qualifier })]
			taken := here.Types.Scope().Lookup(qualifier) != nil || a.mayImportAnother(here, pkg, imports)
			if !taken && (preset || a.program.DependsOnErrorsOf(a.object.Pkg().Path(), pkg)) {
				return text
			}
		}
	}
	return ""
}

// mayImportAnother reports whether the interface's file may give a description's
// qualifier to some other package, such as the user's own package redis.
func (a *adoption) mayImportAnother(here *load.Package, described library.Package, imports []string) bool {
	packages := a.object.Pkg().Imports()
	if a.object.Pkg() != here.Types {
		packages = append(slices.Clip(packages), a.object.Pkg())
	}
	return slices.ContainsFunc(packages, func(pkg *types.Package) bool {
		return pkg.Name() == described.Qualifier && !described.Matches(pkg.Path()) && (imports == nil || slices.Contains(imports, pkg.Path()))
	})
}

// An error is taken for an answer by its name, if no word of that points at the server or the network.
var (
	answerWords = regexp.MustCompile(`NotFound|NotExist|No(Such|Rows|Record|Result|Match)|Exists|Already|Duplicate|Conflict|Invalid|Validation|Missing|` +
		`Miss$|Expired|Declined|Insufficient|OutOfStock|Denied|Forbidden|Unauthori[sz]ed|TooLarge|TooLong`)
	failureWords = regexp.MustCompile(`Conn|Deadline|Host|Leader|Repl(y|ica)|Response|Server|Timeout|Unavailable|Upstream`)
)

// declaredAnswers returns the errors beside the type that are answers, such as ErrNotFound.
func (a *adoption) declaredAnswers(here *load.Package) (answers []string) {
	pkg := a.object.Pkg()
	if library.Declaring(pkg.Path()) != nil {
		return nil // its description knows better
	}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		// Protobuf's generators declare an error for each message, and none is a server's.
		if strings.Contains(a.program.Fset.Position(obj.Pos()).Filename, ".pb.") {
			continue
		}
		if !answerWords.MatchString(name) || failureWords.MatchString(name) || !spell.CanName(here.Types, obj) {
			continue
		}
		if pkg != here.Types {
			name = a.qualifier + "." + name
		}
		switch _, isType := obj.(*types.TypeName); {
		case isType && shape.TypeParamsOf(obj.Type()).Len() > 0:
		case shape.ImplementsError(obj.Type()):
			answers = append(answers, name)
		case isType && shape.ImplementsError(types.NewPointer(obj.Type())):
			answers = append(answers, "*"+name)
		}
	}
	return answers
}
