package connection

import (
	"go/types"
	"strings"
)

// opener is a library's function that makes connections, and how they are guarded.
type opener struct {
	kind *Kind
	form Form
	via  string
}

// The helpers that guard what a library has opened, where the runtime does not import that library.
const (
	Sqlx      = "Sqlx"
	MustSqlx  = "MustSqlx"
	Gorm      = "Gorm"
	EntDriver = "EntDriver"
	Ent       = "Ent"
)

// Helpers lists them, each before any that its name starts with.
var Helpers = []string{Sqlx, MustSqlx, Gorm, EntDriver, Ent}

// HelperName returns the name of the function that applies the guard in the variable called guard.
func HelperName(helper, guard string) string { return "Guard" + helper + guard }

// openers go by [types.Func.FullName].
var openers = func() map[string]opener {
	all := make(map[string]opener)
	add := func(o opener, prefix string, names ...string) {
		for _, name := range names {
			all[prefix+"."+name] = o
		}
	}
	add(opener{SQL, Function, ""}, "database/sql", "Open", "OpenDB")
	add(opener{SQL, Result, "Over"}, "github.com/jackc/pgx/v5/stdlib", "OpenDB")
	add(opener{SQL, Result, "Over"}, "github.com/jackc/pgx/v4/stdlib", "OpenDB")
	for _, traced := range []string{"github.com/XSAM/otelsql", "github.com/uptrace/opentelemetry-go-extra/otelsql"} {
		add(opener{SQL, Result, "Opened"}, traced, "Open")
		add(opener{SQL, Result, "Over"}, traced, "OpenDB")
	}
	add(opener{SQL, Helped, Sqlx}, "github.com/jmoiron/sqlx", "Open", "Connect", "ConnectContext")
	add(opener{SQL, Helped, MustSqlx}, "github.com/jmoiron/sqlx", "MustOpen", "MustConnect")
	add(opener{SQL, Helped, Gorm}, "gorm.io/gorm", "Open")
	add(opener{SQL, Helped, EntDriver}, "entgo.io/ent/dialect/sql", "Open")

	add(opener{HTTP, Shorthand, ""}, "net/http", "Get", "Head", "Post", "PostForm")
	add(opener{HTTP, Result, "Proxy"}, "net/http/httputil", "NewSingleHostReverseProxy")
	add(opener{HTTP, Result, "Client"}, "golang.org/x/oauth2", "NewClient")
	for _, config := range []string{"oauth2", "oauth2/clientcredentials", "oauth2/jwt"} {
		add(opener{HTTP, Result, "Client"}, "(*golang.org/x/"+config+".Config)", "Client")
	}
	add(opener{HTTP, Result, "Client"}, "github.com/hashicorp/go-cleanhttp", "DefaultClient", "DefaultPooledClient")
	add(opener{HTTP, Result, "Made"}, "golang.org/x/oauth2/google", "DefaultClient")
	add(opener{HTTP, Result, "Made"}, "google.golang.org/api/idtoken", "NewClient")
	add(opener{HTTP, Result, "Made"}, "github.com/prometheus/common/config", "NewClientFromConfig")

	add(opener{GRPC, Function, ""}, "google.golang.org/grpc", "NewClient", "Dial", "DialContext")

	const redis = "github.com/redis/go-redis/v9"
	add(opener{Redis, Result, "Client"}, redis, "NewClient", "NewFailoverClient")
	add(opener{Redis, Result, "Cluster"}, redis, "NewClusterClient", "NewFailoverClusterClient")
	add(opener{Redis, Result, "Ring"}, redis, "NewRing")
	add(opener{Redis, Result, "Universal"}, redis, "NewUniversalClient")
	add(opener{Redis, Unreachable, "go-redis v8 has no hook that a guard can use"}, "github.com/go-redis/redis/v8",
		"NewClient", "NewFailoverClient", "NewClusterClient", "NewRing", "NewUniversalClient")
	return all
}()

// openerOf also knows the functions that code generators write.
func openerOf(fn *types.Func) (opener, bool) {
	known, ok := openers[fn.FullName()]
	params := fn.Signature().Params()
	switch {
	case ok, fn.Pkg() == nil, fn.Signature().Recv() != nil, params.Len() != 3, !fn.Signature().Variadic():
		return known, ok
	case Is(params.At(0).Type(), "connectrpc.com/connect", "HTTPClient") && fn.Signature().Results().Len() == 1 && fn.Signature().TypeParams() == nil:
		option := params.At(2).Type().(*types.Slice).Elem()
		return opener{Connect, Constructor, ""}, Is(option, "connectrpc.com/connect", "ClientOption")
	}
	return opener{SQL, Helped, Ent}, fn.Name() == "Open" && fn.Pkg().Scope().Lookup("MaskNotFound") != nil
}

// IsInProcess reports whether a driver's name or import path is that of a database without a server.
func IsInProcess(driver string) bool {
	return strings.Contains(driver, "sqlite") || strings.Contains(driver, "duckdb")
}
