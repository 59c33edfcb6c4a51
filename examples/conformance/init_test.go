package conformance

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "run resilgen init anew in each directory, and generate the wrappers")

const filesv1 = "github.com/resilgen/resilgen/examples/clients/filesv1"

// commands are the arguments of resilgen init, by the file that it writes.
var commands = map[string]string{
	"aws/client.go":                   "github.com/aws/aws-sdk-go-v2/service/s3.Client --methods GetObject,HeadObject,ListObjectVersions,PutObject",
	"connect/fileserviceclient.go":    filesv1 + "/filesv1connect.FileServiceClient",
	"etcd/kv.go":                      "go.etcd.io/etcd/client/v3.KV",
	"etcd/lease.go":                   "go.etcd.io/etcd/client/v3.Lease",
	"etcd/mutex.go":                   "go.etcd.io/etcd/client/v3/concurrency.Mutex",
	"github/gistsservice.go":          "github.com/google/go-github/v93/github.GistsService",
	"gorm/guardedrepository.go":       "Repository --name GuardedRepository",
	"grpc/fileserviceclient.go":       filesv1 + ".FileServiceClient",
	"http/client.go":                  "net/http.Client",
	"kafka/reader.go":                 "github.com/segmentio/kafka-go.Reader",
	"kafka/writer.go":                 "github.com/segmentio/kafka-go.Writer",
	"memcache/client.go":              "github.com/bradfitz/gomemcache/memcache.Client",
	"minio/client.go":                 "github.com/minio/minio-go/v7.Client --methods GetObject,ListObjects,PutObject,StatObject",
	"mongo/collection.go":             "go.mongodb.org/mongo-driver/v2/mongo.Collection",
	"mongo/gridfsbucket.go":           "go.mongodb.org/mongo-driver/v2/mongo.GridFSBucket",
	"nats/conn.go":                    "github.com/nats-io/nats.go.Conn --methods LastError,Publish,RequestWithContext,Subscribe",
	"nats/keyvalue.go":                "github.com/nats-io/nats.go/jetstream.KeyValue",
	"openai/chatcompletionservice.go": "github.com/openai/openai-go/v3.ChatCompletionService",
	"pgx/pool.go":                     "github.com/jackc/pgx/v5/pgxpool.Pool",
	"redis/cmdable.go":                "github.com/redis/go-redis/v9.Client --name Cmdable --methods BLPop,Eval,EvalSha,Get,Incr,LRange,Pipeline,Pipelined,Process,RPush,Scan,Set,XGroupCreateMkStream,XRead",
	"sql/db.go":                       "database/sql.DB",
	"sqlx/db.go":                      "github.com/jmoiron/sqlx.DB",
	"stripe/client.go":                "github.com/stripe/stripe-go/v85/customer.Client",
	"stripe/guardedcustomers.go":      "Customers --name GuardedCustomers",
}

// The scripts say something of init only while they run on its untouched output.
func TestInterfacesAreAsInitWritesThem(t *testing.T) {
	tool := filepath.Join(t.TempDir(), "resilgen")
	run(t, ".", "go", "build", "-o", tool, "github.com/resilgen/resilgen/cmd/resilgen")
	root := "."
	if !*update {
		root = copyOfModule(t)
	}
	for file := range commands {
		for _, written := range []string{file, strings.TrimSuffix(file, ".go") + "_resil.go"} {
			if err := os.RemoveAll(filepath.Join(root, written)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(commands)) {
		run(t, filepath.Join(root, filepath.Dir(file)), tool, strings.Fields("init "+commands[file])...)
		if diff := cmp.Diff(read(t, file), read(t, filepath.Join(root, file))); diff != "" {
			t.Errorf("%s is not what init writes: run go test . -update\n%s", file, diff)
		}
	}
	if *update {
		run(t, ".", tool, "./...")
	}
	run(t, ".", tool, "check", "--strict", "./...")
}

func TestEveryDescriptionHasAScript(t *testing.T) {
	for name := range descriptions(t) {
		if !strings.Contains(read(t, filepath.Join(name, "script_test.go")), "suite.Run(") {
			t.Errorf("the script for %s does not run the suite", name)
		}
	}
}

// A description may name errors that an older version lacks, so the generator says nothing of a misspelt one.
func TestEveryErrorOfADescriptionIsGenerated(t *testing.T) {
	list := regexp.MustCompile(`(?m)^//resil:(?:method \S+ )?(?:expect|transient|failure) (\S+)`)
	for name, description := range descriptions(t) {
		wrappers, _ := filepath.Glob(name + "/*_resil.go")
		var generated strings.Builder
		for _, wrapper := range wrappers {
			generated.WriteString(read(t, wrapper))
		}
		for _, match := range list.FindAllStringSubmatch(description, -1) {
			for entry := range strings.SplitSeq(match[1], ",") {
				if _, identifier, ok := strings.Cut(entry, "."); ok && !regexp.MustCompile(`\.`+identifier+`\b`).MatchString(generated.String()) {
					t.Errorf("%s names %s, which its wrappers do not", name, entry)
				}
			}
		}
	}
}

// descriptions returns their texts by the libraries' names.
func descriptions(t *testing.T) map[string]string {
	t.Helper()
	files, _ := filepath.Glob("../../generator/internal/library/descriptions/*")
	if files == nil {
		t.Fatal("no descriptions")
	}
	texts := make(map[string]string)
	for _, file := range files {
		texts[strings.TrimSuffix(filepath.Base(file), ".resil")] = read(t, file)
	}
	return texts
}

func copyOfModule(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	dir := t.TempDir()
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS("."))); err != nil {
		t.Fatal(err)
	}
	for _, module := range []string{"", "/runtime", "/examples"} {
		run(t, dir, "go", "mod", "edit", fmt.Sprintf("-replace=github.com/resilgen/resilgen%s=%s", module, filepath.Join(checkout, module)))
	}
	return dir
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
