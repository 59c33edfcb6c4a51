package policytest

import (
	"log/slog"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection registers one method in a quiet registry, as that of a connection: its breaker, if it has one, is keyed.
func Connection(directives ...string) (*resil.Registry, resilimpl.Method) {
	p := Of(directives...)
	if p.Breaker != nil {
		p.Breaker.Keys = 100
	}
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
	method, err := resilimpl.Register(reg, "test", func(m *resilimpl.Method, d *resilimpl.Declaration) { *m = d.Method("Call", p) })
	if err != nil {
		panic(err)
	}
	return reg, *method
}

// OpensAtOnce is a breaker that one failure opens for good.
const OpensAtOnce = "breaker min=1 failures=1% cooldown=1h"
