package adopt

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/generator/internal/spell"
)

// This file reads what a description would have said from the client's own package.
// All that it concludes is written as directives, where the user can see and change it.

// sortedErrors are the errors, error types and predicates beside the client, by what their names say.
type sortedErrors struct{ answers, failures, others []types.Object }

// declaredErrors sorts those that code in here can name.
func (a *adoption) declaredErrors(here *types.Package) (sorted sortedErrors) {
	pkg := a.object.Pkg()
	if library.Declaring(pkg.Path()) != nil {
		return sorted // its description knows better
	}
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name); {
		case !spell.CanName(here, obj), !isError(obj) && !isPredicate(obj):
		// Protobuf's generators declare an error for each message, and none is a server's.
		case strings.Contains(a.program.Fset.Position(obj.Pos()).Filename, ".pb."):
		case shape.LooksLikeFailure(name):
			sorted.failures = append(sorted.failures, obj)
		case isPredicate(obj):
		case shape.LooksLikeAnswer(name):
			sorted.answers = append(sorted.answers, obj)
		case obj.Exported():
			sorted.others = append(sorted.others, obj)
		}
	}
	return sorted
}

// isError reports whether obj is an error, or a type that is one with or without a star.
func isError(obj types.Object) bool {
	if _, isType := obj.(*types.TypeName); isType {
		return shape.TypeParamsOf(obj.Type()).Len() == 0 && (shape.ImplementsError(obj.Type()) || shape.ImplementsError(types.NewPointer(obj.Type())))
	}
	return shape.ImplementsError(obj.Type())
}

func isPredicate(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok {
		return false
	}
	params, results := fn.Signature().Params(), fn.Signature().Results()
	return params.Len() == 1 && shape.IsError(params.At(0).Type()) && results.Len() == 1 && results.At(0).Type() == types.Typ[types.Bool]
}

// entries returns errors as a directive in here names them.
func (a *adoption) entries(here *load.Package, errors []types.Object) (names []string) {
	for _, obj := range errors {
		name := obj.Name()
		if obj.Pkg() != here.Types {
			name = a.qualifier + "." + name
		}
		if !isPredicate(obj) && !shape.ImplementsError(obj.Type()) {
			name = "*" + name
		}
		names = append(names, name)
	}
	return names
}

// reportsStatuses reports whether another module's client has an error type with an HTTP status.
func (a *adoption) reportsStatuses() bool {
	sorted := a.declaredErrors(a.object.Pkg())
	return a.isForeign() && slices.ContainsFunc(slices.Concat(sorted.answers, sorted.failures, sorted.others), func(obj types.Object) bool {
		_, isType := obj.(*types.TypeName)
		return isType && shape.HasStatusCode(obj.Type())
	})
}

// isForeign reports whether the client is another module's.
func (a *adoption) isForeign() bool {
	return !strings.HasPrefix(a.object.Pkg().Path()+"/", a.module.Module.Path+"/")
}

// holdsConnection reports whether the client reads from a socket itself, so that a bare EOF means that the server hung up.
func (a *adoption) holdsConnection() bool {
	if !types.IsInterface(a.object.Type()) {
		return holds(a.object.Type(), connDepth, isSocket)
	}
	// An interface shows no fields, but a library's own tells by what its package imports.
	return slices.ContainsFunc(a.methods, func(m method) bool {
		return m.fn.Name() == "Close" && m.fn.Pkg() == a.object.Pkg() && slices.Contains(a.program.GeneratorImports(nil, m.fn), "net")
	})
}

// connDepth reaches the socket in a connection in a pool in a client.
const connDepth = 4

func isSocket(t *types.Named) bool {
	return slices.Contains([]string{"net", "crypto/tls", "net/textproto"}, t.Obj().Pkg().Path()) && strings.HasSuffix(t.Obj().Name(), "Conn")
}

// holds reports whether a t is one of the wanted types, or has one within depth levels of fields.
// It does not look inside net/http, which says itself when it was a connection that ended.
func holds(t types.Type, depth int, wanted func(*types.Named) bool) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		if path := named.Obj().Pkg().Path(); wanted(named) || path == "net" || path == "net/http" {
			return wanted(named)
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		_, toPointer := u.Elem().Underlying().(*types.Pointer)
		return !toPointer && holds(u.Elem(), depth, wanted)
	case interface{ Elem() types.Type }:
		return depth > 0 && holds(u.Elem(), depth-1, wanted)
	case *types.Struct:
		return depth > 0 && slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return holds(field.Type(), depth-1, wanted) })
	}
	return false
}

// hangUpDirectives make a lost connection count, but not the end of what a method reads.
func (a *adoption) hangUpDirectives() []string {
	lines := []string{"//resil:transient io.EOF,net.ErrClosed // the client holds a connection, and these say that it was lost"}
	var readers []string
	for _, m := range a.methods {
		if m.guarded && shape.LooksLikeReadingToEOF(m.fn.Name()) {
			readers = append(readers, m.fn.Name())
		}
	}
	if readers != nil {
		lines = append(lines, methodLine(readers, "expect io.EOF // there is no more to read"))
	}
	return lines
}
