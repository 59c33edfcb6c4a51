// Package connection finds the places where a program makes its connections:
// where it opens a database, builds an HTTP client, or dials a gRPC server.
//
// It takes one type-checked file at a time, and says what is there and whether it
// has a guard already. The libraries' descriptions say which functions make
// connections. It names nothing and edits nothing: package guarding does.
package connection

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// A Kind is a family of connections that one of the runtime's packages can guard. A library's description declares it.
type Kind = library.Seam

// Kinds lists them all.
var Kinds = library.Seams()

// These are the standard library's kinds, which have syntax of their own, and the others that resilgen drill hooks.
var (
	SQL   = library.SeamOf("sql")
	HTTP  = library.SeamOf("http")
	GRPC  = library.SeamOf("grpc")
	Redis = library.SeamOf("redis")
)

// PathOf returns the import path of a kind's package.
func PathOf(kind *Kind) string { return load.RuntimeRoot + kind.Package }

// HelperName returns the name of the function that applies the guard in the variable called guard.
func HelperName(helper, guard string) string { return "Guard" + helper + guard }

// declaring returns the kind whose package declares t, or what t points at, under this name. Otherwise it returns nil.
func declaring(t types.Type, name string) *Kind {
	declared := gotype.Name(t)
	if declared == nil || declared.Name() != name {
		return nil
	}
	for _, kind := range Kinds {
		if PathOf(kind) == declared.Pkg().Path() {
			return kind
		}
	}
	return nil
}

// GuardedBy returns the kind of connection that a value of type t guards, or nil if it is no guard.
func GuardedBy(t types.Type) *Kind { return declaring(t, "Guard") }

// EmbeddedIn returns the kind whose Connection the interface embeds, or nil, and the number of its methods.
func EmbeddedIn(iface *types.Interface) (_ *Kind, methods int) {
	for embedded := range iface.EmbeddedTypes() {
		if kind := declaring(embedded, "Connection"); kind != nil {
			return kind, embedded.Underlying().(*types.Interface).NumMethods()
		}
	}
	return nil, 0
}

// Is reports whether t is the named type, or a pointer to it.
func Is(t types.Type, path, name string) bool { return shape.Is(gotype.Pointee(t), path, name) }

// IsClient reports whether t is http.Client, or a pointer to it.
func IsClient(t types.Type) bool { return Is(t, "net/http", "Client") }

// HasTransport reports whether t is http.Client or httputil.ReverseProxy, or a pointer to one.
func HasTransport(t types.Type) bool {
	return IsClient(t) || Is(t, "net/http/httputil", "ReverseProxy")
}
