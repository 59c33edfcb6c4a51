package chain

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/keeps"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// keptContexts finds the implementations that use their context after they have returned.
type keptContexts struct {
	loaded *keeps.Finder
	others *keeps.Reader
}

func (g *graph) newKeptContexts() keptContexts {
	return keptContexts{others: keeps.NewReader(g.program.Program), loaded: keeps.NewFinder(func(fn *types.Func) *keeps.Body {
		if f := g.program.Body(fn); f != nil {
			return &keeps.Body{Decl: f.Decl, Info: f.Pkg.Info}
		}
		return nil
	})}
}

// checkKeptContext warns if m's policy ends a context that its implementation in t goes on using.
func (c *checker) checkKeptContext(m *model.Method, t *types.TypeName) {
	if m.Shape.Context == shape.None || !endsContext(m) {
		return
	}
	var escape *keeps.Escape
	if fn := c.methodOf(t, m.Func); fn != nil {
		escape = c.kept.loaded.Find(fn.Object, m.Shape.Context)
	} else if module := c.kept.others.ModuleOf(t.Pkg().Path()); module != nil {
		escape = module.Find(module.Method(t.Pkg().Path(), t.Name(), m.Name), m.Shape.Context)
	}
	if escape == nil {
		return
	}
	fix := "say //resil:timeout off"
	if m.Policy.Lasting {
		fix = "give the timeout covers=open"
	}
	if m.Policy.Hedge != nil {
		fix += ", and do without hedge"
	}
	c.warn(m, annotation.KeptContext, nil, fix+", or give that work context.WithoutCancel",
		"%s ends its context when the call is over, but %s.%s %s (%s)", m.FullName(), t.Name(), m.Name, escape.How, c.place(escape.Pos))
}

// endsContext reports whether a call that succeeds ends its context before its caller does.
func endsContext(m *model.Method) bool {
	timeout := m.Policy.Timeout
	if m.Policy.Lasting {
		return timeout.Enforced() > 0 && timeout.Covers != resilimpl.CoversOpen
	}
	return timeout.Enforced() > 0 || m.Async()
}
