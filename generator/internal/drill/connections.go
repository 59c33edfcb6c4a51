package drill

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/conversion"
	"github.com/resilgen/resilgen/generator/internal/library"
)

// This file puts the faults in at connections. Every value keeps its type, but for a transport of a test's own.
//
// The default transport and the registered drivers are hooked when the tests
// start, which reaches what libraries open too. The others are hooked where they are made.

// drilledKinds are the connections for which the probe has a layer. It calls their protocols by their titles.
var drilledKinds = []*connection.Kind{connection.HTTP, connection.SQL, connection.GRPC, connection.Redis}

func protocols() (titles []string) {
	for _, kind := range drilledKinds {
		titles = append(titles, kind.Title)
	}
	return titles
}

const httpPath = "net/http"

// connects reports whether a package's tests link a library that can get faults.
func (t Tested) connects() bool {
	return slices.ContainsFunc(t.links, func(path string) bool {
		linked := library.Declaring(path)
		return linked != nil && slices.ContainsFunc(drilledKinds, func(kind *connection.Kind) bool { return kind.Preset == linked.Name })
	})
}

// startFile returns a test file that hooks the defaults. It is in the external test package, whose imports have registered their drivers by then.
func (s *source) startFile(t Tested) []byte {
	name := ""
	for _, f := range s.files {
		if filepath.Dir(f.path) == t.Dir {
			name = strings.TrimSuffix(f.pkg.Name, "_test")
		}
	}
	const format = "package %s_test\n\nimport (\n\tresilgenHTTP \"%s/probehttp\"\n\tresilgenSQL \"%[2]s/probesql\"\n)\n\nfunc init() {\n\tresilgenHTTP.Start()\n\tresilgenSQL.Start()\n}\n"
	return fmt.Appendf(nil, format, name, s.probePath)
}

// rewriteConnections hooks the places that init --all guards, or has guarded, and that the defaults do not reach.
func (r *rewriter) rewriteConnections() {
	for _, place := range connection.In(r.pkg.TypesInfo, r.syntax) {
		call, isCall := place.Node.(*ast.CallExpr)
		if !isCall || isDeferred(place.Path[len(place.Path)-1]) || !r.hasPlainArguments(call) {
			continue
		}
		switch {
		case place.Kind == connection.Redis && place.Form == connection.Result:
			r.pass(call, r.probePath+"/proberedis", "Hook")
		case place.Kind == connection.GRPC && place.Form == connection.Function:
			r.addDialOptions(call)
		case place.Kind == connection.SQL && place.Form == connection.Function && len(call.Args) == 1: // it is given a connector
			r.pass(call.Args[0], r.probePath+"/probesql", "Connector")
		}
	}
	r.rewriteTransports()
}

// hasPlainArguments reports whether a call has arguments, and those do not all come from one other call.
func (r *rewriter) hasPlainArguments(call *ast.CallExpr) bool {
	if call.Args == nil {
		return false
	}
	_, isTuple := r.pkg.TypesInfo.TypeOf(call.Args[0]).(*types.Tuple)
	return !isTuple
}

// addDialOptions passes the arguments from the first option on through the probe.
func (r *rewriter) addDialOptions(call *ast.CallExpr) {
	first := r.pkg.TypesInfo.TypeOf(call.Fun).(*types.Signature).Params().Len() - 1
	options, end := r.qualify(r.probePath+"/probegrpc", "Options")+"(", call.Args[len(call.Args)-1].End()
	if call.Ellipsis.IsValid() {
		end = call.Ellipsis + 3 // the dots
	}
	if len(call.Args) == first {
		r.insert(end, ", "+options+")...")
		return
	}
	r.insert(call.Args[first].Pos(), options)
	r.insert(end, ")...")
}

// rewriteTransports hooks what lies beneath a client or a database: the transports and drivers that the user's code makes.
func (r *rewriter) rewriteTransports() {
	info, http, sql := r.pkg.TypesInfo, r.probePath+"/probehttp", r.probePath+"/probesql"
	for _, site := range conversion.Find(info, r.syntax) {
		isFake := r.isTest() && !types.IsInterface(site.From) && !connection.Is(site.From, httpPath, "Transport")
		if isFake && site.Results == 1 && connection.Is(site.To, httpPath, "RoundTripper") {
			r.pass(site.Expr, http, "Layer")
		}
	}
	ast.PreorderStack(r.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.TypeAssertExpr:
			if connection.Is(info.TypeOf(n.X), httpPath, "RoundTripper") {
				r.pass(n.X, http, "Plain")
			}
		case *ast.UnaryExpr:
			if _, isLiteral := n.X.(*ast.CompositeLit); isLiteral && connection.Is(info.TypeOf(n), httpPath, "Transport") {
				r.pass(n, http, "Hook")
			}
		case *ast.CallExpr:
			fn := typeutil.StaticCallee(info, n)
			if fn == nil || isDeferred(stack[len(stack)-1]) {
				break
			}
			switch name := fn.FullName(); {
			case name == "(*net/http.Transport).Clone":
				r.pass(n, http, "HookClone")
			case name == "(*net/http/httptest.Server).Client":
				r.pass(n, http, "HookClient")
			case name == "database/sql.Register" && r.hasPlainArguments(n):
				r.pass(n.Args[1], sql, "Layer")
			case name == "(*database/sql.Conn).Raw":
				r.pass(n.Args[len(n.Args)-1], sql, "Raw")
			}
		}
		return true
	})
}
