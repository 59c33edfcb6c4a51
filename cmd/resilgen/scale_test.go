package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/generator"
)

const allPolicies = `//resil:timeout 1s
//resil:retry
//resil:breaker
//resil:pool
//resil:limit 1000/s
`

func newModule(t testing.TB) shell {
	user := shell{t, t.TempDir(), append(goEnv(t, "GOFLAGS"), "GOWORK=off")}
	if err := writeModule(user.dir, "example.com/app", checkoutDir(t)); err != nil {
		t.Fatal(err)
	}
	return user
}

// wideModule has the given number of packages, each with an interface of 20 methods.
func wideModule(t testing.TB, packages int) shell {
	user := newModule(t)
	for p := range packages {
		source := fmt.Sprintf("package p%d\n\nimport \"context\"\n\n%stype Client interface {\n", p, allPolicies)
		for m := range 20 {
			source += fmt.Sprintf("\t//resil:idempotent\n\tMethod%d(ctx context.Context, id string) (int, error)\n", m)
		}
		user.write(fmt.Sprintf("p%d/client.go", p), source+"}\n")
	}
	return user
}

// generate does what the command does, in this process.
func (s shell) generate() {
	if err := generator.Generate(s.t.Context(), generator.Config{Dir: s.dir, Patterns: []string{"./..."}, Env: s.env}); err != nil {
		s.t.Fatal(err)
	}
}

func TestTypesAreLoadedOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the go command is counted through a shell script")
	}
	realGo, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	modules := []shell{wideModule(t, 1), wideModule(t, 30)}
	shim := t.TempDir()
	log := filepath.Join(shim, "log")
	if err := os.WriteFile(filepath.Join(shim, "go"), fmt.Appendf(nil, "#!/bin/sh\necho \"$*\" >>%q\nexec %q \"$@\"\n", log, realGo), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", shim+string(os.PathListSeparator)+os.Getenv("PATH"))
	var commands []int
	for _, user := range modules {
		_ = os.Remove(log) // the first time there is none
		user.generate()
		ran, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		if loads := strings.Count(string(ran), "-export=true"); loads != 1 {
			t.Errorf("types were loaded %d times:\n%s", loads, ran)
		}
		commands = append(commands, strings.Count(string(ran), "\n"))
	}
	if commands[0] != commands[1] {
		t.Errorf("%d go commands for one package, and %d for thirty", commands[0], commands[1])
	}
}

// BenchmarkGenerator measures the command with a warm cache and up-to-date output.
// It takes turns with go list, so that a busy host slows both alike.
func BenchmarkGenerator(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "resilgen")
	shell{b, ".", nil}.run("go", "build", "-o", binary, ".")
	redisModule := func(declaration string) shell {
		user := newModule(b)
		user.write("client.go", "package app\n\nimport (\n\t\"context\"\n\n\t\"github.com/redis/go-redis/v9\"\n)\n\nvar _ context.Context\n\n"+
			allPolicies+"//resil:method Get idempotent\ntype Client interface {\n"+declaration+"\n}\n")
		return user
	}
	for _, c := range []struct {
		name string
		user shell
	}{
		{"packages=10", wideModule(b, 10)},
		{"packages=100", wideModule(b, 100)},
		{"redis=two-methods", redisModule("Get(context.Context, string) *redis.StringCmd\nIncr(context.Context, string) *redis.IntCmd")},
		{"redis=Cmdable", redisModule("redis.Cmdable")},
	} {
		if version := os.Getenv("RESILGEN_BENCH_REDIS"); version != "" && strings.HasPrefix(c.name, "redis") {
			c.user.run("go", "get", "github.com/redis/go-redis/v9@"+version)
		}
		list := func() { c.user.run("go", "list", "-export", "-deps", "./...") }
		c.user.generate()
		list()
		// The go command keeps no index of a directory that has changed in the last two seconds.
		time.Sleep(2 * time.Second)
		b.Run(c.name, func(b *testing.B) {
			var listing time.Duration
			for b.Loop() {
				c.user.run(binary, "./...")
				b.StopTimer()
				start := time.Now()
				list()
				listing += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(listing)/float64(b.N), "go-list-ns/op")
			b.ReportMetric(float64(b.Elapsed())/float64(listing), "x-go-list")
			b.ReportMetric(allocatedBy(c.user.generate), "generator-B/op")
		})
	}
}

func allocatedBy(do func()) (bytes float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// BenchmarkAudit measures runs after a change to every package, with the libraries' builds cached.
func BenchmarkAudit(b *testing.B) {
	for _, packages := range []int{10, 100} {
		// The edits start from the clock, so that go vet finds none of an earlier run's in its cache.
		user, edits := newModule(b), time.Now().UnixNano()
		edit := func() {
			edits++
			for p := range packages {
				source := fmt.Sprintf("package p%d\n\nimport (\n\"context\"\n\"database/sql\"\n)\n\nconst Edit = %d\n\ntype Store struct{ DB *sql.DB }\n", p, edits)
				for m := range 50 {
					source += fmt.Sprintf("func (s Store) M%d(ctx context.Context) error { _, err := s.DB.ExecContext(ctx, \"q\"); return err }\n", m)
				}
				user.write(fmt.Sprintf("p%d/store.go", p), source)
			}
		}
		vet := func() { user.run("go", "vet", "./...") }
		audit := func() {
			if _, _, err := generator.Audit(b.Context(), generator.Config{Dir: user.dir, Patterns: []string{"./..."}, Env: user.env}, generator.AuditOptions{}); err != nil {
				b.Fatal(err)
			}
		}
		for i, run := range []func(){vet, audit} {
			edit()
			run()
			b.Run(fmt.Sprintf("packages=%d/tool=%s", packages, []string{"go-vet", "resilgen"}[i]), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					edit()
					b.StartTimer()
					run()
				}
			})
		}
	}
}
