// Package probe is the part of a drill that runs inside the user's tests. Its
// source is laid over their module, so it may import only the standard library
// and what every wrapper imports, and must build with the runtime's Go.
//
// It reports each attempt on standard output, and fails those that the environment names.
package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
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
	Ignored   bool   `json:",omitempty"` // the implementation has not built the failed result that it was asked for

	// The rest is set only at the site of the plan.

	// Callers are the "file:line" of each frame above the wrapper. They are given once for each way to the site.
	Callers []string `json:",omitempty"`
	// Again says that the same value of the implementation has had an attempt from here before.
	Again bool `json:",omitempty"`
	// IDs are those in a lost reply and in the reply to its repeat, if they differ.
	IDs []string `json:",omitempty"`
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
	ways     = make(map[string]bool)
	tried    = make(map[any]bool) // implementations
	inOutage bool
	hasLost  bool
	// unrepeated is the lost reply, until its goroutine gets another.
	unrepeated *reply
)

// reply is what tells a repeated attempt from another, and the ID that it was given.
type reply struct {
	goroutine, id string
	args          uint64
}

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
	frames := callers()
	a := Attempt{event: Event{Method: client + "." + method, Site: site(method, frames), Args: digest(args), Type: typeName(reflect.TypeOf(next))}, args: args}
	if args != nil {
		a.event.Goroutine = goroutine()
	}
	mu.Lock()
	// An outage that has begun meets the code's other calls too, such as a retry on another line.
	if inOutage && plan.Method == a.event.Method && a.event.Site != "" {
		a.event.Site = plan.Site
	}
	key := [2]string{a.event.Method, a.event.Site}
	attempts[key]++
	a.event.Number = attempts[key]
	if plan.Method == a.event.Method && plan.Site == a.event.Site {
		a.event.describe(next, frames)
		inOutage = plan.Site != "" && (plan.Fault == Refused || plan.Fault == Down)
		switch {
		case plan.Fault == Refused:
			a.Err = &resil.Error{Client: client, Method: method, Err: fmt.Errorf("%w (%s)", resil.ErrOpen, Mark)}
		case plan.Fault == Down, plan.Fault == Blip && plan.Number == a.event.Number:
			a.Err = broken("dial", syscall.ECONNREFUSED)
		case plan.Fault == Lost:
			a.mayLose = true
		}
	}
	mu.Unlock()
	a.event.Injected = a.Err != nil
	a.event.emit()
	return a
}

// describe sets Callers and Again. The caller holds mu.
func (e *Event) describe(next any, frames []runtime.Frame) {
	var places []string
	for _, frame := range frames {
		places = append(places, place(frame))
	}
	if way := strings.Join(places, "\n"); !ways[way] {
		ways[way], e.Callers = true, places
	}
	if reflect.TypeOf(next).Kind() != reflect.Pointer {
		next = nil // its copies cannot be told apart
	}
	e.Again, tried[next] = tried[next], true
}

// End takes what the implementation has returned. If the reply is to be lost, it returns the error that stands for it.
func (a Attempt) End(err error, results ...any) error {
	if err != nil {
		return nil
	}
	got := reply{goroutine: a.event.Goroutine, args: a.event.Args}
	// The implementation may have filled in an argument, such as an ID, which a repeat would then have too.
	a.event.Done, a.event.Args, a.event.Callers = true, digest(a.args), nil
	if a.mayLose && a.args != nil {
		got.id = identity(results)
	}
	mu.Lock()
	if a.event.Injected = a.mayLose && !hasLost; a.event.Injected {
		hasLost, unrepeated = true, &got
	} else if lost := unrepeated; lost != nil && lost.goroutine == got.goroutine {
		if unrepeated = nil; got.id != "" && lost.id != "" && got.id != lost.id && got.args == lost.args {
			a.event.IDs = []string{lost.id, got.id}
		}
	}
	mu.Unlock()
	a.event.emit()
	if !a.event.Injected {
		return nil
	}
	for _, result := range results {
		discard(result)
	}
	return broken("read", syscall.ECONNRESET)
}

// Hurry takes the pauses out of the retries of the method that meets a fault. They would show nothing.
func Hurry(method string, policy resilimpl.Policy) resilimpl.Policy {
	if method == plan.Method && policy.Retry != nil {
		retry := *policy.Retry // other methods share it
		retry.Max, retry.Backoff = retry.MaxPause(), min(retry.Backoff, time.Microsecond)
		policy.Retry = &retry
	}
	return policy
}

func broken(operation string, cause error) error {
	return &net.OpError{Op: operation, Net: "tcp", Err: fmt.Errorf("%w (%s)", cause, Mark)}
}

func (e Event) emit() {
	line, _ := json.Marshal(e) // it has only strings and numbers
	fmt.Fprintf(out, "%s%s\n", Prefix, line)
}

// callers returns the stack above the wrapper.
func callers() (above []runtime.Frame) {
	var counters [64]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(3, counters[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); above != nil || !isWrapping(frame) {
			above = append(above, frame)
		}
	}
	return above
}

func isWrapping(frame runtime.Frame) bool {
	return strings.Contains(frame.File, Suffix) || strings.HasSuffix(frame.File, "_resil.go") || strings.HasSuffix(frame.File, "_resil_test.go") ||
		strings.HasPrefix(frame.Function, "github.com/resilgen/resilgen/runtime/") || frame.File == "<autogenerated>"
}

func place(frame runtime.Frame) string { return fmt.Sprintf("%s:%d", frame.File, frame.Line) }

// site returns the line that called the wrapper. A decorator's method of the same name only passes the call on.
func site(method string, frames []runtime.Frame) string {
	passedOn := ""
	for _, frame := range frames {
		switch {
		case isWrapping(frame):
		case strings.HasSuffix(frame.File, "_test.go"), strings.HasPrefix(frame.Function, "runtime."):
			return passedOn
		case passedOn == "" && strings.HasSuffix(frame.Function, "."+method):
			passedOn = place(frame)
		default:
			return strings.TrimPrefix(passedOn+"\t"+place(frame), "\t")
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

// Plain takes off the wrappers that a drill has added to value.
func Plain[T any](value T) T {
	if bare, ok := any(value).(interface{ ResilgenPlain() any }); ok {
		if plain, ok := bare.ResilgenPlain().(T); ok {
			return Plain(plain)
		}
	}
	return value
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

// Original undoes [Remember], unless the wrapper has ended ctx so that nothing is sent.
func Original(ctx context.Context) context.Context {
	if ctx != nil && ctx.Err() == nil {
		if original, ok := ctx.Value(originalKey{}).(context.Context); ok {
			return original
		}
	}
	return ctx
}

// NewRegistry returns the registry of one bare value's wrapper, so that no test feels another's breaker.
func NewRegistry() *resil.Registry {
	return resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)))
}
