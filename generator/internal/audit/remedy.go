package audit

import (
	"fmt"
	"go/types"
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
	Type       string // as import/path.Type
	Method     string // the one that is needed of a concrete type; empty for all
	Dir        string // where the call is; empty if the type is annotated where it is declared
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
	path, name := splitType(sent.Wrap)
	if behind := c.in.declared().behind; behind != nil && a.isHandWritten(behind) && (name == "" || slices.Contains(shortLived, name)) {
		own := behind.Pkg().Path() + "." + behind.Name()
		return Remedy{Dependency: own, Type: own}
	}
	remedy := Remedy{Dependency: sent.Dependency, Advice: sent.Advice, Type: sent.Wrap, Dir: c.in.pkg.Dir.Path}
	if pkg := t.fn.Pkg(); pkg.Path() == path {
		if wrap := pkg.Scope().Lookup(name); wrap != nil && !types.IsInterface(wrap.Type()) {
			// Only a method with a context can be given a timeout.
			for _, method := range []string{t.fn.Name() + "Context", t.fn.Name(), "DialContext"} {
				if remedy.Method == "" && methodOf(wrap.Type(), pkg, method) != nil {
					remedy.Method = method
				}
			}
		}
	}
	return remedy
}

func splitType(text string) (path, name string) {
	i := strings.LastIndex(text, ".")
	return text[:max(i, 0)], text[i+1:]
}

// Adoption is a run of resilgen init.
type Adoption struct {
	Type    string
	Methods []string // nil for all
	Dir     string   // empty if the type is annotated where it is declared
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
			run.Type, run.Dir = f.Remedy.Type, f.Remedy.Dir
		}
		run.Methods, all = append(run.Methods, f.Remedy.Method), all || f.Remedy.Method == ""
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
	if a.Dir != "" && a.Dir != dir {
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
