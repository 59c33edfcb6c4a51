package shape

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file has what is known by name of the standard library, and of the few packages that
// are used as if they were part of it. These are facts about exact names, and no suggestions.

// answering are the packages that hand a result out only once the other side has answered.
var answering = []string{"bufio", "bytes", "crypto/tls", "net", "os", "strings"}

func isAnswering(path string) bool {
	return slices.ContainsFunc(answering, func(pkg string) bool { return path == pkg || strings.HasPrefix(path, pkg+"/") })
}

// prompt are the packages that an in-memory implementation needs, none of which waits on the outside world.
var prompt = []string{"bytes", "cmp", "errors", "fmt", "maps", "math", "slices", "sort", "strconv", "strings", "sync/atomic", GRPC + "/status"}

// ReturnsPromptly reports whether fn is known to wait for nothing but a lock.
func ReturnsPromptly(fn *types.Func) bool {
	switch path := declaredIn(fn); path {
	case "": // the Error method of error
		return true
	case "sync":
		return fn.Name() != "Wait"
	case "time":
		return fn.Name() != "Sleep"
	default:
		return slices.Contains(prompt, path)
	}
}

var waitedFor = []string{"sync.WaitGroup.Go", "sync.Once.Do", "errgroup.Group.Go", "singleflight.Group.Do"}

// IsWaitedFor reports whether fn's callers are known, or all but bound, to wait for the function that they give it.
func IsWaitedFor(fn *types.Func) bool {
	return fn.Pkg() != nil && slices.Contains(waitedFor, gotype.FuncName(fn))
}

var exits = []string{"os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln", "log.Panic", "log.Panicf", "log.Panicln"}

// NeverReturns reports whether fn is known to end the program, or to panic.
func NeverReturns(fn *types.Func) bool { return slices.Contains(exits, fn.FullName()) }

// MakesError reports whether fn is known to return an error that is not nil.
func MakesError(fn *types.Func) bool {
	return fn.FullName() == "errors.New" || fn.FullName() == "fmt.Errorf"
}

var immutable = []string{
	"time.Location", "net/netip.Addr", "net/netip.AddrPort", "net/netip.Prefix", "net/url.Userinfo",
	"github.com/shopspring/decimal.Decimal",
}

// IsImmutable reports whether the type with this import/path.Name holds pointers, but has no method that writes through them.
func IsImmutable(name string) bool { return slices.Contains(immutable, name) }
