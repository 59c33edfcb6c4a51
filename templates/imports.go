package templates

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
)

const runtimeRoot = "github.com/resilgen/resilgen/runtime/"

// The packages that the templates refer to.
const (
	pkgContext = "context"
	pkgIter    = "iter"
	pkgSlices  = "slices"
	pkgErrors  = "errors"
	pkgStrings = "strings"
	pkgTime    = "time"
	pkgResil   = runtimeRoot + "resil"
	pkgImpl    = runtimeRoot + "resilimpl"
	pkgArg     = runtimeRoot + "resilarg"
	pkgResult  = runtimeRoot + "resilresult"
	pkgConnect = runtimeRoot + "resilconnect"
	pkgGRPC    = runtimeRoot + "resilgrpc"
	pkgHTTP    = runtimeRoot + "resilhttp"
	pkgRedis   = runtimeRoot + "resilredis"
	pkgProto   = runtimeRoot + "resilproto"
	pkgReuse   = runtimeRoot + "resilreuse"
	pkgSQL     = runtimeRoot + "resilsql"
)

// Imports names the packages of one file. jennifer's own import table is not
// used, because it cannot avoid the names that the package declares, and its
// names are not known until parameters have been named around them.
type Imports struct {
	taken  scope
	byPath map[string]*imported
}

type imported struct {
	own, name string
	used      bool
}

// NewImports returns a table whose names avoid the given ones.
func NewImports(taken []string) *Imports {
	im := &Imports{taken: newScope(taken...), byPath: make(map[string]*imported)}
	for _, pkg := range []string{pkgContext, pkgIter, pkgSlices, pkgTime, pkgResil, pkgImpl, pkgArg, pkgResult, pkgConnect, pkgGRPC, pkgHTTP, pkgRedis, pkgProto, pkgReuse, pkgSQL} {
		im.reserve(pkg, path.Base(pkg))
	}
	return im
}

// Name imports a package whose own name is own, and returns its name in the file.
func (im *Imports) Name(importPath, own string) string {
	entry := im.reserve(importPath, own)
	entry.used = true
	return entry.name
}

// Declare takes a package-level name, with a number after word if it needs one.
func (im *Imports) Declare(prefix, word, suffix string) string {
	first, size := utf8.DecodeRuneInString(word)
	stem := prefix + string(unicode.ToUpper(first)) + word[size:]
	name := stem + suffix
	for n := 2; !im.taken.isFree(name); n++ {
		name = fmt.Sprint(stem, n, suffix)
	}
	return im.taken.claim(name)
}

var notLetter = regexp.MustCompile(`[^a-z]`)

func (im *Imports) reserve(importPath, own string) *imported {
	if entry, ok := im.byPath[importPath]; ok {
		return entry
	}
	name := own
	if !im.taken.isFree(name) {
		prefix := "std"
		if parent := path.Dir(importPath); parent != "." {
			prefix = notLetter.ReplaceAllString(strings.ToLower(path.Base(parent)), "")
		}
		name = prefix + own
	}
	im.byPath[importPath] = &imported{own: own, name: im.taken.claim(name)}
	return im.byPath[importPath]
}

// ref refers to a member of one of the templates' packages.
func (im *Imports) ref(pkg, member string) *jen.Statement {
	return selector(im.Name(pkg, path.Base(pkg)), member)
}

// function refers to a function of the runtime.
func (im *Imports) function(f Func) *jen.Statement {
	pkg, member, _ := strings.Cut(string(f), ".")
	return im.ref(runtimeRoot+pkg, member)
}

// names returns what the given packages are called, without importing them.
func (im *Imports) names(pkgs ...string) (names []string) {
	for _, pkg := range pkgs {
		names = append(names, im.reserve(pkg, path.Base(pkg)).name)
	}
	return names
}

// declaration returns the import block, the standard library first.
func (im *Imports) declaration() jen.Code {
	var standard, others []jen.Code
	for _, importPath := range slices.Sorted(maps.Keys(im.byPath)) {
		entry := im.byPath[importPath]
		if !entry.used {
			continue
		}
		spec := jen.Lit(importPath)
		if entry.name != entry.own || entry.name != path.Base(importPath) {
			spec = jen.Id(entry.name).Lit(importPath)
		}
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") {
			others = append(others, spec)
		} else {
			standard = append(standard, spec)
		}
	}
	if standard == nil && others == nil {
		return jen.Null()
	}
	if standard != nil && others != nil {
		standard = append(standard, jen.Empty())
	}
	return jen.Id("import").Defs(append(standard, others...)...)
}

// scope hands out identifiers that hide nothing which the code needs.
type scope map[string]bool

// newScope returns a scope in which every identifier in the given source texts is taken.
func newScope(sources ...string) scope {
	s := make(scope, 2*len(sources)) // with room for what is claimed
	for _, source := range sources {
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(source, "...", " "), endsWord) {
			name, _, _ := strings.Cut(word, ".") // a selector takes no name
			s[name] = true
		}
	}
	return s
}

func endsWord(r rune) bool {
	return r != '.' && r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r)
}

func (s scope) isFree(name string) bool {
	return !s[name] && token.IsIdentifier(name) && name != "_" && types.Universe.Lookup(name) == nil
}

// claim takes name, or the first free one with a number after it.
func (s scope) claim(name string) string {
	free := name
	for n := 2; !s.isFree(free); n++ {
		free = fmt.Sprint(name, n)
	}
	s[free] = true
	return free
}

// claimParams names parameters. Those that can keep their names go first, so
// that a renamed one never displaces another. A parameter may hide a
// predeclared name that the templates do not use, such as max or new.
func (s scope) claimParams(params []Param) []string {
	names := make([]string, len(params))
	for i, param := range params {
		if !s[param.Name] && !slices.Contains([]string{"error", "nil", "len"}, param.Name) {
			names[i], s[param.Name] = param.Name, true
		}
	}
	for i, param := range params {
		if names[i] == "" {
			names[i] = s.claim(param.Name + "Arg")
		}
	}
	return names
}

// claimField takes a name for a struct field, which may be a predeclared one.
func (s scope) claimField(name string) string {
	if token.IsKeyword(name) {
		name += "Method"
	}
	if s[name] {
		return s.claim(name)
	}
	s[name] = true
	return name
}
