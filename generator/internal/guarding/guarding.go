// Package guarding edits a program so that its connections are guarded. It is resilgen init --all.
//
// It takes the places that package connection finds, names a dependency for each, and gives
// the new content of the files: the edited ones, and a package that holds the policies. Every
// value keeps its type. A place whose guard would be in some code's way is left, with the reason.
package guarding

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"time"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/templates"
)

// Options says what the policies are, and where they go.
type Options struct {
	In      string          // the absolute directory of their package; empty for internal/resilience
	Timeout time.Duration   // enforced; zero for one that is only observed
	Profile *types.TypeName // if it is not nil, it is embedded in place of a timeout and a breaker
	// Generate returns the go:generate line for a directory.
	Generate func(dir string) string
}

// Plan is what guarding a program would change.
type Plan struct {
	Dir      string            // of the package that holds the policies
	Policies map[string][]byte // its new files, by absolute path
	Edits    map[string][]byte // the program's own files
	Report
}

// Report says what is guarded, and what is not.
type Report struct {
	Dependencies []*Dependency
	Guarded      int // places that had a guard already
	Left         []Left
	// Others are the types of other libraries' clients that the program calls, for resilgen init.
	Others []string
	// Metrics names the program's own metrics, which ours now join. It is empty if they join none.
	Metrics string
}

// Dependency is one policy, and the places that are given its guard.
type Dependency struct {
	Name, Title string
	Variable    string
	Path        string // of its file
	Already     bool   // the policy exists
	Places      []token.Position
	kind        *connection.Kind
}

// Left is a place that gets no guard.
type Left struct {
	Pos    token.Position
	Reason string
}

// site is a place in its file.
type site struct {
	connection.Place
	file       *file
	left       string // why it gets no guard, or ""
	dependency *Dependency
}

// job is one run.
type job struct {
	*program
	config  load.Config
	options Options
	flow    *flow
	home    home

	sites        []*site
	dependencies []*Dependency
	metrics      templates.Metrics
	searches     map[searched]bool
}

// New works out the changes. It changes no file, and has none to propose for a program that it has guarded before.
func New(ctx context.Context, config load.Config, module load.Module, options Options) (Plan, error) {
	p, err := loadProgram(ctx, config, module)
	if err != nil {
		return Plan{}, err
	}
	j := &job{program: p, config: config, options: options, flow: newFlow(p), searches: make(map[searched]bool)}
	j.home, err = j.findHome()
	if err != nil {
		return Plan{}, err
	}
	j.findSites()
	j.leaveWhatIsLookedBeneath()
	j.nameSites()
	plan := Plan{Dir: j.home.dir, Policies: make(map[string][]byte), Edits: make(map[string][]byte)}
	if len(j.dependencies) > 0 {
		for _, s := range j.edited() {
			j.guard(s)
		}
		j.editReads()
		if err := j.write(plan.Policies); err != nil {
			return Plan{}, err
		}
	}
	for _, f := range j.files {
		if f.edits != nil {
			plan.Edits[f.path] = j.result(f)
		}
	}
	plan.Report = j.report()
	return plan, nil
}

func (j *job) findSites() {
	for _, f := range j.files {
		if f.test || f.PkgPath == j.home.path {
			continue
		}
		for _, place := range connection.In(f.TypesInfo, f.syntax) {
			s := &site{Place: place, file: f}
			// The call of ent's generated Open is the place, and not what is inside it.
			if place.InProcess || f.generated && place.Via == library.EntDriver || isSetAtOnce(s) {
				continue
			}
			if s.Guard == nil {
				s.left = whyNotEditable(s)
			}
			if s.Guard == nil && !j.inUse(f) {
				s.left = "no command of this module imports the package, and its other users did not ask for a guard"
			}
			j.sites = append(j.sites, s)
		}
	}
}

// isSetAtOnce reports whether a new client is put in a variable, and a later statement of the same block gives it its transport.
func isSetAtOnce(s *site) bool {
	info := s.file.TypesInfo
	if s.Kind != connection.HTTP || s.Form == connection.Assignment || s.Form == connection.DefaultClient || s.Form == connection.Shorthand {
		return false
	}
	holder := variableOf(info, destination(s.Node, s.Path))
	var block []ast.Stmt
	for _, n := range s.Path {
		if inner, ok := n.(*ast.BlockStmt); ok {
			block = inner.List
		}
	}
	for _, statement := range block {
		if statement.Pos() < s.Node.End() || holder == nil {
			continue
		}
		if assign, ok := statement.(*ast.AssignStmt); ok {
			owner, isTransport := connection.TransportField(info, assign.Lhs[0])
			if isTransport && len(assign.Lhs) == 1 && variableOf(info, owner) == holder {
				return true
			}
		}
		if usesWhole(info, statement, holder) {
			return false
		}
	}
	return false
}

// usesWhole reports whether a statement does more with a client or a proxy than to use its fields.
func usesWhole(info *types.Info, statement ast.Stmt, holder types.Object) (used bool) {
	ast.Inspect(statement, func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok && variableOf(info, selector.X) == holder {
			used = used || variableOf(info, selector) == nil
			return false
		}
		if name, ok := n.(*ast.Ident); ok && info.Uses[name] == holder {
			used = true
		}
		return true
	})
	return used
}

func (j *job) nameSites() {
	for _, s := range j.sites {
		if s.Guard != nil || s.left != "" {
			continue
		}
		s.dependency = j.dependencyFor(s)
		if s.dependency == nil {
			s.left = "the name " + nameOf(s) + " is taken in package " + j.home.name
			continue
		}
		s.dependency.Places = append(s.dependency.Places, j.fset.Position(s.Node.Pos()))
	}
}

// edited returns the places that get a guard now.
func (j *job) edited() []*site {
	return slices.DeleteFunc(slices.Clone(j.sites), func(s *site) bool { return s.dependency == nil })
}

func (j *job) report() Report {
	report := Report{Dependencies: j.dependencies, Others: j.otherClients(), Metrics: j.metrics.String()}
	for _, s := range j.sites {
		if s.Guard != nil {
			report.Guarded++
		} else if s.left != "" {
			report.Left = append(report.Left, Left{j.fset.Position(s.Node.Pos()), s.left})
		}
	}
	return report
}

// otherClients returns the described libraries' clients whose connections have no kind of guard.
func (j *job) otherClients() []string {
	others := make(map[string]bool)
	j.inspect(func(f *file) bool { return j.inUse(f) && !f.generated }, func(f *file, n ast.Node, _ []ast.Node) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return
		}
		callee, ok := typeutil.Callee(f.TypesInfo, call).(*types.Func)
		if !ok || !j.isForeign(callee) {
			return
		}
		var on types.Type
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			on = f.TypesInfo.TypeOf(selector.X)
		}
		outbound, ok := library.Outbound(callee, on)
		if ok && outbound.Wrap != "" && library.SeamOf(outbound.Library.Name) == nil {
			others[outbound.Wrap] = true
		}
	})
	return slices.Sorted(maps.Keys(others))
}
