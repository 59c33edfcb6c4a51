package adopt

import (
	"fmt"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// chooseName names the new interface, or finds the one that an earlier run made for the same type.
func (a *adoption) chooseName(here *load.Package, d *draft, subject types.Type) error {
	own := a.object.Name()
	names := []string{own, title(a.object.Pkg().Name()) + own, "Guarded" + own}
	if a.Name != "" {
		names = []string{a.Name}
	} else if a.object.Pkg() == here.Types {
		names = names[2:]
	}
	for _, name := range names {
		a.result.Name = name
		if _, taken := d.declared[name]; !taken {
			return nil
		}
		if i := slices.IndexFunc(here.Files, func(f *load.File) bool { return isAnnotated(f, name) }); i >= 0 && a.serves(here, name, subject) {
			a.result.Path, a.result.Already = here.Files[i].Path, true
			return nil
		}
	}
	return fmt.Errorf("package %s declares %s already, and init changes no declaration: choose another name with --name", here.Name, names[0])
}

// serves reports whether an interface of here is one of the subject.
func (a *adoption) serves(here *load.Package, name string, subject types.Type) bool {
	existing, params := instance(here.Types.Scope().Lookup(name).(*types.TypeName))
	iface, ok := existing.Underlying().(*types.Interface)
	return ok && (params.Len() > 0 || types.Implements(subject, iface))
}

// title turns a package's name into the start of a type's: Redis, but HTTP and S3.
func title(name string) string {
	if !strings.ContainsAny(name, "aeiouy") {
		return strings.ToUpper(name)
	}
	letters := []rune(name)
	return strings.ToUpper(string(letters[0])) + string(letters[1:])
}

var plainLabel = regexp.MustCompile(`^[A-Za-z][\w.]*$`)

// clientName returns the name= of a new interface: that of the service behind it, or else one with
// the type's package. The default would say only where the wrapper is. It returns "" to leave it at that.
func (a *adoption) clientName(d *draft) string {
	pkg := a.object.Pkg()
	names := []string{serviceName(a.object), pkg.Name() + "." + a.object.Name(), pkg.Name() + "." + a.result.Name}
	if a.Name != "" {
		names = names[2:]
	}
	for _, name := range names {
		// A type of the standard library says nothing of the dependency, and other packages of the program may wrap it too.
		if first, _, _ := strings.Cut(pkg.Path(), "/"); name != "" && !strings.Contains(first, ".") && !strings.HasPrefix(pkg.Path(), a.module.Module.Path) && d.view.Package != "main" {
			name = d.view.Package + "." + name
		}
		if plainLabel.MatchString(name) && !d.clients[name] && name != d.view.Package+"."+a.result.Name {
			d.clients[name] = true
			return name
		}
	}
	return ""
}

// serviceName returns the full name of the service that a gRPC or connect client calls, or "".
func serviceName(client *types.TypeName) string {
	service, scope := strings.TrimSuffix(client.Name(), "Client"), client.Pkg().Scope()
	procedure := regexp.MustCompile(`^` + regexp.QuoteMeta(service) + `(_\w+_FullMethodName|\w+Procedure)$`)
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Val().Kind() == constant.String && procedure.MatchString(name) {
			if parts := strings.Split(constant.StringVal(c.Val()), "/"); len(parts) == 3 && strings.HasSuffix(parts[1], service) {
				return parts[1]
			}
		}
	}
	return ""
}
