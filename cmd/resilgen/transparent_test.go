package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/generator"
)

var (
	transparentSeed  = flag.Uint64("transparent.seed", 1, "the seed of TestWrappedIsAsPlain")
	transparentCount = flag.Int("transparent.count", 90, "the number of interfaces in TestWrappedIsAsPlain")
)

// A valueShape is a variable of testdata/property, and the type that it is about.
type valueShape struct{ name, typ string }

var (
	resultShapes = []valueShape{
		{"number", "int"}, {"record", "*Record"}, {"connection", "net.Conn"}, {"file", "fs.File"}, {"body", "io.ReadCloser"},
		{"object", "*Object"}, {"pooled", "*Pooled"}, {"handles", "[]*Handle"}, {"transaction", "Tx"}, {"rows", "Rows"},
		{"duplex", "Duplex"}, {"unlock", "func()"}, {"delivery", "*Delivery"}, {"feed", "<-chan int"}, {"sequence", "iter.Seq[int]"},
		{"page", "*Page"}, {"response", "*http.Response"},
	}
	argumentShapes = []valueShape{
		{"name", "string"}, {"transfer", "*Transfer"}, {"list", "*[]int"}, {"table", "map[int]bool"}, {"anything", "any"},
		{"reader", "io.Reader"}, {"writer", "io.Writer"}, {"callback", "func(int) error"}, {"sink", "Sink"}, {"sinks", "[]Sink"},
		{"numbers", "[]int"}, {"byValue", "Order"}, {"byName", "*Order"}, {"nested", "*Order"}, {"distant", "*Order"}, {"upload", "*Upload"},
		{"session", "*Session"}, {"checkout", "*Checkout"}, {"tally", "any"},
	}
	transparentPolicies = [][]string{
		{"timeout 1m covers=open"}, {"timeout 1m covers=open", "breaker", "pool"}, {"timeout 1m covers=open", "retry"},
		{"timeout 1m covers=all", "pool"}, {"timeout 1m covers=all", "retry"}, {"timeout off", "retry"}, {"timeout 1m"}, {"timeout 1m", "retry"},
		{"timeout 1m covers=open", "hedge 50s"}, {"timeout 1m covers=open detach", "pool"},
	}
)

// randomShapes returns so many of the shapes.
func randomShapes(random *rand.Rand, shapes []valueShape, n int) (picked []valueShape) {
	for range n {
		picked = append(picked, pick(random, shapes))
	}
	return picked
}

// transparentInterface returns a file with an interface, its implementation, and a script that uses it.
func transparentInterface(name string, takes, gives []valueShape, directives []string) string {
	params, args, results, made, variables := []string{"ctx context.Context"}, []string{"ctx"}, []string{}, []string{}, []string{}
	var touches, prepares, uses string
	for i, s := range takes {
		params, args = append(params, fmt.Sprintf("a%d %s", i, s.typ)), append(args, fmt.Sprint("a", i))
		touches += fmt.Sprintf("%s.touch(w, a%d)\n", s.name, i)
		prepares += fmt.Sprintf("a%d, check%[1]d := %s.make(w)\ndefer check%[1]d()\n", i, s.name)
	}
	for i, s := range gives {
		results, made, variables = append(results, s.typ), append(made, s.name+".made(ctx, w)"), append(variables, fmt.Sprint("r", i))
		uses += fmt.Sprintf("%s.used(w, r%d)\n", s.name, i)
	}
	policy := "//resil:" + strings.Join(directives, "\n//resil:")
	return strings.NewReplacer(
		"NAME", name, "POLICY", policy, "SIGNATURE", fmt.Sprintf("M(%s) (%s, error)", strings.Join(params, ", "), strings.Join(results, ", ")),
		"TOUCHES", touches, "MADE", strings.Join(made, ", "), "ZEROS", "*new("+strings.Join(results, "), *new(")+")",
		"PREPARES", prepares, "VARIABLES", strings.Join(variables, ", "), "ARGS", strings.Join(args, ", "), "USES", uses,
	).Replace(`package app

import ("context"; "io"; "io/fs"; "iter"; "net"; "net/http"; "github.com/resilgen/resilgen/runtime/resil")

var _ func(io.Reader, fs.File, iter.Seq[int], net.Conn, http.Header)

POLICY
type NAME interface {
	//resil:idempotent
	SIGNATURE
}

type implNAME struct{ w *world }

func (i implNAME) SIGNATURE {
	w := i.w
	TOUCHES
	if err := w.work(ctx); err != nil {
		return ZEROS, err
	}
	return MADE, nil
}

func init() {
	subjects = append(subjects, subject{"NAME", ` + "`" + policy + "`" + `, func(w *world, wrapped bool) script {
		var client NAME = implNAME{w}
		if wrapped {
			client, _ = NewResilientNAME(resil.NewRegistry(), client)
		}
		return func(ctx context.Context, between func()) error {
			PREPARES
			VARIABLES, err := client.M(ARGS)
			if between(); err == nil {
				USES
			}
			return err
		}
	}})
}
`)
}

// TestWrappedIsAsPlain generates wrappers for random shapes of results and arguments, and runs
// testdata/property/transparent_test.go.txt, which compares each with its plain implementation.
func TestWrappedIsAsPlain(t *testing.T) {
	user, random := newModule(t), rand.New(rand.NewPCG(*transparentSeed, 0))
	for _, name := range []string{"shapes.go", "arguments.go", "sequences.go", "sequences_test.go", "transparent_test.go"} {
		source, err := os.ReadFile(filepath.Join(checkoutDir(t), "testdata", "property", name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		user.write(name, string(source))
	}
	for i := range *transparentCount {
		takes, gives := randomShapes(random, argumentShapes, random.IntN(3)), randomShapes(random, resultShapes, 1+random.IntN(2))
		user.write(fmt.Sprintf("i%d.go", i), transparentInterface(fmt.Sprint("I", i), takes, gives, pick(random, transparentPolicies)))
	}
	// Each argument is also retried alone, since another beside it may be what prevents the retry.
	for i := range argumentShapes {
		user.write(fmt.Sprintf("a%d.go", i), transparentInterface(fmt.Sprint("A", i), argumentShapes[i:i+1], resultShapes[:1], []string{"timeout 1m", "retry"}))
	}
	// What is refused cannot go wrong.
	if refused, ok := errors.AsType[*generator.SourceError](generator.Generate(t.Context(), generator.Config{Dir: user.dir, Env: user.env})); ok {
		for _, finding := range refused.Findings {
			_ = os.Remove(finding.Pos.Filename) // a file may have several findings
		}
	}
	user.generate()
	if outputs, _ := filepath.Glob(filepath.Join(user.dir, "*_resil.go")); len(outputs) < *transparentCount/3 {
		t.Fatalf("only %d of %d interfaces are accepted", len(outputs), *transparentCount)
	}
	user.run("go", "test", "-race", ".")
}
