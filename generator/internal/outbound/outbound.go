// Package outbound says which calls go to another process: those that a library's
// description lists, and those with the shape of a generated client.
//
// It takes a function and the type that it is called on, and gives a [Call] that says what to wrap, or
// else what to do. It reads no function bodies, so a function that only leads to such a call is not
// outbound here. Following calls is the job of package flow.
package outbound

import (
	"cmp"
	"go/token"
	"go/types"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// Call is a call that goes to another process.
type Call struct {
	// Dependency names what is called, for people.
	Dependency string
	// Wrap is the type to give to resilgen init, as import/path.Type. If there is none, Advice says what to do.
	Wrap, Advice string
	// Library names the description of the library that is called, or that a generated client cannot do without. It may be empty.
	Library string
	// Through names those of the libraries that it may send through.
	Through []string
}

const ownInterface = "put the calls behind an interface of your own, and run resilgen init on that"

// Of reports whether a call of fn goes to another process. On is the type of the value that it is called on, or nil.
func Of(fn *types.Func, on types.Type) (Call, bool) {
	if fn.Pkg() == nil || !fn.Exported() {
		return Call{}, false
	}
	described, ok := library.Outbound(fn, on)
	if ok {
		call := Call{Dependency: cmp.Or(described.Wrap, described.Library.Title), Wrap: described.Wrap, Advice: described.Advice, Library: described.Library.Name}
		call.Through = library.Names(library.WithBases([]*library.Library{described.Library}))
		return call, true
	}
	wrap, ok := library.Dials(fn)
	if ok || fn.Signature().Recv() == nil {
		return wrapping(wrap, fn), ok
	}
	owner := gotype.Name(fn.Signature().Recv().Type())
	if owner == nil || library.Declaring(fn.Pkg().Path()) != nil {
		return Call{}, false
	}
	generator := library.GeneratorOf(fn, owner)
	if generator == nil {
		return Call{}, false
	}
	if !generator.Builders {
		wrap = exported(owner)
	}
	call := wrapping(wrap, fn)
	call.Library, call.Through = generator.Needs, generator.Through
	return call, true
}

// wrapping returns a call of fn whose remedy is to wrap the type, if that is not empty.
func wrapping(wrap string, fn *types.Func) Call {
	if wrap == "" {
		return Call{Dependency: fn.Pkg().Path(), Advice: ownInterface}
	}
	return Call{Dependency: wrap, Wrap: wrap}
}

// exported returns the import path and name of a client's type or, if that is unexported, of its interface.
func exported(owner *types.TypeName) string {
	name := strings.ToUpper(owner.Name()[:1]) + owner.Name()[1:]
	if !token.IsExported(name) || owner.Pkg().Scope().Lookup(name) == nil {
		return ""
	}
	return owner.Pkg().Path() + "." + name
}
