package audit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/outbound"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// program is the functions of the audited packages, their calls, and the values that flow between them.
type program struct {
	*load.Program
	flows
	functions []*function
	calls     []*call
	wrappers  []*wrapper
	stores    []store
	handovers []handover
	places    []*place
	proxies   []*call

	bodies      map[*types.Func]*function
	handWritten map[*token.File]bool // has the files of the user's modules: true for those that no tool made
	clients     map[*types.TypeName]*model.Client
	guards      map[types.Object]*model.Client // the policies of connections, by their constructors
	byType      map[*types.TypeName]*wrapper
	instances   map[*types.TypeName]*node
	variables   map[token.Pos]*node // by declaration, which a type switch's variables share
	inputs      []*node             // parameters and fields
	channels    typeutil.Map        // of map[string]*channel, by signature
	globals     map[*types.Var]*node
}

// function is a function, a method, a literal, a goroutine, or a package's initialisers.
type function struct {
	name      string // of the declaration that it is in
	pkg       *load.Package
	object    *types.Func // nil unless it is declared
	signature *types.Signature
	parent    *function
	generated bool
	goroutine bool
	waits     bool // it receives, selects or calls Wait
	endless   bool // it has a loop without a condition, or over a channel
	loops     []ast.Stmt
	accepted  *scan.Acceptance

	calls     []*call
	edges     []edge
	callers   []caller
	called    bool
	mentioned bool // some code names it
	escapes   bool // a library calls it
	// implements is the method of a wrapper that calls it.
	implements *wrapped
	reach      reach
	entered    cover // the weakest of the wrappers' methods that call it themselves
	cover      cover // the weakest that a wrapper above it gives
	// needsDeadline says that some wrapper above it can end a call only through its context.
	needsDeadline bool
	// breach is the call by which a function behind a wrapper is also reached without it.
	breach *edge
}

// callee is a function or a method, with the value that it is called on.
type callee struct {
	fn       *types.Func
	on       types.Type
	receiver *node
}

// call is a call of a callee or of a function value, or the place where a library is given something to call.
type call struct {
	expr      ast.Expr
	in        *function
	callee    *callee
	function  *node
	signature *types.Signature
	args      []*node
	accepted  *scan.Acceptance
	targets   []target
	proxy     *value  // set if it stands for the requests of a reverse proxy that is made here
	meantFor  *Wiring // the wrapper that would guard it, if it were made
}

// store is an assignment to a field of a library's object.
type store struct {
	object, value *node
	field         string
}

// wrapper is the generated type of one annotated interface.
type wrapper struct {
	constructor *types.Func
	iface       types.Type
	client      *model.Client // nil if it is not in the audited packages
	next        *node
	receivers   *node // the constructor's other arguments
	constructed bool
	unwired     *Wiring // nil if it is constructed, or not in the audited packages
}

// wrapped is a method of a wrapper.
type wrapped struct {
	*wrapper
	name string
	// forwarded says why it has no policy, or is empty.
	forwarded string
	resolved  *model.Method // nil if the wrapper is not in the audited packages
}

// detaches reports whether the caller is let go at the deadline, whatever the implementation does.
func (w *wrapped) detaches() bool { return w.resolved != nil && w.resolved.Policy.Timeout.Detach }

func (w *wrapped) lacksContext() bool {
	return w.resolved != nil && !w.resolved.Shape.HasContext() && !w.detaches()
}

func (w *wrapper) method(name string) *wrapped {
	found := &wrapped{wrapper: w, name: name}
	if w.client != nil {
		if i := slices.IndexFunc(w.client.Methods, func(m *model.Method) bool { return m.Name == name }); i >= 0 {
			found.resolved, found.forwarded = w.client.Methods[i], w.client.Methods[i].Forwarded
		}
	}
	return found
}

// channel joins the calls through interfaces or function values with all that they could call, by name and signature.
type channel struct {
	params, results []*node
	methods         []*function
	ofLost          function // has an edge to each method whose receiver may be anywhere
}

func newProgram(loaded *load.Program, clients []*model.Client) *program {
	p := &program{
		Program: loaded, bodies: make(map[*types.Func]*function), handWritten: make(map[*token.File]bool),
		clients: make(map[*types.TypeName]*model.Client), byType: make(map[*types.TypeName]*wrapper),
		guards: make(map[types.Object]*model.Client), instances: make(map[*types.TypeName]*node), variables: make(map[token.Pos]*node), globals: make(map[*types.Var]*node),
	}
	for _, client := range clients {
		if client.Connection == nil {
			p.clients[client.Interface] = client
		} else {
			p.guards[constructorOf(client)] = client
		}
	}
	var readers []*reader
	for _, pkg := range loaded.Packages {
		for _, file := range pkg.Files {
			if pkg.Main {
				p.handWritten[loaded.Fset.File(file.Syntax.Package)] = !isGenerated(file)
			}
			if pkg.Root && !pkg.ForTest {
				readers = append(readers, p.declare(pkg, file))
			}
		}
	}
	for _, client := range clients {
		if !client.Package.ForTest && client.Connection == nil {
			p.wrapperMadeBy(constructorOf(client))
		}
	}
	for _, r := range readers {
		r.read()
	}
	p.markNeverCalled()
	p.solve()
	for _, n := range p.inputs {
		if !n.fed && n.values == nil {
			p.put(n, unseen)
		}
	}
	p.solve()
	for _, s := range p.stores {
		for _, object := range s.object.all() {
			object.set(s.field, s.value)
			if s.field == "Transport" && object.kind == libraryValue && connection.HasTransport(object.typ) {
				object.assigned = append(object.assigned, s.value)
			}
		}
	}
	p.applyGuards()
	return p
}

func constructorOf(client *model.Client) types.Object {
	return client.Package.Types.Scope().Lookup(scan.GeneratedNames(client.Interface.Name()).Constructor)
}

// markNeverCalled gives the annotated parameters of an unexported function that nothing
// mentions a value of their own. No client gets there, so calls on it are not calls on an unseen one.
func (p *program) markNeverCalled() {
	for fn, f := range p.bodies {
		if f.mentioned || fn.Exported() || f.signature.Recv() != nil {
			continue
		}
		for param := range f.signature.Params().Variables() {
			if p.clients[outbound.TypeName(param.Type())] != nil {
				p.put(p.input(param), absent)
			}
		}
	}
}

// isGenerated goes by the content as saved, since cgo's translation says that it is generated.
func isGenerated(file *load.File) bool {
	return ast.IsGenerated(file.Syntax) && strings.Contains(string(file.Content), " DO NOT EDIT.")
}

// set records a field of a library's object.
func (v *value) set(field string, to *node) {
	if v.kind == libraryValue {
		v.hasTimeout = v.hasTimeout || field == "Timeout" || field == "Deadline"
		v.parts = append(v.parts, to)
	}
}

func (p *program) isAudited(pkg *types.Package) bool {
	return slices.ContainsFunc(p.Packages, func(loaded *load.Package) bool { return loaded.Root && loaded.Types == pkg })
}

func (p *program) isHandWritten(obj types.Object) bool {
	return obj != nil && p.handWritten[p.Fset.File(obj.Pos())]
}

// isOwn reports whether t, or what it points at, is a hand-written type or one without a name.
func (p *program) isOwn(t types.Type) bool {
	name := outbound.TypeName(t)
	return name == nil || p.isHandWritten(name)
}

// wrapperMadeBy returns the wrapper whose generated constructor obj is, or nil.
func (p *program) wrapperMadeBy(obj types.Object) *wrapper {
	fn, _ := obj.(*types.Func)
	if fn == nil || p.bodies[fn] != nil || fn.Signature().Results().Len() != 2 || fn.Signature().Params().Len() < 3 {
		return nil
	}
	made, iface := outbound.TypeName(fn.Signature().Results().At(0).Type()), fn.Signature().Params().At(1).Type()
	declared, ok := iface.(interface{ Obj() *types.TypeName })
	if made == nil || !ok || scan.GeneratedNames(declared.Obj().Name()).Constructor != fn.Name() {
		return nil
	}
	if p.byType[made] == nil {
		p.byType[made] = &wrapper{constructor: fn, iface: iface, client: p.clients[declared.Obj()], next: new(node), receivers: new(node)}
		p.wrappers = append(p.wrappers, p.byType[made])
	}
	return p.byType[made]
}

// wrapperOf returns the wrapper that t is or points at, or nil.
func (p *program) wrapperOf(t types.Type) *wrapper {
	name := outbound.TypeName(t)
	if name == nil {
		return nil
	}
	if rest, ok := strings.CutPrefix(name.Name(), "Resilient"); ok {
		return p.wrapperMadeBy(name.Pkg().Scope().Lookup("NewResilient" + rest))
	}
	if rest, ok := strings.CutPrefix(name.Name(), "resilient"); ok {
		return p.wrapperMadeBy(name.Pkg().Scope().Lookup("newResilient" + rest))
	}
	return nil
}

// instance returns the node that stands for all values of t, if that is a wrapper or a hand-written concrete type.
func (p *program) instance(t types.Type) *node {
	name := outbound.TypeName(t)
	if name == nil || types.IsInterface(name.Type()) {
		return nil
	}
	n, known := p.instances[name]
	if known {
		return n
	}
	if w := p.wrapperOf(t); w != nil {
		n = p.holding(&value{kind: wrapperValue, typ: name.Type(), wrapper: w})
	} else if p.isHandWritten(name) && types.NewMethodSet(types.NewPointer(name.Type())).Len() > 0 {
		v := &value{kind: ownValue, typ: name.Type()}
		// A transport of the user's sends through what it holds.
		if fields, ok := name.Type().Underlying().(*types.Struct); ok && (methodOf(t, nil, "RoundTrip") != nil || methodOf(t, nil, "Do") != nil) {
			for field := range fields.Fields() {
				v.parts = append(v.parts, p.input(field))
			}
		}
		n = p.holding(v)
	}
	p.instances[name] = n
	return n
}

func methodOf(t types.Type, pkg *types.Package, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, pkg, name)
	method, _ := found.(*types.Func)
	return method
}

func (p *program) variable(v *types.Var) *node {
	if !isTracked(v.Type()) {
		return nil
	}
	if p.variables[v.Pos()] == nil {
		p.variables[v.Pos()] = new(node)
	}
	return p.variables[v.Pos()]
}

// input is variable for a parameter or a field, which code out of sight may fill.
func (p *program) input(v *types.Var) *node {
	isNew := p.variables[v.Pos()] == nil
	n := p.variable(v)
	if isNew && n != nil {
		p.inputs = append(p.inputs, n)
	}
	return n
}

// channel returns that of the methods with a name, or of function values if the name is empty.
func (p *program) channel(name string, signature *types.Signature) *channel {
	byName, _ := p.channels.At(signature).(map[string]*channel)
	if byName == nil {
		byName = make(map[string]*channel)
		p.channels.Set(signature, byName)
	}
	if byName[name] == nil {
		c := new(channel)
		for range signature.Params().Len() {
			c.params = append(c.params, new(node))
		}
		for range signature.Results().Len() {
			c.results = append(c.results, new(node))
		}
		byName[name] = c
	}
	return byName[name]
}

// serve makes f one of the functions that calls through c may reach.
func (p *program) serve(c *channel, f *function) {
	for i := range min(len(c.params), f.signature.Params().Len()) {
		link(p.input(f.signature.Params().At(i)), c.params[i])
	}
	for i := range min(len(c.results), f.signature.Results().Len()) {
		link(c.results[i], p.variable(f.signature.Results().At(i)))
	}
}

func carriesDeadline(t types.Type) bool {
	return shape.IsContext(t) || shape.IsPointerTo(t, "net/http", "Request")
}

// paramType returns the type of argument i.
func paramType(signature *types.Signature, i int) types.Type {
	last := signature.Params().Len() - 1
	t := signature.Params().At(min(i, last)).Type()
	if slice, ok := t.(*types.Slice); ok && signature.Variadic() && i >= last {
		return slice.Elem()
	}
	return t
}
