package library

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file describes the clients that have no import path to be known by, because
// a tool generates them into the user's module, and the standard library's dialling.

// A Generator is a tool that writes clients.
type Generator struct {
	// Through names the descriptions of the libraries that its clients can send through.
	Through []string
	// Needs is the one of them whose connection a client must be given. It is empty if a client can make its own.
	Needs string
	// Builders says that its calls end chains of builders, so that no one type can be wrapped.
	Builders bool

	// A method is one of its calls if it meets all of these that are set. The lists hold patterns.
	owners, methods []string
	option          string   // the type of its variadic parameter
	optionFrom      string   // the package of that type
	declares        []string // names in its package
	imports         string   // a package that its own imports
	firstArgument   string   // the type that the constructor of its owner takes first
	noContext       bool     // it need not take a context
}

// entMark is a function that ent writes into every client's package.
const entMark = "MaskNotFound"

// generators are tried in order.
var generators = []*Generator{
	{Needs: "grpc", Through: []string{"grpc"}, option: "CallOption", optionFrom: "google.golang.org/grpc"}, // protoc-gen-go-grpc
	{Through: []string{"http", "grpc"}, option: "CallOption"},                                              // Google's gapic
	{Through: []string{"http"}, option: "RequestEditorFn"},                                                 // oapi-codegen
	{ // go-swagger
		Through: []string{"http"}, owners: []string{"Client*"}, option: "ClientOption", declares: []string{"ClientService", "ClientOption"}, noContext: true,
	},
	{ // sqlc for pgx
		Needs: "pgx", Through: []string{"pgx"}, owners: []string{"Queries", "Querier"}, declares: []string{"DBTX"}, imports: "github.com/jackc/pgx/v5",
	},
	{Needs: "sql", Through: []string{"sql"}, owners: []string{"Queries", "Querier"}, declares: []string{"DBTX"}},       // sqlc
	{Through: []string{"http"}, owners: []string{"Client", "Invoker"}, declares: []string{"Invoker", "WithServerURL"}}, // ogen
	// Even with connect's simple signatures, which show nothing, the constructor takes its HTTP client.
	{Needs: "connect", Through: []string{"connect", "http"}, owners: []string{"*Client"}, firstArgument: connectPath + ".HTTPClient"},
	{ // openapi-generator
		Through: []string{"http"}, Builders: true, methods: []string{"*Execute"}, declares: []string{"GenericOpenAPIError"}, noContext: true,
	},
	{ // ent
		Needs: "sql", Through: []string{"sql"}, Builders: true, declares: []string{entMark},
		owners: []string{"*Query", "*Select", "*Create", "*Bulk", "*Update", "*Delete", "*One", "*Client"},
	},
}

// GeneratorOf returns the tool whose client has method fn of type owner, if that goes to a server. Otherwise it returns nil.
func GeneratorOf(fn *types.Func, owner *types.TypeName) *Generator {
	for _, g := range generators {
		if g.wrote(fn, owner) {
			return g
		}
	}
	return nil
}

func (g *Generator) wrote(fn *types.Func, owner *types.TypeName) bool {
	for _, name := range g.declares {
		if fn.Pkg().Scope().Lookup(name) == nil {
			return false
		}
	}
	return (g.noContext || TakesContext(fn)) &&
		(g.owners == nil || listed(g.owners, owner.Name())) &&
		(g.methods == nil || listed(g.methods, fn.Name())) &&
		(g.imports == "" || slices.ContainsFunc(fn.Pkg().Imports(), func(p *types.Package) bool { return p.Path() == g.imports })) &&
		(g.option == "" || g.hasOption(fn.Signature())) &&
		(g.firstArgument == "" || g.firstArgument == firstArgumentOf(owner))
}

func (g *Generator) hasOption(signature *types.Signature) bool {
	if !signature.Variadic() {
		return false
	}
	last := signature.Params().At(signature.Params().Len() - 1)
	option := gotype.Name(last.Type().(*types.Slice).Elem())
	return option != nil && option.Name() == g.option && (g.optionFrom == "" || option.Pkg().Path() == g.optionFrom)
}

// firstArgumentOf returns the type of the first parameter of owner's constructor, or "".
func firstArgumentOf(owner *types.TypeName) string {
	name := owner.Name()
	constructor, ok := owner.Pkg().Scope().Lookup("New" + strings.ToUpper(name[:1]) + name[1:]).(*types.Func)
	if !ok || constructor.Signature().Params().Len() == 0 {
		return ""
	}
	return types.Unalias(constructor.Signature().Params().At(0).Type()).String()
}

const connectPath = "connectrpc.com/connect"

// generatedOpener recognises the constructor of a connect client, and ent's Open.
func generatedOpener(fn *types.Func) (Opener, bool) {
	signature := fn.Signature()
	params := signature.Params()
	switch {
	case signature.Recv() != nil, params.Len() != 3, !signature.Variadic():
		return Opener{}, false
	case types.Unalias(params.At(0).Type()).String() == connectPath+".HTTPClient" && signature.Results().Len() == 1 && signature.TypeParams() == nil:
		option := types.Unalias(params.At(2).Type().(*types.Slice).Elem())
		return Opener{Seam: SeamOf("connect"), How: Adapted}, option.String() == connectPath+".ClientOption"
	}
	return Opener{SeamOf("sql"), Helped, Ent}, fn.Name() == "Open" && fn.Pkg().Scope().Lookup(entMark) != nil
}

// returnsStream reports whether fn opens a gRPC stream.
func returnsStream(fn *types.Func) bool {
	results := fn.Signature().Results()
	if results.Len() == 0 {
		return false
	}
	receive, _, _ := types.LookupFieldOrMethod(results.At(0).Type(), true, nil, "RecvMsg")
	return receive != nil
}

// dials are the standard library's own ways to connect and to look up names, as functions or as methods.
var dials = []struct {
	path      string
	functions []string
	wrap      string // the type in that package to give to resilgen init, if there is one
}{
	{"net", []string{"Dial*"}, "Dialer"},
	{"net", []string{"Lookup*", "!LookupPort"}, "Resolver"},
	{"crypto/tls", []string{"Dial*"}, "Dialer"},
	{"net/smtp", []string{"Dial", "SendMail"}, ""},
	{"net/rpc", []string{"Dial*", "Call", "Go"}, ""},
}

// Dials reports whether fn is one of the standard library's ways to connect.
// Wrap is the type to give to resilgen init, as import/path.Type, or is empty.
func Dials(fn *types.Func) (wrap string, ok bool) {
	for _, d := range dials {
		if d.path != fn.Pkg().Path() || !listed(d.functions, fn.Name()) {
			continue
		}
		if d.wrap == "" {
			return "", true
		}
		return d.path + "." + d.wrap, true
	}
	return "", false
}
