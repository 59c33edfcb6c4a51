package load

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file finds out which functions of a library can reach a socket. The library's source has no types
// here, so it follows names: a declaration leads to all that it mentions, and x.Send leads to every method
// called Send in the packages met so far. A type that holds a connection counts as one.

// sockets matches the standard library's names that connect, or that hold a connection.
var sockets = regexp.MustCompile(`^(` +
	`(net|crypto/tls)\.(Dial.*|.*Conn)|net/(smtp|rpc|textproto)\.(Dial.*|SendMail|Client|Conn)|database/sql\.(Open.*|DB|Conn|Tx|Stmt)|` +
	`net/http\.(Client|DefaultClient|DefaultTransport|Transport|RoundTripper|Get|Head|Post|PostForm))$`)

// source is the declarations of one package.
type source struct {
	named   map[string][]*mentions // a method is "Type.Method"
	methods map[string][]*mentions // by their own names
}

// mentions is what one declaration names.
type mentions struct {
	in        *source
	local     []string    // names that may be its package's
	selected  []string    // fields and methods
	qualified [][2]string // the import paths and the names of other packages' declarations
}

// CanSend reports whether a call of fn, which is in a package that [Network.Reaches], may lead to a socket.
func (n *Network) CanSend(from *Package, fn *types.Func) bool {
	sends, known := n.sends[fn]
	if known {
		return sends
	}
	_, name, _ := strings.Cut(gotype.FuncName(fn), ".")
	declared := n.source(from, fn.Pkg().Path()).named[name]
	// Anything may be behind an interface's method.
	n.sends[fn] = declared == nil || n.leadsToSocket(from, declared)
	return n.sends[fn]
}

func (n *Network) leadsToSocket(from *Package, start []*mentions) bool {
	pending := slices.Clone(start)
	seen, selected := make(map[*mentions]bool), make(map[string]bool)
	var met []*source
	for ; len(pending) > 0; pending = pending[1:] {
		m := pending[0]
		if seen[m] {
			continue
		}
		seen[m] = true
		if !slices.Contains(met, m.in) {
			met = append(met, m.in)
			for name := range selected {
				pending = append(pending, m.in.methods[name]...)
			}
		}
		for _, name := range m.local {
			pending = append(pending, m.in.named[name]...)
		}
		for _, name := range m.selected {
			for i := 0; !selected[name] && i < len(met); i++ {
				pending = append(pending, met[i].methods[name]...)
			}
			selected[name] = true
		}
		for _, other := range m.qualified {
			path, name := other[0], other[1]
			if sockets.MatchString(path + "." + name) {
				return true
			}
			if n.Reaches(from, path) {
				pending = append(pending, n.source(from, path).named[name]...)
			}
		}
	}
	return false
}

// source parses a package, the first time that it is asked for.
func (n *Network) source(from *Package, path string) *source {
	if n.sources[path] != nil {
		return n.sources[path]
	}
	s := &source{named: make(map[string][]*mentions), methods: make(map[string][]*mentions)}
	n.sources[path] = s
	listed := n.program.find(from, path)
	if listed == nil {
		return s
	}
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			continue // what it declares is then taken to send
		}
		imports := make(map[string]string)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
			if spec.Name != nil {
				imports[spec.Name.Name] = imported
			} else if pkg := n.program.find(from, imported); pkg != nil {
				imports[pkg.Name] = imported
			}
		}
		for _, decl := range file.Decls {
			s.declare(decl, imports)
		}
	}
	return s
}

func (s *source) declare(decl ast.Decl, imports map[string]string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		name, m := decl.Name.Name, s.mentionsOf(decl, imports)
		if decl.Recv != nil && len(decl.Recv.List) > 0 {
			s.methods[name] = append(s.methods[name], m)
			name = s.mentionsOf(decl.Recv, imports).local[0] + "." + name
		}
		s.named[name] = append(s.named[name], m)
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			var names []*ast.Ident
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = spec.Names
			}
			for _, name := range names {
				s.named[name.Name] = append(s.named[name.Name], s.mentionsOf(spec, imports))
			}
		}
	}
	delete(s.named, "_")
}

// mentionsOf is given the paths of the file's imports, by the names that they have there.
func (s *source) mentionsOf(root ast.Node, imports map[string]string) *mentions {
	m := &mentions{in: s}
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		// A struct that has a hook for dialling holds no connection by that. The hook counts as a method.
		field, isField := node.(*ast.Field)
		if isField && len(stack) > 1 && isFunctionField(field, stack[len(stack)-2]) {
			for _, name := range field.Names {
				s.methods[name.Name] = append(s.methods[name.Name], s.mentionsOf(field.Type, imports))
			}
			return false
		}
		name, ok := node.(*ast.Ident)
		if !ok {
			return true
		}
		switch parent := stack[len(stack)-1].(type) {
		case *ast.FuncDecl: // its own name
		case *ast.Field:
			if parent.Type == node {
				m.local = append(m.local, name.Name)
			}
		case *ast.SelectorExpr:
			qualifier, _ := parent.X.(*ast.Ident)
			if name == qualifier {
				m.local = append(m.local, name.Name)
				break
			}
			m.selected = append(m.selected, name.Name) // a variable may have the name of a package
			if qualifier != nil && imports[qualifier.Name] != "" {
				m.qualified = append(m.qualified, [2]string{imports[qualifier.Name], name.Name})
			}
		default:
			m.local = append(m.local, name.Name)
		}
		return true
	})
	return m
}

func isFunctionField(field *ast.Field, owner ast.Node) bool {
	_, inStruct := owner.(*ast.StructType)
	_, isFunction := field.Type.(*ast.FuncType)
	return inStruct && isFunction
}
