package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Program is the functions of the packages that are read, their calls, and the values that flow between them.
type Program struct {
	*load.Program
	flows
	include   func(*load.Package) bool
	Functions []*Function
	Calls     []*Call
	Wrappers  []*Wrapper
	stores    []store
	handovers []handover
	places    []*Place
	Proxies   []*Call // where reverse proxies are made; each has the proxy as its one target

	bodies      map[*types.Func]*Function
	handWritten map[*token.File]bool // has the files of the user's modules: true for those that no tool made
	clients     map[*types.TypeName]*model.Client
	guards      map[types.Object]*model.Client // the policies of connections, by their constructors
	byType      map[*types.TypeName]*Wrapper
	instances   map[*types.TypeName]*node
	variables   map[token.Pos]*node // by declaration, which a type switch's variables share
	inputs      []*node             // parameters and fields
	channels    typeutil.Map        // of map[string]*channel, by signature
	globals     map[*types.Var]*node
}

// store is an assignment to a field of a library's object.
type store struct {
	object, value *node
	field         string
}

// channel joins the calls through interfaces or function values with all that they could call, by name and signature.
type channel struct {
	params, results []*node
	methods         []*Function
	ofLost          Function // has an edge to each method whose receiver may be anywhere
}

// Analyze reads the packages that it is told to include, which must have been loaded with function bodies.
func Analyze(loaded *load.Program, clients []*model.Client, include func(*load.Package) bool) *Program {
	p := read(loaded, clients, include)
	for _, w := range p.Wrappers {
		// Made in a package that is not read, it wraps what cannot be seen.
		w.Constructed = w.Constructed || w.Client != nil && p.MentionedElsewhere(w.Client.Package, w.Constructor.Name())
	}
	entries := p.connectAll()
	p.markAll(entries)
	p.passDeadlines(entries)
	p.traceAll()
	return p
}

// Body returns the function that fn is declared as, or nil if it has not been read.
func (p *Program) Body(fn *types.Func) *Function { return p.bodies[fn.Origin()] }

// read finds the functions and their calls, and spreads the values.
func read(loaded *load.Program, clients []*model.Client, include func(*load.Package) bool) *Program {
	p := &Program{
		Program: loaded, include: include, bodies: make(map[*types.Func]*Function), handWritten: make(map[*token.File]bool),
		clients: make(map[*types.TypeName]*model.Client), byType: make(map[*types.TypeName]*Wrapper),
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
				p.handWritten[loaded.Fset.File(file.Syntax.Package)] = !file.Generated()
			}
			if include(pkg) {
				readers = append(readers, p.declare(pkg, file))
			}
		}
	}
	for _, client := range clients {
		if (!client.Package.ForTest || include(client.Package)) && client.Connection == nil {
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

// markNeverCalled gives the annotated parameters of an unexported function that nothing
// mentions a value of their own. No client gets there, so calls on it are not calls on an unseen one.
func (p *Program) markNeverCalled() {
	for fn, f := range p.bodies {
		if f.mentioned || fn.Exported() || f.Signature.Recv() != nil {
			continue
		}
		for param := range f.Signature.Params().Variables() {
			if p.clients[gotype.Name(param.Type())] != nil {
				p.put(p.input(param), absent)
			}
		}
	}
}

// set records a field of a library's object.
func (v *value) set(field string, to *node) {
	if v.kind == libraryValue {
		v.hasTimeout = v.hasTimeout || field == "Timeout" || field == "Deadline"
		v.parts = append(v.parts, to)
	}
}

func (p *Program) isRead(pkg *types.Package) bool {
	return slices.ContainsFunc(p.Packages, func(loaded *load.Package) bool { return p.include(loaded) && loaded.Types == pkg })
}

// IsHandWritten reports whether obj is declared in the user's modules, in a file that no tool has made.
func (p *Program) IsHandWritten(obj types.Object) bool {
	return obj != nil && p.handWritten[p.Fset.File(obj.Pos())]
}

// isOwn reports whether t, or what it points at, is a hand-written type or one without a name.
func (p *Program) isOwn(t types.Type) bool {
	name := gotype.Name(t)
	return name == nil || p.IsHandWritten(name)
}

// instance returns the node that stands for all values of t, if that is a wrapper or a hand-written concrete type.
func (p *Program) instance(t types.Type) *node {
	name := gotype.Name(t)
	if name == nil || types.IsInterface(name.Type()) {
		return nil
	}
	n, known := p.instances[name]
	if known {
		return n
	}
	if w := p.wrapperOf(t); w != nil {
		n = p.holding(&value{kind: wrapperValue, typ: name.Type(), wrapper: w})
	} else if p.IsHandWritten(name) && types.NewMethodSet(types.NewPointer(name.Type())).Len() > 0 {
		v := &value{kind: ownValue, typ: name.Type()}
		// A transport of the user's sends through what it holds.
		if fields, ok := name.Type().Underlying().(*types.Struct); ok && (gotype.Method(t, nil, "RoundTrip") != nil || gotype.Method(t, nil, "Do") != nil) {
			for field := range fields.Fields() {
				v.parts = append(v.parts, p.input(field))
			}
		}
		n = p.holding(v)
	}
	p.instances[name] = n
	return n
}

func (p *Program) variable(v *types.Var) *node {
	if !isTracked(v.Type()) {
		return nil
	}
	if p.variables[v.Pos()] == nil {
		p.variables[v.Pos()] = new(node)
	}
	return p.variables[v.Pos()]
}

// input is variable for a parameter or a field, which code out of sight may fill.
func (p *Program) input(v *types.Var) *node {
	isNew := p.variables[v.Pos()] == nil
	n := p.variable(v)
	if n != nil {
		n.input = v
	}
	if isNew && n != nil {
		p.inputs = append(p.inputs, n)
	}
	return n
}

// channel returns that of the methods with a name, or of function values if the name is empty.
func (p *Program) channel(name string, signature *types.Signature) *channel {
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
			c.results = append(c.results, &node{shared: true})
		}
		byName[name] = c
	}
	return byName[name]
}

// serve makes f one of the functions that calls through c may reach.
func (p *Program) serve(c *channel, f *Function) {
	for i := range min(len(c.params), f.Signature.Params().Len()) {
		link(p.input(f.Signature.Params().At(i)), c.params[i])
	}
	for i := range min(len(c.results), f.Signature.Results().Len()) {
		link(c.results[i], p.variable(f.Signature.Results().At(i)))
	}
}

// CarriesDeadline reports whether t is a context, or a request that has one.
func CarriesDeadline(t types.Type) bool {
	return shape.IsContext(t) || shape.IsPointerTo(t, "net/http", "Request")
}

// IsInModule reports whether obj is declared in the user's modules.
func (p *Program) IsInModule(obj types.Object) bool {
	_, ok := p.handWritten[p.Fset.File(obj.Pos())]
	return ok
}
