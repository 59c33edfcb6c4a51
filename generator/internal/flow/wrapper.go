package flow

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
)

// Wrapper is the generated type of one annotated interface.
type Wrapper struct {
	Constructor *types.Func
	Iface       types.Type
	Client      *model.Client // nil if it is not in the packages that are read
	next        *node
	receivers   *node // the constructor's other arguments
	Constructed bool
	// Constructions are the calls of its constructor that have been read.
	Constructions []*Call
}

// Wrapped is a method of a wrapper.
type Wrapped struct {
	*Wrapper
	name string
	// Forwarded says why it has no policy, or is empty.
	Forwarded string
	resolved  *model.Method // nil if the wrapper is not in the packages that are read
}

// detaches reports whether the caller is let go at the deadline, whatever the implementation does.
func (w *Wrapped) detaches() bool { return w.resolved != nil && w.resolved.Policy.Timeout.Detach }

// LacksContext reports whether its timeout has no way to end a call.
func (w *Wrapped) LacksContext() bool {
	return w.resolved != nil && !w.resolved.Shape.HasContext() && !w.detaches()
}

func (w *Wrapper) method(name string) *Wrapped {
	found := &Wrapped{Wrapper: w, name: name}
	if w.Client != nil {
		if i := slices.IndexFunc(w.Client.Methods, func(m *model.Method) bool { return m.Name == name }); i >= 0 {
			found.resolved, found.Forwarded = w.Client.Methods[i], w.Client.Methods[i].Forwarded
		}
	}
	return found
}

func constructorOf(client *model.Client) types.Object {
	return client.Package.Types.Scope().Lookup(scan.GeneratedNames(client.Interface.Name()).Constructor)
}

// wrapperMadeBy returns the wrapper whose generated constructor obj is, or nil.
func (p *Program) wrapperMadeBy(obj types.Object) *Wrapper {
	fn, _ := obj.(*types.Func)
	if fn == nil || p.bodies[fn] != nil || fn.Signature().Results().Len() != 2 || fn.Signature().Params().Len() < 3 {
		return nil
	}
	made, iface := gotype.Name(fn.Signature().Results().At(0).Type()), fn.Signature().Params().At(1).Type()
	declared, ok := iface.(interface{ Obj() *types.TypeName })
	if made == nil || !ok || scan.GeneratedNames(declared.Obj().Name()).Constructor != fn.Name() {
		return nil
	}
	if p.byType[made] == nil {
		p.byType[made] = &Wrapper{Constructor: fn, Iface: iface, Client: p.clients[declared.Obj()], next: new(node), receivers: new(node)}
		p.Wrappers = append(p.Wrappers, p.byType[made])
	}
	return p.byType[made]
}

// wrapperOf returns the wrapper that t is or points at, or nil.
func (p *Program) wrapperOf(t types.Type) *Wrapper {
	name := gotype.Name(t)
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

// Name returns the name of its client.
func (w *Wrapper) Name() string {
	if w.Client != nil {
		return w.Client.Name
	}
	return w.Constructor.Pkg().Name() + "." + w.Iface.(interface{ Obj() *types.TypeName }).Obj().Name()
}

// FullName returns "client.Method".
func (w *Wrapped) FullName() string { return w.Name() + "." + w.name }

// isGivenWrapper recognises a library's helper that sends through its argument, such as a Redis script's Run.
func (c *Call) isGivenWrapper() bool {
	for i, arg := range c.args {
		iface, ok := paramType(c.Signature, i).Underlying().(*types.Interface)
		if ok && !iface.Empty() && arg.all() != nil && !slices.ContainsFunc(arg.all(), func(v *value) bool { return v.kind != wrapperValue }) {
			return true
		}
	}
	return false
}

// WrapperGiven returns a wrapper that may be one of c's arguments, or nil.
func (c *Call) WrapperGiven() *Wrapper {
	for _, arg := range c.args {
		for _, v := range arg.all() {
			if v.kind == wrapperValue {
				return v.wrapper
			}
		}
	}
	return nil
}

// Wraps reports whether the wrapper is seen to be given a library's client of type t.
func (w *Wrapper) Wraps(t types.Type) bool {
	return slices.ContainsFunc(w.next.all(), func(v *value) bool {
		return v.kind == libraryValue && gotype.Name(v.typ) == gotype.Name(t)
	})
}

// SendsThroughWrapper reports whether the target is a library's client that has been given a wrapper to send through.
func (c *Call) SendsThroughWrapper(t Target) bool {
	return t.object.isOverWrapper() || c.isGivenWrapper()
}
