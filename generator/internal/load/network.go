package load

import (
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// connects matches the ways in which Go source opens a connection or sends a request with the standard library.
var connects = regexp.MustCompile(`(?m)^[^/\n]*\b((net|tls|rpc|smtp)\.(Dial|SendMail)|sql\.Open|http\.(Client\b|DefaultClient|DefaultTransport|Transport\b|(Get|Head|Post|PostForm)\())`)

// Network says which outside packages can call another process. It is not safe for concurrent use.
type Network struct {
	program           *Program
	reaches, connects map[string]bool    // by import path
	sources           map[string]*source // likewise
	sends             map[*types.Func]bool
}

// NewNetwork returns a Network that has read nothing yet.
func NewNetwork(program *Program) *Network {
	return &Network{program, make(map[string]bool), make(map[string]bool), make(map[string]*source), make(map[*types.Func]bool)}
}

// Reaches reports whether the package that from knows as path, or one that it depends on, opens
// connections. Importing net is not enough: many packages do so only to parse or to serve.
func (n *Network) Reaches(from *Package, path string) bool {
	reaches, known := n.reaches[path]
	if listed := n.program.find(from, path); !known && listed != nil && !isPlatform(listed) {
		n.reaches[path] = false // against cycles, which do not compile but may be listed
		reaches = n.Connects(from, path) || slices.ContainsFunc(sortedKeys(listed.Imports), func(next string) bool { return n.Reaches(from, next) })
		n.reaches[path] = reaches
	}
	return reaches
}

// Connects reports whether the package's own source opens connections.
func (n *Network) Connects(from *Package, path string) bool {
	opens, known := n.connects[path]
	if listed := n.program.find(from, path); !known && listed != nil && !isPlatform(listed) {
		mayConnect := slices.ContainsFunc(sortedKeys(listed.Imports), func(path string) bool {
			return path == "crypto/tls" || path == "database/sql" || strings.HasPrefix(path+"/", "net/")
		})
		opens = mayConnect && slices.ContainsFunc(listed.GoFiles, func(file string) bool {
			content, _ := os.ReadFile(file) // the go command has just read it
			return connects.Match(content)
		})
		n.connects[path] = opens
	}
	return opens
}

// isPlatform takes x/net for part of the standard library, since most servers link its HTTP/2 client.
func isPlatform(pkg *packages.Package) bool {
	return pkg.Module == nil && isStandard(pkg.PkgPath) || strings.HasPrefix(pkg.PkgPath, "golang.org/x/net/")
}
