package keeps_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/keeps"
)

const prelude = `package p

import ("context"; "os/exec"; "sync"; "time"; "example.com/m/worker"; "example.com/absent/rpc")

var global context.Context

type job struct{ ctx context.Context }

func newJob(ctx context.Context) *job { return &job{ctx} }
func (j *job) use(ctx context.Context) { j.ctx = ctx }
func (j *job) start() { go work(j.ctx) }
func work(context.Context) error { return nil }
func loop(ctx context.Context) { for ctx.Err() == nil {} }
func async(ctx context.Context) chan error { c := make(chan error, 1); go func() { c <- work(ctx) }(); return c }
func again(ctx context.Context) { again(ctx) }

type T struct { ctx context.Context; job job; jobs []*job; queue chan job; wg sync.WaitGroup; pool worker.Pool; conn *rpc.Conn; cancel func() }
`

var cases = map[string]bool{
	"go loop(ctx)":              true,
	"go func() { work(ctx) }()": true,
	"inner, cancel := context.WithCancel(ctx); t.cancel = cancel; go loop(inner)": true,
	"ready := make(chan bool); go func() { close(ready); loop(ctx) }(); <-ready":  true,
	"c := make(chan bool); go func() { c <- true; <-ctx.Done() }(); <-c":          true,
	"<-async(context.TODO()); go work(ctx)":                                       true,
	"done := ctx.Done(); go func() { <-done }()":                                  true,
	"run := func() { loop(ctx) }; go run()":                                       true,
	"t.wg.Go(func() { loop(ctx) })":                                               true,
	"time.AfterFunc(1, func() { work(ctx) })":                                     true,
	"context.AfterFunc(ctx, t.cancel)":                                            true,
	"t.ctx = ctx":                                                                 true,
	"t.ctx, t.cancel = context.WithCancel(ctx)":                                   true,
	"global = ctx":                         true,
	"t.jobs = append(t.jobs, newJob(ctx))": true,
	"t.job.use(ctx)":                       true,
	"t.queue <- job{ctx}":                  true,
	"newJob(ctx).start()":                  true,
	"select { case t.queue <- job{ctx}: case <-ctx.Done(): }": true,
	"async(ctx)":           true,
	"t.pool.Start(ctx)":    true,
	"go t.conn.Serve(ctx)": true,
	"cmd := exec.CommandContext(ctx, `x`); cmd.Start()":                                                 true,
	"ctx, cancel := context.WithCancel(ctx); defer func() { if t == nil { cancel() } }(); go loop(ctx)": true,

	"work(ctx); loop(ctx); again(ctx); t.conn.Call(ctx)": false,
	"<-async(ctx)":                                                         false,
	"go loop(context.WithoutCancel(ctx))":                                  false,
	"ctx = context.WithoutCancel(ctx); go loop(ctx)":                       false,
	"go println(ctx.Value(1))":                                             false,
	"t.wg.Go(func() { loop(ctx) }); t.wg.Wait()":                           false,
	"ctx, cancel := context.WithCancel(ctx); defer cancel(); go loop(ctx)": false,
	"stop := context.AfterFunc(ctx, t.cancel); defer stop()":               false,
	"defer context.AfterFunc(ctx, t.cancel)()":                             false,
	"var j job; j.use(ctx)":                                                false,
	"t.queue <- job{ctx}; <-t.queue":                                       false,
	"cmd := exec.CommandContext(ctx, `x`); cmd.Start(); cmd.Wait()":        false,
	"c := make(chan bool); defer close(c); go func() { select { case <-ctx.Done(): case <-c: } }()": false,
}

func TestFind(t *testing.T) {
	dir, source, bodies := t.TempDir(), prelude, slices.Collect(maps.Keys(cases))
	for i, body := range bodies {
		source += fmt.Sprintf("func (t *T) M%d(ctx context.Context) { %s }\n", i, body)
	}
	const worker = "package worker\nimport \"context\"\ntype Pool struct{}\nfunc (Pool) Start(ctx context.Context) { go func() { <-ctx.Done() }() }\n"
	for name, text := range map[string]string{"p.go": source, "worker/worker.go": worker} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	standard := importer.Default()
	sources := keeps.NewSources(token.NewFileSet(), "example.com/m", dir, func(path string) *types.Package {
		if path != "context" {
			return nil
		}
		pkg, err := standard.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	})
	finder := keeps.NewFinder(sources.Body)
	for i, body := range bodies {
		if escape := finder.Find(sources.Method("example.com/m", "T", fmt.Sprint("M", i)), 0); escape != nil != cases[body] {
			t.Errorf("%s: got %+v, want an escape: %v", body, escape, cases[body])
		}
	}
}
