package audit

import (
	"fmt"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// Remedy is what would guard a call: a run of resilgen init, or else what Advice says.
type Remedy struct {
	Dependency string
	Advice     string
	Type       string   // as import/path.Type
	Methods    []string // those that are needed of a concrete type; nil for all
	Dir        string   // of the package that would get the annotations
	InPlace    bool     // the type is an interface in Dir
}

func (w *wrapper) name() string {
	if w.client != nil {
		return w.client.Name
	}
	return w.constructor.Pkg().Name() + "." + w.iface.(interface{ Obj() *types.TypeName }).Obj().Name()
}

func (w *wrapped) fullName() string { return w.wrapper.name() + "." + w.name }

func (w *wrapper) remedy() Remedy {
	if w.constructed {
		return Remedy{Dependency: w.name(), Advice: "make the calls through what " + outbound.FuncName(w.constructor) + " returns"}
	}
	return Remedy{Dependency: w.name(), Advice: "wrap the client with " + outbound.FuncName(w.constructor) + " where it is made"}
}

func (w *wrapped) remedy() Remedy {
	return Remedy{Dependency: w.wrapper.name(), Advice: "give the forwarded methods a policy, or say why not with //resil:unguarded // reason"}
}

// shortLived are the types that a program makes for each piece of work. One wrapper round that work serves better than one for each.
var shortLived = []string{"Tx", "Stmt", "NamedStmt"}

func (a *auditor) remedy(c *call, t target, sent outbound.Call) Remedy {
	_, name := splitType(sent.Wrap)
	if behind := a.frontOf(c.in.declared()); behind != nil && a.isHandWritten(behind) && (name == "" || slices.Contains(shortLived, name)) {
		own := behind.Pkg().Path() + "." + behind.Name()
		return Remedy{Dependency: own, Type: own, Dir: filepath.Dir(a.Fset.Position(behind.Pos()).Filename), InPlace: true}
	}
	remedy := Remedy{Dependency: sent.Dependency, Advice: sent.Advice, Type: sent.Wrap, Dir: c.in.pkg.Dir.Path}
	if concrete := concreteWrap(t.fn, sent); concrete != nil {
		// The call keeps compiling, and can move to the method with a context, which a timeout needs.
		for _, method := range []string{t.fn.Name(), t.fn.Name() + "Context", "DialContext"} {
			if methodOf(concrete, t.fn.Pkg(), method) != nil && (method != "DialContext" || strings.HasPrefix(t.fn.Name(), "Dial")) {
				remedy.Methods = append(remedy.Methods, method)
			}
		}
	}
	return remedy
}

// frontOf returns an interface through which the receiver of f is used, or nil.
func (a *auditor) frontOf(f *function) *types.TypeName {
	if f.signature == nil || f.signature.Recv() == nil {
		return nil
	}
	return a.fronts[outbound.TypeName(f.signature.Recv().Type())]
}

// concreteWrap returns a pointer to the type to wrap, if that is a concrete one beside fn, and otherwise nil.
func concreteWrap(fn *types.Func, sent outbound.Call) types.Type {
	path, name := splitType(sent.Wrap)
	if wrap := fn.Pkg().Scope().Lookup(name); fn.Pkg().Path() == path && wrap != nil && !types.IsInterface(wrap.Type()) {
		return types.NewPointer(wrap.Type())
	}
	return nil
}

func splitType(text string) (path, name string) {
	i := strings.LastIndex(text, ".")
	return text[:max(i, 0)], text[i+1:]
}

// Adoption is a run of resilgen init.
type Adoption struct {
	Type    string
	Methods []string // nil for all
	Dir     string

	inPlace bool
}

// adoption returns the run that guards all the findings, in the package that has the most of them.
func adoption(findings []Finding) (Adoption, bool) {
	var run Adoption
	calls, all := make(map[string]int), false
	for _, f := range findings {
		if f.Remedy.Type == "" {
			continue
		}
		if calls[f.Remedy.Dir]++; run.Type == "" || calls[f.Remedy.Dir] > calls[run.Dir] {
			run.Type, run.Dir, run.inPlace = f.Remedy.Type, f.Remedy.Dir, f.Remedy.InPlace
		}
		run.Methods, all = append(run.Methods, f.Remedy.Methods...), all || f.Remedy.Methods == nil
	}
	slices.Sort(run.Methods)
	if run.Methods = slices.Compact(run.Methods); all {
		run.Methods = nil
	}
	return run, run.Type != ""
}

// command returns the run as it is typed in dir.
func (a Adoption) command(dir string) string {
	command := "resilgen init " + shellWord(a.Type)
	if a.Methods != nil {
		command += " --methods " + strings.Join(a.Methods, ",")
	}
	if !a.inPlace && a.Dir != dir {
		command += " --in " + shellWord(diag.Relative(dir, a.Dir))
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return fmt.Sprintf("'%s'", strings.ReplaceAll(word, "'", `'\''`))
}
