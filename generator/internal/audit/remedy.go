package audit

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/flow"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/outbound"
)

// Remedy is what would guard a call: a run of resilgen init, or else what Advice says.
type Remedy struct {
	Dependency string
	Advice     string
	Type       string   // as import/path.Type
	Methods    []string // those that are needed of a concrete type; nil for all
	Dir        string   // of the package that has, or would get, the annotations
	InPlace    bool     // the type is an interface in Dir
	// AtConnection says that resilgen init --all would guard the call's connection.
	AtConnection bool
}

func wrapperRemedy(w *flow.Wrapper) Remedy {
	remedy := Remedy{Dependency: w.Name(), Advice: "wrap the client with " + gotype.FuncName(w.Constructor) + " where it is made"}
	if w.Constructed {
		remedy.Advice = "make the calls through what " + gotype.FuncName(w.Constructor) + " returns"
	}
	if w.Client != nil {
		remedy.Dir = w.Client.Package.Dir.Path
	}
	return remedy
}

func forwardedRemedy(w *flow.Wrapped) Remedy {
	remedy := wrapperRemedy(w.Wrapper)
	remedy.Advice = "give the forwarded methods a policy, or say why not with //resil:unguarded // reason"
	return remedy
}

// libraryRemedy wraps the library's own type. It stands if the call has no [front].
func libraryRemedy(t flow.Target, sent outbound.Call) Remedy {
	remedy := Remedy{Dependency: sent.Dependency, Advice: sent.Advice, Type: sent.Wrap}
	if concrete := concreteWrap(t.Fn, sent); concrete != nil {
		// The call keeps compiling, and can move to the method with a context, which a timeout needs.
		for _, method := range []string{t.Fn.Name(), t.Fn.Name() + "Context", "DialContext"} {
			if gotype.Method(concrete, t.Fn.Pkg(), method) != nil && (method != "DialContext" || strings.HasPrefix(t.Fn.Name(), "Dial")) {
				remedy.Methods = append(remedy.Methods, method)
			}
		}
	}
	return remedy
}

// noteOnField keeps a call such as s.db.Close(). The field can only become an interface that has that method too.
func (a *auditor) noteOnField(c *flow.Call) {
	expr, isCall := c.Expr.(*ast.CallExpr)
	if !isCall || c.Callee == nil || gotype.Name(c.Callee.On) == nil || !c.Callee.Fn.Exported() {
		return
	}
	if method, ok := expr.Fun.(*ast.SelectorExpr); ok {
		if field, ok := method.X.(*ast.SelectorExpr); ok && a.IsHandWritten(c.In.Pkg.Info.Uses[field.Sel]) {
			on := gotype.Name(c.Callee.On)
			name := on.Pkg().Path() + "." + on.Name()
			a.onFields[name] = append(a.onFields[name], c.Callee.Fn.Name())
		}
	}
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

// placeAdoptions chooses the package that gets each type's interface: the one with most of the
// calls, for all the packages that can use it from there, and so on for the rest.
func (a *auditor) placeAdoptions() {
	type home struct {
		pkg      *load.Package
		findings []*Finding
	}
	homes := make(map[string][]*home)
	for i := range a.report.Findings {
		f := &a.report.Findings[i]
		if f.Remedy.Type == "" || f.Remedy.InPlace {
			continue
		}
		if f.Remedy.Methods != nil {
			f.Remedy.Methods = slices.Concat(f.Remedy.Methods, slices.Compact(slices.Sorted(slices.Values(a.onFields[f.Remedy.Type]))))
		}
		all := homes[f.Remedy.Type]
		if len(all) == 0 || all[len(all)-1].pkg != f.pkg { // findings come package by package
			all = append(all, &home{pkg: f.pkg})
		}
		homes[f.Remedy.Type], all[len(all)-1].findings = all, append(all[len(all)-1].findings, f)
	}
	rank := func(h *home) int {
		if h.pkg.Name == "main" {
			return 0 // nothing can import it
		}
		return -len(h.findings)
	}
	for _, left := range homes {
		slices.SortStableFunc(left, func(a, b *home) int { return cmp.Compare(rank(a), rank(b)) })
		for len(left) > 0 {
			chosen := left[0].pkg
			left = slices.DeleteFunc(left, func(h *home) bool {
				if !a.canUse(h.pkg, chosen) {
					return false
				}
				for _, f := range h.findings {
					f.Remedy.Dir = chosen.Dir.Path
				}
				return true
			})
		}
	}
}

// canUse reports whether user can import home, without tying one service to another's package.
func (a *auditor) canUse(user, home *load.Package) bool {
	switch {
	case user == home:
		return true
	case home.Name == "main" || home.Module != user.Module || !load.CanImport(user.Path, home.Path):
		return false
	case user.Name == "main":
		return a.DependsOn(user.Path, home)
	}
	return !a.DependsOn(home.Path, user)
}

// initRun is a run of resilgen init.
type initRun struct {
	Type    string
	Methods []string // nil for all
	Dir     string
	inPlace bool
}

func (r Remedy) adoption() initRun {
	return initRun{r.Type, r.Methods, r.Dir, r.InPlace}
}

// adoption returns the run that guards a group's findings.
func adoption(findings []Finding) (initRun, bool) {
	var run initRun
	all := false
	for _, f := range findings {
		if f.Remedy.Type == "" {
			continue
		}
		run.Type, run.Dir, run.inPlace = f.Remedy.Type, f.Remedy.Dir, f.Remedy.InPlace
		run.Methods, all = append(run.Methods, f.Remedy.Methods...), all || f.Remedy.Methods == nil
	}
	slices.Sort(run.Methods)
	run.Methods = slices.Compact(run.Methods)
	if all {
		run.Methods = nil
	}
	return run, run.Type != ""
}

// command returns the run as it is typed in dir.
func (a initRun) command(dir string) string {
	command := "resilgen init " + diag.ShellWord(a.Type)
	if a.Methods != nil {
		command += " --methods " + strings.Join(a.Methods, ",")
	}
	if !a.inPlace && a.Dir != dir {
		command += " --in " + diag.ShellWord(diag.Relative(dir, a.Dir))
	}
	return command
}
