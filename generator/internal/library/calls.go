package library

import (
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// calls is one calls line. Its lists hold patterns of path.Match, and one that
// starts with ! takes names out.
type calls struct {
	on        []string // Q.T for methods, and Q alone for a package's functions
	functions []string // ctx stands for all that take a context
	wrap      string   // Q.T, none, or empty for the type that the call is made on
}

// Call is a call that goes to a server.
type Call struct {
	Library *Library
	// Wrap is the type to give to resilgen init, as import/path.Type. If there
	// is none, Advice says what to do.
	Wrap   string
	Advice string
}

// Outbound reports whether a call of fn goes to a server. On is the type of the
// value that it is called on, or nil: a pipeline has its client's methods, but
// they send nothing.
func Outbound(fn *types.Func, on types.Type) (Call, bool) {
	pkg, owner := fn.Pkg(), ""
	if recv := fn.Signature().Recv(); recv != nil {
		name := libraryType(on)
		if name == nil {
			name = libraryType(recv.Type())
		}
		if name == nil {
			return Call{}, false
		}
		pkg, owner = name.Pkg(), name.Name()
	}
	if pkg == nil || !fn.Exported() {
		return Call{}, false
	}
	l := Declaring(pkg.Path())
	if l == nil {
		return Call{}, false
	}
	subject := strings.TrimSuffix(l.qualifier(pkg.Path())+"."+owner, ".")
	names := []string{fn.Name()}
	if TakesContext(fn) {
		names = append(names, "ctx")
	}
	for _, c := range l.calls {
		if listed(c.on, subject) && listed(c.functions, names...) {
			return l.call(c.wrap, pkg, owner), true
		}
	}
	return Call{}, false
}

func (l *Library) call(wrap string, pkg *types.Package, owner string) Call {
	if qualifier, name, ok := strings.Cut(wrap, "."); ok {
		if qualifier == l.qualifier(pkg.Path()) {
			return Call{Library: l, Wrap: pkg.Path() + "." + name}
		}
		i := slices.IndexFunc(l.Packages, func(p Package) bool { return p.Qualifier == qualifier })
		return Call{Library: l, Wrap: l.Packages[i].Path + "." + name}
	}
	if advice := l.instead[l.qualifier(pkg.Path())+"."+owner]; advice != "" {
		return Call{Library: l, Advice: advice}
	}
	if wrap == "none" || !token.IsExported(owner) {
		return Call{Library: l, Advice: "put the calls behind an interface of your own, and run resilgen init on that"}
	}
	return Call{Library: l, Wrap: pkg.Path() + "." + owner}
}

// IsClient reports whether some description lists the calls of this type.
func IsClient(name *types.TypeName) bool {
	l := Declaring(name.Pkg().Path())
	return l != nil && slices.ContainsFunc(l.calls, func(c calls) bool { return listed(c.on, l.qualifier(name.Pkg().Path())+"."+name.Name()) })
}

// Reads reports whether fn is a library's method that its server declares to change nothing.
func Reads(fn *types.Func) bool {
	if fn.Pkg() == nil {
		return false
	}
	l := Declaring(fn.Pkg().Path())
	return l != nil && listed(l.reads, fn.Name())
}

// Instead says what to wrap in place of a type that cannot usefully be wrapped, or returns "".
func Instead(name *types.TypeName) string {
	if l := Declaring(name.Pkg().Path()); l != nil {
		return l.instead[l.qualifier(name.Pkg().Path())+"."+name.Name()]
	}
	return ""
}

// libraryType returns the name of t, or of what it points at, if some library declares that.
func libraryType(t types.Type) *types.TypeName {
	name := gotype.Name(t)
	if name == nil || Declaring(name.Pkg().Path()) == nil {
		return nil
	}
	return name
}

// TakesContext reports whether a function's first parameter is a context.
func TakesContext(fn *types.Func) bool {
	params := fn.Signature().Params()
	return params.Len() > 0 && types.Unalias(params.At(0).Type()).String() == "context.Context"
}

// listed reports whether a pattern matches one of the names, and none takes one out.
func listed(patterns []string, names ...string) (found bool) {
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		for _, name := range names {
			if ok, _ := path.Match(pattern, name); ok && excludes {
				return false
			} else if ok {
				found = true
			}
		}
	}
	return found
}
