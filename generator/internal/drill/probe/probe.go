// Package probe is the part of a drill that runs inside the user's tests. Its
// source is laid over their module, so it may import only the standard library
// and resil, and must build with the runtime's Go.
//
// It reports each attempt on standard output, and fails those that the environment names.
package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/resilgen/resilgen/runtime/resil"
)

const (
	// Variable is the environment variable that holds a [Plan] as JSON.
	Variable = "RESILGEN_DRILL"
	// Prefix comes before each [Event] in the output.
	Prefix = "\x1eresilgen-drill "
	// Mark is in the text of every injected error.
	Mark = "injected by resilgen drill"
	// Suffix is in the names of the files that hold the layers.
	Suffix = "_resildrill"
)

// Fault is a way for a dependency to fail.
type Fault string

// The faults.
const (
	Refused Fault = "refused" // every call is turned away, as by an open breaker
	Down    Fault = "down"    // every attempt fails
	Blip    Fault = "blip"    // one attempt fails
	Lost    Fault = "lost"    // one attempt is done, and its reply is lost
)

// Plan says which attempts of one run get which fault.
type Plan struct {
	Fault        Fault
	Method, Site string
	// Number picks the attempt for Blip, from 1, among those from the site. Lost takes the first that succeeds.
	Number int
}

// Event is the start of an attempt, or its success.
type Event struct {
	Method string
	// Site is the "file:line" of the call, after that of a decorator and a tab if there is one. It is empty for a call by a test itself.
	Site      string
	Number    int
	Done      bool   // the implementation has succeeded
	Injected  bool   // the attempt fails with a fault
	Args      uint64 // a digest of a write's arguments
	Goroutine string // of a write
	Type      string // of the implementation, as import/path.Name
}

var (
	// Examples and some tests replace os.Stdout.
	out  = os.Stdout
	plan = func() (p Plan) {
		_ = json.Unmarshal([]byte(os.Getenv(Variable)), &p) // a healthy run has none
		return p
	}()

	mu       sync.Mutex
	attempts = make(map[[2]string]int)
	hasLost  atomic.Bool
)

// Attempt is one call of an implementation.
type Attempt struct {
	// Err, unless it is nil, is what the attempt fails with before the implementation runs.
	Err error

	event   Event
	args    []any
	mayLose bool
}

// Begin starts an attempt of client.method on next. Args is nil unless the method is a write.
func Begin(client, method string, next any, args []any) Attempt {
	a := Attempt{event: Event{Method: client + "." + method, Site: site(method), Args: digest(args), Type: typeName(reflect.TypeOf(next))}, args: args}
	if args != nil {
		a.event.Goroutine = goroutine()
	}
	mu.Lock()
	key := [2]string{a.event.Method, a.event.Site}
	attempts[key]++
	a.event.Number = attempts[key]
	mu.Unlock()

	if plan.Method == a.event.Method && plan.Site == a.event.Site {
		switch {
		case plan.Fault == Refused:
			a.Err = &resil.Error{Client: client, Method: method, Err: fmt.Errorf("%w (%s)", resil.ErrOpen, Mark)}
		case plan.Fault == Down, plan.Fault == Blip && plan.Number == a.event.Number:
			a.Err = broken("dial", syscall.ECONNREFUSED)
		case plan.Fault == Lost:
			a.mayLose = true
		}
	}
	a.event.Injected = a.Err != nil
	a.event.emit()
	return a
}

// End takes what the implementation has returned. If the reply is to be lost, it returns the error that stands for it.
func (a Attempt) End(err error, results ...any) error {
	if err != nil {
		return nil
	}
	// The implementation may have filled in an argument, such as an ID, which a repeat would then have too.
	a.event.Done, a.event.Injected, a.event.Args = true, a.mayLose && !hasLost.Swap(true), digest(a.args)
	a.event.emit()
	if !a.event.Injected {
		return nil
	}
	for _, result := range results {
		discard(result)
	}
	return broken("read", syscall.ECONNRESET)
}

func broken(operation string, cause error) error {
	return &net.OpError{Op: operation, Net: "tcp", Err: fmt.Errorf("%w (%s)", cause, Mark)}
}

// discard ends a result as a broken connection would, so that what it holds does not look like a hang.
func discard(result any) {
	if isNil(result) {
		return
	}
	switch result := result.(type) {
	case *http.Response:
		discard(result.Body)
	case interface{ Rollback() error }:
		_ = result.Rollback()
	case interface{ Rollback(context.Context) error }:
		_ = result.Rollback(context.Background())
	case io.Closer:
		_ = result.Close()
	case interface{ Close() }:
		result.Close()
	}
}

func (e Event) emit() {
	line, _ := json.Marshal(e) // it has only strings and numbers
	fmt.Fprintf(out, "%s%s\n", Prefix, line)
}

// site returns the line that called the wrapper. A decorator's method of the same name only passes the call on.
func site(method string) string {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	passedOn := ""
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		place := fmt.Sprintf("%s:%d", frame.File, frame.Line)
		switch {
		case strings.Contains(frame.File, Suffix), strings.HasSuffix(frame.File, "_resil.go"), strings.HasSuffix(frame.File, "_resil_test.go"),
			strings.HasPrefix(frame.Function, "github.com/resilgen/resilgen/runtime/"), frame.File == "<autogenerated>":
		case strings.HasSuffix(frame.File, "_test.go"), strings.HasPrefix(frame.Function, "runtime."):
			return passedOn
		case passedOn == "" && strings.HasSuffix(frame.Function, "."+method):
			passedOn = place
		default:
			return strings.TrimPrefix(passedOn+"\t"+place, "\t")
		}
	}
	return passedOn
}

// goroutine returns the number in the first line of a stack trace.
func goroutine() string {
	var trace [32]byte
	return strings.Fields(string(trace[:runtime.Stack(trace[:], false)]))[1]
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() + "." + name
}

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Map, reflect.Func}, v.Kind()) && v.IsNil()
}

// Covered reports whether value needs no layer: it is nil, has one of the types of wrappers, or is a decorator that holds one.
func Covered(value any, wrappers ...any) bool {
	isWrapper := func(v reflect.Value) bool {
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		return v.IsValid() && slices.ContainsFunc(wrappers, func(w any) bool { return reflect.TypeOf(w) == v.Type() })
	}
	v := reflect.ValueOf(value)
	if isNil(value) || isWrapper(v) {
		return true
	}
	if v = reflect.Indirect(v); v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			if isWrapper(v.Field(i)) {
				return true
			}
		}
	}
	return false
}

type originalKey struct{}

// Remember and [Original] carry a context round a wrapper that the test does not know
// of, since its mock may expect the very context that the code was given.
func Remember(ctx context.Context) context.Context {
	if ctx == nil {
		return nil
	}
	return context.WithValue(ctx, originalKey{}, ctx)
}

// Original undoes [Remember].
func Original(ctx context.Context) context.Context {
	if ctx != nil {
		if original, ok := ctx.Value(originalKey{}).(context.Context); ok {
			return original
		}
	}
	return ctx
}

// maxDepth keeps a digest to a request's own data, and out of cycles.
const maxDepth = 6

func digest(args []any) uint64 {
	if args == nil {
		return 0
	}
	return digestOf(reflect.ValueOf(args), -2) // the list and its interfaces are not levels of the data
}

func digestOf(v reflect.Value, depth int) uint64 {
	hash := fnv.New64a()
	switch kind := v.Kind(); {
	case !v.IsValid() || depth > maxDepth:
	case kind == reflect.Pointer || kind == reflect.Interface:
		return digestOf(v.Elem(), depth+1)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			// What an unexported field points at is a cache or a connection, which other goroutines may be changing.
			if field := v.Field(i); v.Type().Field(i).IsExported() || field.Kind() != reflect.Pointer && field.Kind() != reflect.Interface && field.Kind() != reflect.Map {
				fmt.Fprintln(hash, digestOf(field, depth+1))
			}
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		hash.Write(v.Bytes())
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			fmt.Fprintln(hash, digestOf(v.Index(i), depth+1))
		}
	case kind == reflect.Map:
		var sum uint64 // whatever their order
		for entry := v.MapRange(); entry.Next(); {
			sum += digestOf(entry.Key(), depth+1) * (digestOf(entry.Value(), depth+1) | 1)
		}
		return sum
	default:
		fmt.Fprint(hash, v)
	}
	return hash.Sum64()
}

// NewRegistry returns the registry of one bare value's wrapper, so that no test feels another's breaker.
func NewRegistry() *resil.Registry {
	return resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
}
