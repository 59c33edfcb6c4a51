// Package outbound says which calls go to another process: those that a library's
// description lists, and those with the shape of a generated client.
package outbound

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

// Call is a call that goes to another process.
type Call struct {
	// Dependency names what is called, for people.
	Dependency string
	// Wrap is the type to give to resilgen init, as import/path.Type. If there is none, Advice says what to do.
	Wrap, Advice string
}

const ownInterface = "put the calls behind an interface of your own, and run resilgen init on that"

// Of reports whether a call of fn goes to another process. On is the type of the value that it is called on, or nil.
func Of(fn *types.Func, on types.Type) (Call, bool) {
	if fn.Pkg() == nil || !fn.Exported() {
		return Call{}, false
	}
	if call, ok := library.Outbound(fn, on); ok {
		if call.Wrap == "" {
			return Call{Dependency: call.Library.Title, Advice: call.Advice}, true
		}
		return Call{Dependency: call.Wrap, Wrap: call.Wrap}, true
	}
	if call, ok := dial(fn); ok || fn.Signature().Recv() == nil {
		return call, ok
	}
	owner := TypeName(fn.Signature().Recv().Type())
	if owner == nil || library.Declaring(fn.Pkg().Path()) != nil {
		return Call{}, false
	}
	switch {
	case isStub(fn, owner):
		path := exported(owner)
		if path == "" {
			return Call{Dependency: fn.Pkg().Path(), Advice: ownInterface}, true
		}
		return Call{Dependency: path, Wrap: path}, true
	case endsABuilder(fn, owner):
		return Call{Dependency: fn.Pkg().Path(), Advice: ownInterface}, true
	}
	return Call{}, false
}

// dial recognises the standard library's own ways to connect and to look up names.
func dial(fn *types.Func) (Call, bool) {
	switch path, name := fn.Pkg().Path(), fn.Name(); {
	case (path == "net" || path == "crypto/tls") && strings.HasPrefix(name, "Dial"):
		return Call{Dependency: path + ".Dialer", Wrap: path + ".Dialer"}, true
	case path == "net" && strings.HasPrefix(name, "Lookup") && name != "LookupPort":
		return Call{Dependency: "net.Resolver", Wrap: "net.Resolver"}, true
	case path == "net/smtp" && (name == "Dial" || name == "SendMail"),
		path == "net/rpc" && (strings.HasPrefix(name, "Dial") || name == "Call" || name == "Go"):
		return Call{Dependency: path, Advice: ownInterface}, true
	}
	return Call{}, false
}

// isStub recognises a method of a generated client: gRPC's, Google Cloud's,
// connect's, that of oapi-codegen, go-swagger or ogen, or sqlc's queries.
func isStub(fn *types.Func, owner *types.TypeName) bool {
	params, pkg := fn.Signature().Params(), fn.Pkg()
	if fn.Signature().Variadic() {
		option := TypeName(params.At(params.Len() - 1).Type().(*types.Slice).Elem())
		switch {
		case option == nil:
		case option.Name() == "CallOption", option.Name() == "RequestEditorFn":
			return library.TakesContext(fn)
		case option.Name() == "ClientOption":
			return option.Pkg() == pkg && declares(pkg, "ClientService") && strings.HasPrefix(owner.Name(), "Client")
		}
	}
	if !library.TakesContext(fn) {
		return false
	}
	switch name := owner.Name(); {
	case name == "Queries", name == "Querier":
		return declares(pkg, "DBTX")
	case name == "Client", name == "Invoker":
		return declares(pkg, "Invoker") && declares(pkg, "WithServerURL")
	case strings.HasSuffix(name, "Client"):
		// Even with connect's simple signatures, which show nothing, the constructor takes its HTTP client.
		constructor, _ := pkg.Scope().Lookup("New" + strings.ToUpper(name[:1]) + name[1:]).(*types.Func)
		return constructor != nil && constructor.Signature().Params().Len() > 0 &&
			shape.Is(constructor.Signature().Params().At(0).Type(), shape.Connect, "HTTPClient")
	}
	return false
}

// endsABuilder recognises the call that sends what openapi-generator's or ent's builders have put together.
func endsABuilder(fn *types.Func, owner *types.TypeName) bool {
	if strings.HasSuffix(fn.Name(), "Execute") {
		return declares(fn.Pkg(), "GenericOpenAPIError")
	}
	isBuilder := slices.ContainsFunc([]string{"Query", "Select", "Create", "Bulk", "Update", "Delete", "One", "Client"}, func(suffix string) bool {
		return strings.HasSuffix(owner.Name(), suffix)
	})
	return isBuilder && library.TakesContext(fn) && declares(fn.Pkg(), "MaskNotFound")
}

// exported returns the import path and name of a client's type or, if that is unexported, of its interface.
func exported(owner *types.TypeName) string {
	name := strings.ToUpper(owner.Name()[:1]) + owner.Name()[1:]
	if !token.IsExported(name) || !declares(owner.Pkg(), name) {
		return ""
	}
	return owner.Pkg().Path() + "." + name
}

func declares(pkg *types.Package, name string) bool { return pkg.Scope().Lookup(name) != nil }

// TypeName returns the declaration of a named type or of a pointer to one, or nil.
func TypeName(t types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Origin().Obj()
	}
	return nil
}

// FuncName returns "pkg.F" or "pkg.Type.Method".
func FuncName(fn *types.Func) string {
	name := fn.Name()
	if receiver := fn.Signature().Recv(); receiver != nil && TypeName(receiver.Type()) != nil {
		name = TypeName(receiver.Type()).Name() + "." + name
	}
	return fn.Pkg().Name() + "." + name
}
