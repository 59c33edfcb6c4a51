package connection

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/library"
)

// Form is the syntax by which a connection is made. It says what a [Place]'s Node is.
type Form uint8

// The forms.
const (
	Function      Form = iota // a call of sql.Open or grpc.NewClient, for which a guard has a method of the same name
	Result                    // a call whose result goes through the guard's method Via
	Configured                // a call of a method whose receiver goes through the guard's method Via
	Helped                    // a call whose result goes through the helper Via
	Constructor               // a call of a connect client's constructor
	Shorthand                 // a call of http.Get or the like
	DefaultClient             // the selector http.DefaultClient, where it is read
	Literal                   // a composite literal of http.Client or httputil.ReverseProxy
	New                       // the call new(http.Client)
	Zero                      // the ValueSpec of var c http.Client
	Assignment                // the AssignStmt of x.Transport = t
	Unreachable               // a call or a statement that no guard can be put on, for the reason in Via
)

// forms are those of the calls that descriptions list.
var forms = map[library.How]Form{
	library.Replaced: Function, library.Through: Result, library.Configured: Configured, library.Helped: Helped,
	library.Adapted: Constructor, library.Shorthand: Shorthand, library.Never: Unreachable,
}

// A Place is where connections are made.
type Place struct {
	Kind *Kind
	Form Form
	Via  string
	Node ast.Node
	// Path leads from the file to Node's parent.
	Path []ast.Node
	// Driver is the name of a database's driver, if that is a constant.
	Driver string
	// InProcess says that the database is SQLite or the like, which needs no guard.
	InProcess bool
	// Guard is the variable whose guard the connections have already, or nil.
	// A Shorthand that has one is found as a DefaultClient, and a New or a Zero as a Literal.
	Guard types.Object
}

// In returns the places of a file, in source order.
func In(info *types.Info, file *ast.File) (places []Place) {
	ast.PreorderStack(file, nil, func(n ast.Node, path []ast.Node) bool {
		if place, ok := (finder{info, path}).at(n); ok {
			place.Node, place.Path = n, slices.Clone(path)
			places = append(places, place)
		}
		return true
	})
	return places
}

// finder looks at one node, which path leads to.
type finder struct {
	*types.Info
	path []ast.Node
}

func (f finder) parent() ast.Node { return f.path[len(f.path)-1] }

func (f finder) at(n ast.Node) (Place, bool) {
	switch n := n.(type) {
	case *ast.CallExpr:
		return f.call(n)
	case *ast.CompositeLit:
		return Place{Kind: HTTP, Form: Literal, Guard: f.guardIn(TransportOf(n))}, HasTransport(f.TypeOf(n))
	case *ast.ValueSpec:
		_, isPointer := n.Type.(*ast.StarExpr)
		return Place{Kind: HTTP, Form: Zero}, n.Type != nil && n.Values == nil && !isPointer && IsClient(f.TypeOf(n.Type))
	case *ast.AssignStmt:
		return f.assignment(n)
	case *ast.SelectorExpr:
		return Place{Kind: HTTP, Form: DefaultClient}, IsDefaultClient(f.Info, n) && f.sendsWith(n)
	}
	return Place{}, false
}

func (f finder) call(call *ast.CallExpr) (Place, bool) {
	switch callee := typeutil.Callee(f.Info, call).(type) {
	case *types.Builtin:
		return Place{Kind: HTTP, Form: New}, callee.Name() == "new" && len(call.Args) == 1 && f.Types[call.Args[0]].IsType() && IsClient(f.TypeOf(call))
	case *types.Func:
		if place, ok := f.guardedCall(call, callee); ok {
			return place, true
		}
		o, ok := library.OpenerOf(callee)
		if !ok {
			return Place{}, false
		}
		place := Place{Kind: o.Seam, Form: forms[o.How], Via: o.Via}
		if selector, isMethod := call.Fun.(*ast.SelectorExpr); isMethod && place.Form == Configured {
			place.Guard = f.guardIn(ast.Unparen(selector.X))
		} else if outer, isArgument := f.parent().(*ast.CallExpr); isArgument {
			place.Guard = f.guardIn(outer)
		} else {
			place.Guard = f.guardBelow()
		}
		if o.Seam == SQL {
			place.Driver, place.InProcess = f.driverOf(call)
		}
		return place, true
	}
	return Place{}, false
}

// Declaration returns the statement v := value, or v := &value, if path leads to the value of one in
// a list of statements. It also returns the next of those, if there is one.
func Declaration(path []ast.Node) (declaration *ast.AssignStmt, next ast.Stmt) {
	if address, ok := path[len(path)-1].(*ast.UnaryExpr); ok && address.Op == token.AND {
		return Declaration(path[:len(path)-1])
	}
	declaration, ok := path[len(path)-1].(*ast.AssignStmt)
	if !ok || declaration.Tok != token.DEFINE || len(declaration.Lhs) != 1 {
		return nil, nil
	}
	var list []ast.Stmt
	switch block := path[len(path)-2].(type) {
	case *ast.BlockStmt:
		list = block.List
	case *ast.CaseClause:
		list = block.Body
	default:
		return nil, nil
	}
	if i := slices.Index(list, ast.Stmt(declaration)); i+1 < len(list) {
		next = list[i+1]
	}
	return declaration, next
}

// guardBelow returns the guard of the call here if that declares v, if the next statement is v = guard.Method(v).
func (f finder) guardBelow() types.Object {
	declaration, next := Declaration(f.path)
	assign, ok := next.(*ast.AssignStmt)
	if !ok {
		return nil
	}
	declared := f.Defs[declaration.Lhs[0].(*ast.Ident)]
	applied, ok := assign.Rhs[0].(*ast.CallExpr)
	if !ok || len(applied.Args) != 1 || f.variable(applied.Args[0]) != declared || f.variable(assign.Lhs[0]) != declared {
		return nil
	}
	return f.guardIn(applied)
}

// guardedCall recognises the calls that take the place of a library's own.
func (f finder) guardedCall(call *ast.CallExpr, callee *types.Func) (Place, bool) {
	guard := f.guardIn(call)
	if guard == nil {
		return Place{}, false
	}
	place := Place{Kind: GuardedBy(guard.Type()), Guard: guard}
	switch name := callee.Name(); {
	case place.Kind.Replaces(name):
		place.Form = Function
	case name == "DefaultClient":
		place.Form = DefaultClient
	case name == "Guarded":
		place.Form = Constructor
	case name == HelperName(library.Ent, guard.Name()):
		place.Form, place.Via = Helped, library.Ent
	default:
		return Place{}, false
	}
	return place, true
}

// guardIn returns the guard that the call e applies, or nil. It is the receiver,
// the first argument of resilconnect.Guarded, or the one that a helper is named after.
func (f finder) guardIn(e ast.Expr) types.Object {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return nil
	}
	callee, ok := typeutil.Callee(f.Info, call).(*types.Func)
	if !ok || callee.Pkg() == nil {
		return nil
	}
	var guard types.Object
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	switch {
	case callee.Signature().Recv() != nil && isSelector:
		guard = f.variable(selector.X)
	case callee.Name() == "Guarded" && len(call.Args) > 0:
		guard = f.variable(call.Args[0])
	default:
		for _, helper := range library.Helpers {
			if name, isHelper := strings.CutPrefix(callee.Name(), HelperName(helper, "")); isHelper && guard == nil {
				guard = callee.Pkg().Scope().Lookup(name)
			}
		}
	}
	if guard == nil || GuardedBy(guard.Type()) == nil {
		return nil
	}
	return guard
}

func (f finder) variable(e ast.Expr) types.Object {
	switch e := e.(type) {
	case *ast.Ident:
		return f.Uses[e]
	case *ast.SelectorExpr:
		return f.Uses[e.Sel]
	}
	return nil
}

// driverOf reads the first string that a call is given, or the package that has made its driver.
func (f finder) driverOf(call *ast.CallExpr) (name string, inProcess bool) {
	for _, arg := range call.Args {
		makers := library.DriverMakers(f.TypeOf(arg))
		if driver, ok := arg.(*ast.CallExpr); ok && makers != nil {
			made := typeutil.Callee(f.Info, driver)
			if made == nil || made.Pkg() == nil || !slices.Contains(makers, made.Name()) {
				return "", false
			}
			return made.Pkg().Name(), SQL.IsInProcess(made.Pkg().Path())
		}
		if basic, ok := f.TypeOf(arg).(*types.Basic); ok && basic.Info()&types.IsString != 0 {
			if value := f.Types[arg].Value; value != nil {
				name = constant.StringVal(value)
			}
			break
		}
	}
	return name, SQL.IsInProcess(name)
}

func (f finder) assignment(assign *ast.AssignStmt) (Place, bool) {
	for _, left := range assign.Lhs {
		owner, ok := TransportField(f.Info, left)
		switch {
		case !ok, IsDefaultClient(f.Info, owner): // its users are the places
		case len(assign.Lhs) > 1:
			return Place{Kind: HTTP, Form: Unreachable, Via: "the transport is assigned together with something else"}, true
		default:
			return Place{Kind: HTTP, Form: Assignment, Guard: f.guardIn(assign.Rhs[0])}, true
		}
	}
	return Place{}, false
}

// sendsWith reports whether http.DefaultClient is used at e to make requests, and is not set up or compared.
func (f finder) sendsWith(e ast.Expr) bool {
	switch parent := f.parent().(type) {
	case *ast.SelectorExpr:
		_, isMethod := f.Uses[parent.Sel].(*types.Func)
		return isMethod
	case *ast.AssignStmt:
		return !slices.Contains(parent.Lhs, e)
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	case *ast.StarExpr:
		assign, ok := f.path[len(f.path)-2].(*ast.AssignStmt)
		return !ok || !slices.Contains(assign.Lhs, ast.Expr(parent))
	case *ast.BinaryExpr, *ast.CaseClause:
		return false
	}
	return true
}

// IsDefaultClient reports whether e is http.DefaultClient.
func IsDefaultClient(info *types.Info, e ast.Expr) bool {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok || selector.Sel.Name != "DefaultClient" {
		return false
	}
	used := info.Uses[selector.Sel]
	return used != nil && used.Pkg() != nil && used.Pkg().Path() == "net/http"
}

// TransportField reports whether e is the field Transport of an http.Client or a reverse proxy, and returns what has it.
func TransportField(info *types.Info, e ast.Expr) (owner ast.Expr, ok bool) {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok || selector.Sel.Name != "Transport" {
		return nil, false
	}
	field, ok := info.Uses[selector.Sel].(*types.Var)
	return selector.X, ok && field.IsField() && (field.Pkg().Path() == "net/http" || field.Pkg().Path() == "net/http/httputil")
}

// TransportOf returns the value that a literal gives to the field Transport, or nil.
func TransportOf(literal *ast.CompositeLit) ast.Expr {
	for _, element := range literal.Elts {
		field, ok := element.(*ast.KeyValueExpr)
		if !ok {
			return element // only http.Client can be written without keys, and it is the first
		}
		if key, ok := field.Key.(*ast.Ident); ok && key.Name == "Transport" {
			return field.Value
		}
	}
	return nil
}
