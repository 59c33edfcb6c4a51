package chain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/fixture"
	"github.com/resilgen/resilgen/generator/internal/resolve"
)

const callbackClients = `
//resil:timeout 5s
//resil:pool db
type Bookings interface {
	//resil:idempotent replay=change
	//resil:retry on=resil.Transient
	Update(ctx context.Context, change func(context.Context) error) error
	//resil:idempotent
	//resil:retry
	Once(ctx context.Context, change func(context.Context) error) error
	//resil:idempotent
	//resil:timeout 1s
	Count(ctx context.Context) error
}

//resil:timeout 1s
type Payments interface {
	Refund(context.Context) error
	//resil:idempotent
	Status(context.Context) error
	//resil:idempotent
	//resil:timeout 1m
	Export(context.Context) error
}

var (
	ctx context.Context
	b   Bookings
	p   Payments
)

type change func(context.Context) error

type service struct{}

func (service) refund(ctx context.Context) error { return refund(ctx) }
func refund(ctx context.Context) error           { return p.Refund(ctx) }
func refunding() change                          { return func(ctx context.Context) error { return p.Refund(ctx) } }
func update(f change)                            { b.Update(ctx, func(ctx context.Context) error { return f(ctx) }) }
`

func TestCallbacks(t *testing.T) {
	cases := []struct{ body, want string }{
		{"b.Update(ctx, func(ctx context.Context) error { return p.Refund(ctx) })", "retried-write"},
		{"b.Update(ctx, refund)", "retried-write"},
		{"b.Update(ctx, service{}.refund)", "retried-write"},
		{"b.Update(ctx, p.Refund)", "retried-write"},
		{"b.Update(ctx, change(refund))", "retried-write"},
		{"b.Update(ctx, refunding())", "retried-write"},
		{"var f = refund; g := f; f = g; b.Update(ctx, g)", "retried-write"},
		{"f := func() error { return p.Refund(ctx) }; b.Update(ctx, func(context.Context) error { return f() })", "retried-write"},
		{"update(refund)", "retried-write"},
		{"w, _ := NewResilientBookings(nil, b); w.Update(ctx, refund)", "retried-write"},
		{"b.Update(ctx, p.Export)", "inverted-timeout"},
		{"b.Once(ctx, b.Count)", "nested-pool"},
		{"b.Once(ctx, refund)", ""},
		{"b.Update(ctx, p.Status); p.Refund(ctx)", ""},
		{"b.Update(ctx, func(context.Context) error { go p.Export(ctx); return nil })", ""},
	}
	source := callbackClients
	for i, c := range cases {
		source += fmt.Sprintf("func case%d() { %s }\n", i, c.body)
	}
	program := fixture.Load(t, map[string]string{"p": source})
	clients, findings := resolve.Clients(program)
	if findings != nil {
		t.Fatal(findings)
	}
	warnings := Check(program, clients)
	for i, c := range cases {
		var got []string
		for _, w := range warnings {
			if strings.Contains(w.Message, fmt.Sprintf("p.case%d passes", i)) {
				got = append(got, w.Check)
			}
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %v, want %q", c.body, got, c.want)
		}
	}
}
