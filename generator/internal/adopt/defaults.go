package adopt

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// interfaceDirectives returns the lines above an interface in here. Name is its client's, or empty.
// Listed says that the interface lists the methods anew, which hides where they come from.
// Imports are those of its file, if that exists.
func (a *adoption) interfaceDirectives(here *load.Package, name string, listed bool, imports []string) (lines []string) {
	presets, shown := a.presets(listed)
	a.described = len(presets)+len(shown) > 0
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
		lines = append(lines, interfaceTimeout(slices.Concat(shown, presets)), "//resil:breaker")
		lines = append(lines, a.hostBreakers()...)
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
	if !a.described && a.holdsConnection() {
		lines = append(lines, a.hangUpDirectives()...)
	}
	return lines
}

// interfaceTimeout returns the directive for the longest timeout that one of the libraries needs.
func interfaceTimeout(libraries []*library.Library) string {
	timeout, why := 10*time.Second, "long enough to cut no healthy call"
	for _, l := range library.WithBases(libraries) {
		if l.Timeout > timeout {
			timeout, why = l.Timeout, l.WhyTimeout
		}
	}
	return fmt.Sprintf("//resil:timeout %.0fs // %s: resilgen tune proposes one from real traffic", timeout.Seconds(), why)
}

// hostBreakers gives each host its own breaker, in the methods that can be sent to any. Another library's client has its server.
func (a *adoption) hostBreakers() []string {
	var keyed byReason
	for _, s := range a.methods {
		switch {
		case !s.guarded, slices.ContainsFunc(s.libraries, func(l *library.Library) bool { return l != library.Declaring("net/http") }):
		case s.shape.Request != shape.None && s.shape.HasResponse():
			keyed.add(model.ParamName(s.shape, s.shape.Request)+".URL.Host", s.fn.Name())
		case s.shape.HasResponse() && s.shape.Params().Len() > 0 && s.shape.Params().At(0).Name() == "url" && shape.IsKey(s.shape.Params().At(0).Type()):
			keyed.add("url", s.fn.Name())
		}
	}
	var lines []string
	for _, key := range keyed.reasons {
		lines = append(lines, "//resil:method "+strings.Join(keyed.names[key], ",")+" breaker per="+key+" // one host's outage must not cost the others a call")
	}
	return lines
}

// holdsConnection reports whether the client reads from a socket itself, so that a bare EOF means that the server hung up.
func (a *adoption) holdsConnection() bool {
	if !types.IsInterface(a.object.Type()) {
		return hasConn(a.object.Type(), connDepth)
	}
	// An interface shows no fields, but a library's own tells by what its package imports.
	return slices.ContainsFunc(a.methods, func(s starter) bool {
		return s.fn.Name() == "Close" && s.fn.Pkg() == a.object.Pkg() && slices.Contains(a.program.GeneratorImports(nil, s.fn), "net")
	})
}

// connDepth reaches the socket in a connection in a pool in a client.
const connDepth = 4

// hasConn reports whether a t is a net.Conn, or has one within depth levels of fields.
func hasConn(t types.Type, depth int) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		switch path := named.Obj().Pkg().Path(); path {
		case "net", "crypto/tls", "net/textproto":
			return strings.HasSuffix(named.Obj().Name(), "Conn")
		case "net/http":
			return false // it says itself when it was a connection that ended
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		_, toPointer := u.Elem().Underlying().(*types.Pointer)
		return !toPointer && hasConn(u.Elem(), depth)
	case interface{ Elem() types.Type }:
		return depth > 0 && hasConn(u.Elem(), depth-1)
	case *types.Struct:
		return depth > 0 && slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return hasConn(field.Type(), depth-1) })
	}
	return false
}

var readsToTheEnd = regexp.MustCompile(`^(Read|Reader|ReadAt|Recv|Receive|Next)(Context|Msg|Message)?$`)

// hangUpDirectives make a lost connection count, but not the end of what a method reads.
func (a *adoption) hangUpDirectives() []string {
	lines := []string{"//resil:transient io.EOF,net.ErrClosed // the client holds a connection, and these say that it was lost"}
	var readers []string
	for _, s := range a.methods {
		if s.guarded && readsToTheEnd.MatchString(s.fn.Name()) {
			readers = append(readers, s.fn.Name())
		}
	}
	if readers != nil {
		lines = append(lines, "//resil:method "+strings.Join(readers, ",")+" expect io.EOF // there is no more to read")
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

// declaredAnswers returns the errors beside the type that are answers, such as ErrNotFound, as a directive in here names them.
func (a *adoption) declaredAnswers(here *load.Package) (names []string) {
	answers, _ := a.declaredErrors(here.Types)
	for _, obj := range answers {
		name := obj.Name()
		if obj.Pkg() != here.Types {
			name = a.qualifier + "." + name
		}
		if !shape.ImplementsError(obj.Type()) {
			name = "*" + name
		}
		names = append(names, name)
	}
	return names
}

// declaredErrors returns the errors and error types beside the type that here can name, split by whether their names make them answers.
func (a *adoption) declaredErrors(here *types.Package) (answers, others []types.Object) {
	pkg := a.object.Pkg()
	if library.Declaring(pkg.Path()) != nil {
		return nil, nil // its description knows better
	}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		_, isType := obj.(*types.TypeName)
		switch {
		case !spell.CanName(here, obj), isType && shape.TypeParamsOf(obj.Type()).Len() > 0:
		case !shape.ImplementsError(obj.Type()) && (!isType || !shape.ImplementsError(types.NewPointer(obj.Type()))):
		// Protobuf's generators declare an error for each message, and none is a server's.
		case strings.Contains(a.program.Fset.Position(obj.Pos()).Filename, ".pb."):
		case answerWords.MatchString(name) && !failureWords.MatchString(name):
			answers = append(answers, obj)
		case obj.Exported():
			others = append(others, obj)
		}
	}
	return answers, others
}
