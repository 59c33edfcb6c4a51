package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// floors are versions that a service keeps when it takes the runtime.
var floors = []string{
	"github.com/failsafe-go/failsafe-go@v0.9.8",
	"github.com/redis/go-redis/v9@v9.5.1",
	"github.com/mediocregopher/radix/v4@v4.1.4",
	"github.com/jackc/pgx/v5@v5.6.0",
	"golang.org/x/crypto@v0.26.0", // pgx imports it, and gRPC's x/net asks for this version
	"github.com/prometheus/client_golang@v1.19.0",
	"go.opentelemetry.io/otel@v1.28.0",
	"go.opentelemetry.io/otel/sdk/metric@v1.28.0",
	"google.golang.org/grpc@v1.67.1",
	"connectrpc.com/connect@v1.11.0",
	"github.com/agnivade/levenshtein@v1.0.1",
	"go.yaml.in/yaml/v4@v4.0.0",
	"go.uber.org/goleak@v1.2.1",
	"pgregory.net/rapid@v1.3.0",
}

// oldService is a module at Go 1.24 that requires the floors.
func oldService(t *testing.T) shell {
	service := shell{t, t.TempDir(), []string{"GOWORK=off", "GOFLAGS=-mod=mod -trimpath -buildvcs=false"}}
	service.write("go.mod", "module example.com/old\n\ngo 1.24.0\n\nrequire (\n"+strings.ReplaceAll(strings.Join(floors, "\n"), "@", " ")+"\n)\n")
	return service
}

func TestTheRuntimeRaisesNothing(t *testing.T) {
	service := oldService(t)
	versions := func() []string { return strings.Split(service.run("go", "list", "-m", "go", "all"), "\n") }
	before := versions()
	service.takeRuntimeFromClone()
	for _, module := range versions() {
		if !slices.Contains(before, module) && !strings.HasPrefix(module, runtimePath) {
			t.Errorf("the runtime raises or adds %s", module)
		}
	}
}

const oldProgram = `package old

import (
	"context"
	"io"
	"iter"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/health/grpc_health_v1"
)

var _, _ = redis.Nil, grpc_health_v1.NewHealthClient

//resil:timeout 1s
//resil:retry
//resil:breaker
//resil:pool
//resil:limit 10/s
type Files[T any] interface {
	//resil:idempotent
	//resil:hedge 10ms
	//resil:fallback resil.Zero
	Stat(ctx context.Context, name string) (T, error)
	//resil:idempotent
	Put(ctx context.Context, body io.Reader) error
	//resil:timeout covers=open
	Open(ctx context.Context) (io.ReadCloser, error)
	//resil:timeout covers=all
	List(ctx context.Context) iter.Seq2[T, error]
}
`

// TestOldestGo builds the runtime, and generates and builds wrappers, with the oldest Go and libraries.
func TestOldestGo(t *testing.T) {
	bin := os.Getenv("RESILGEN_OLDEST_GO")
	if bin == "" {
		t.Skip("RESILGEN_OLDEST_GO does not name the bin directory of Go 1.24")
	}
	tool := filepath.Join(t.TempDir(), "resilgen")
	shell{t: t, dir: checkoutDir(t)}.run("go", "build", "-o", tool, toolPath)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("GOROOT", "")
	t.Setenv("GOTOOLCHAIN", "local")

	service := oldService(t)
	if version := service.run("go", "env", "GOVERSION"); !strings.HasPrefix(version, "go1.24") {
		t.Fatalf("%s has %s", bin, version)
	}
	service.takeRuntimeFromClone()
	service.write("files.go", oldProgram)
	service.run("go", "build", runtimePath+"/...", ".")
	for _, client := range []string{"redis.Cmdable", "grpc_health_v1.HealthClient", "net/http.RoundTripper", "database/sql.DB"} {
		service.run(tool, "init", client)
	}
	service.run(tool)
	service.run("go", "build", ".")
}
