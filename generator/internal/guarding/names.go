package guarding

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/connection"
	"github.com/resilgen/resilgen/generator/internal/shape"
)

var (
	word  = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
	plain = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
)

// tells reports whether a name says which dependency it is about.
func tells(name string) bool {
	return plain.MatchString(name) && slices.ContainsFunc(word.FindAllString(name, -1), func(w string) bool {
		w = strings.TrimPrefix(strings.ToLower(w), "http") // HTTPClient is read as one word
		return len(w) > 2 && !shape.IsVague(w)
	})
}

// nameOf returns what the code calls the thing at a place: its variable, its driver, its
// service or its package. No value goes into a name but a driver's, which is a constant.
func nameOf(s *site) string {
	if s.Form == connection.Shorthand || s.Form == connection.DefaultClient {
		return s.Kind.Name // they are all one client
	}
	var service string
	if s.Form == connection.Constructor {
		fun := types.ExprString(s.Node.(*ast.CallExpr).Fun)
		service = strings.TrimSuffix(strings.TrimPrefix(fun[strings.LastIndex(fun, ".")+1:], "New"), "Client")
	}
	// What follows With says how a client is made, and not whom it calls.
	holder, _, _ := strings.Cut(holderOf(s), "With")
	for _, name := range []string{holder, s.Driver, service, s.file.Name} {
		if tells(name) {
			return lowered(name)
		}
	}
	return s.Kind.Name
}

// holderOf returns the name of the variable or field that a place's value goes to, or "".
func holderOf(s *site) string {
	var holder ast.Expr
	switch node := s.Node.(type) {
	case *ast.ValueSpec:
		holder = node.Names[0]
	case *ast.AssignStmt:
		holder = node.Lhs[0].(*ast.SelectorExpr).X
	default:
		holder = destination(node, s.Path)
	}
	if variable := variableOf(s.file.TypesInfo, holder); variable != nil {
		return variable.Name()
	}
	return ""
}

func destination(value ast.Node, path []ast.Node) ast.Expr {
	isValue := func(e ast.Expr) bool { return e == value }
	switch parent := path[len(path)-1].(type) {
	case *ast.UnaryExpr:
		return destination(parent, path[:len(path)-1])
	case *ast.KeyValueExpr:
		return parent.Key
	case *ast.AssignStmt:
		return parent.Lhs[max(0, slices.IndexFunc(parent.Rhs, isValue))]
	case *ast.ValueSpec:
		return parent.Names[max(0, slices.IndexFunc(parent.Values, isValue))]
	}
	return nil
}

// lowered puts a name's first word in lower case: HTTPCache gives httpCache.
func lowered(name string) string {
	upper := len(name) - len(strings.TrimLeftFunc(name, func(r rune) bool { return 'A' <= r && r <= 'Z' }))
	if upper > 1 && upper < len(name) {
		upper-- // the last capital starts the next word
	}
	return strings.ToLower(name[:upper]) + name[upper:]
}

// exported returns the name of a dependency's variable.
func exported(name string) string {
	first := word.FindString(name)
	if slices.Contains([]string{"http", "grpc", "rpc", "api", "sql", "db"}, first) {
		return strings.ToUpper(first) + name[len(first):]
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

// dependencyFor returns the dependency that a place belongs to. Places of one kind that are called
// the same share a policy, and still have a breaker for each server. It returns nil if no name is free.
func (j *job) dependencyFor(s *site) *Dependency {
	base := nameOf(s)
	for _, name := range []string{base, base + exported(s.Kind.Name), base + "Connection"} {
		i := slices.IndexFunc(j.dependencies, func(d *Dependency) bool { return strings.EqualFold(d.Name, name) })
		if i >= 0 && j.dependencies[i].kind == s.Kind {
			return j.dependencies[i]
		}
		d := &Dependency{Name: name, Title: s.Kind.Title, Variable: exported(name), kind: s.Kind}
		declared := j.home.lookUp(d.Variable)
		d.Already = declared != nil && connection.GuardedBy(declared.Type()) == s.Kind
		if i < 0 && token.IsIdentifier(d.Variable) && (d.Already || declared == nil && j.home.isFree(d)) {
			j.dependencies = append(j.dependencies, d)
			return d
		}
	}
	return nil
}
