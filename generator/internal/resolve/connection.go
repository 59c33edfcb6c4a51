package resolve

import (
	"slices"
	"strconv"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// serverParam is the parameter of every method of a Connection.
const serverParam = "server"

// needMeaning are the directives that only a typed wrapper can obey. A connection does not know what a request means.
var needMeaning = []directive.Name{
	annotation.Idempotent, annotation.Readonly, annotation.Skip,
	directive.Retry, directive.Hedge, directive.Stale, directive.Coalesce, directive.Fallback,
}

// resolveConnection checks an interface that embeds one of the runtime's Connection interfaces.
func (c *clientResolver) resolveConnection() {
	kind, methods := connection.EmbeddedIn(c.iface)
	if kind == nil {
		return
	}
	c.Connection = kind
	if len(c.Methods) != methods || c.TypeParams.Len() > 0 {
		c.findings.Errorf(c.Decl.Pos, "give the rest an interface of its own",
			"%s embeds %s.Connection, so it can have no other methods and no type parameters", c.Interface.Name(), kind.Package)
		return
	}
	if !slices.Contains(library.Names(c.presets), kind.Preset) {
		c.findings.Errorf(c.Decl.Pos, "add //resil:client preset="+kind.Preset, "%s does not name the library whose errors it judges", c.Interface.Name())
	}
	reported := make(map[string]bool)
	refuse := func(at *scan.Annotation, fix, problem string) {
		if key := at.Pos.String() + problem; !reported[key] {
			reported[key] = true
			c.findings.Errorf(at.Pos, fix, "%s", problem)
		}
	}
	for _, m := range c.Methods {
		for _, name := range needMeaning {
			sources := m.Sources[name]
			if len(sources) > 0 && appliesAtConnection(m, name) {
				refuse(sources[len(sources)-1], "put it on a typed wrapper above the connection, which resilgen init <type> writes",
					"a connection does not know what its requests mean, so it cannot have "+string(name))
			}
		}
		for _, unit := range []directive.Name{directive.Breaker, directive.Limit, directive.Pool} {
			if key := m.Per[unit]; key != nil && key.Text != serverParam {
				refuse(m.Sources[unit][0], "write per="+serverParam, "a connection can only tell servers apart, and not "+key.Text)
			}
		}
		keyByServer(m)
	}
}

// appliesAtConnection reports whether a directive that reaches m has taken effect. A profile's retry, for one, has not.
func appliesAtConnection(m *model.Method, name directive.Name) bool {
	p := m.Policy
	return map[directive.Name]bool{
		annotation.Idempotent: m.Idempotent, annotation.Readonly: m.Readonly, annotation.Skip: !m.Guarded(),
		directive.Retry: p.Retry != nil, directive.Hedge: p.Hedge != nil, directive.Stale: p.Stale != nil,
		directive.Coalesce: p.Coalesce != nil, directive.Fallback: p.Fallback != nil,
	}[name]
}

// keyByServer gives each server its own breaker, whether or not the annotation says per=server.
func keyByServer(m *model.Method) {
	if m.Policy.Breaker == nil || m.Per[directive.Breaker] != nil {
		return
	}
	breaker := *m.Policy.Breaker // other methods share it
	breaker.Keys, _ = strconv.Atoi(directive.Lookup(directive.Breaker).Key("keys").Default)
	m.Policy.Breaker, m.Per[directive.Breaker] = &breaker, &model.Key{Text: serverParam}
}
