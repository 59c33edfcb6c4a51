// Package probe is the part of a drill that runs inside the user's tests. It reports
// each attempt on standard output, and fails those that the environment names.
//
// Its source is laid over the user's module, whose requirements must stay as they are. So it imports only
// the standard library, and builds with Go 1.24. The exception is wrapper.go, which is laid
// only where there are wrappers. A program that never calls [Start] is not affected by it.
package probe

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
)

const (
	// Variable is the environment variable that holds a [Plan] as JSON.
	Variable = "RESILGEN_DRILL"
	// Prefix comes before each [Event] in the output.
	Prefix = "\x1eresilgen-drill "
	// Mark is in the text of every injected error.
	Mark = "injected by resilgen drill"
	// Suffix is in the names of the files that a drill adds.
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

// Event is the start of an attempt, or its success. It holds digests, and none of the user's data but an ID.
type Event struct {
	// Method is import/path.Interface.Method, or at a connection the protocol and its verb, as in "SQL SELECT".
	Method string
	// Site has the "file:line" of the call and of some of its callers, between tabs. It is empty for a call by a test itself.
	Site     string
	Number   int    // among the attempts from the site
	Done     bool   `json:",omitempty"` // the dependency has succeeded
	Injected bool   `json:",omitempty"` // the attempt fails with a fault
	Ignored  bool   `json:",omitempty"` // the implementation has not built the failed result that it was asked for
	Args     uint64 `json:",omitempty"` // a digest of a write's arguments

	// These are set at the start.

	Goroutine string `json:",omitempty"`
	// Way numbers the stack. Its Frames are given the first time.
	Way    int     `json:",omitempty"`
	Frames []Frame `json:",omitempty"`
	Sent   Request `json:",omitzero"`
	// Type is that of a method's implementation, as import/path.Name.
	Type string `json:",omitempty"`
	Mock bool   `json:",omitempty"`

	// These are set with Done.

	// Reply is a digest of the value that a read has got, if the protocol has one.
	Reply uint64 `json:",omitempty"`
	// IDs are those in a lost reply and in the reply to its repeat, if they differ.
	IDs []string `json:",omitempty"`
}

var (
	// These are set by Start, and then only read.
	out  *os.File // examples and some tests replace os.Stdout
	plan Plan
	own  map[string]bool

	mu       sync.Mutex
	attempts = make(map[[2]string]int)
	ways     = make(map[string]int)
	inOutage bool
	hasLost  bool
	// unrepeated is the lost reply, until its goroutine gets another.
	unrepeated *reply
)

// Start reads the plan. Files are the user's, by the names that stacks give them, each with whether it is a test's.
func Start(files map[string]bool) {
	// A test may run its own binary again, and read what that prints.
	if json.Unmarshal([]byte(os.Getenv(Variable)), &plan) == nil {
		out, own = os.Stdout, files
		_ = os.Unsetenv(Variable) // it does not fail for a valid name
	}
}

// reply is what tells a repeated attempt from another, and the ID that it was given.
type reply struct {
	goroutine, id string
	args          uint64
}

// Attempt is one call of a dependency.
type Attempt struct {
	// Err, unless it is nil, is what the attempt fails with before anything is sent.
	Err error

	event   Event
	args    []any
	mayLose bool
}

// Send starts an attempt at a connection. Args are what tells one write from another.
func Send(request Request, args ...any) Attempt {
	frames, wrapped := callers()
	request.Wrapped = wrapped
	event := Event{Method: request.Protocol + " " + request.Verb, Site: connectionSite(frames), Sent: request}
	if request.Effect == Reads {
		args = nil
	}
	return begin(event, frames, args, nil)
}

// begin numbers an attempt, and gives it the plan's fault. Refusal is nil where no breaker could refuse it.
func begin(event Event, frames []Frame, args []any, refusal func() error) Attempt {
	event.Args, event.Goroutine = digest(args), goroutine()
	a, way := Attempt{args: args}, fmt.Sprint(frames)
	// The lock is held while the event is printed, so that a way's frames come before its other uses.
	mu.Lock()
	defer mu.Unlock()
	// An outage of a method meets the code's other calls of it too, such as a retry on another line.
	if inOutage && plan.Method == event.Method && event.Site != "" {
		event.Site = plan.Site
	}
	key := [2]string{event.Method, event.Site}
	attempts[key]++
	event.Number = attempts[key]
	if ways[way] == 0 {
		ways[way], event.Frames = len(ways)+1, frames
	}
	event.Way = ways[way]
	if plan.Method == event.Method && plan.Site == event.Site {
		inOutage = refusal != nil && plan.Site != "" && (plan.Fault == Refused || plan.Fault == Down)
		switch {
		case plan.Fault == Refused && refusal != nil:
			a.Err = refusal()
		case plan.Fault == Down, plan.Fault == Blip && plan.Number == event.Number:
			a.Err = broken("dial", syscall.ECONNREFUSED)
		case plan.Fault == Lost:
			a.mayLose = true
		}
	}
	event.Injected = a.Err != nil
	event.emit()
	a.event = event
	return a
}

// End takes what the dependency has returned. If the reply is to be lost, it
// ends the results, and returns the error that stands for it.
func (a Attempt) End(err error, results ...any) error {
	if err != nil {
		return nil
	}
	got := reply{goroutine: a.event.Goroutine, args: a.event.Args}
	// The implementation may have filled in an argument, such as an ID, which a repeat would then have too.
	done := Event{Method: a.event.Method, Site: a.event.Site, Number: a.event.Number, Done: true, Args: digest(a.args), Reply: a.event.Reply}
	if a.mayLose && a.args != nil {
		got.id = identity(results)
	}
	mu.Lock()
	done.Injected = a.mayLose && !hasLost
	if lost := unrepeated; done.Injected {
		hasLost, unrepeated = true, &got
	} else if lost != nil && lost.goroutine == got.goroutine {
		unrepeated = nil
		if got.id != "" && lost.id != "" && got.id != lost.id && got.args == lost.args {
			done.IDs = []string{lost.id, got.id}
		}
	}
	mu.Unlock()
	done.emit()
	if !done.Injected {
		return nil
	}
	for _, result := range results {
		discard(result)
	}
	return broken("read", syscall.ECONNRESET)
}

// Pass ends an attempt whose result cannot be seen, and so cannot be lost either.
func (a Attempt) Pass() {
	a.mayLose = false
	_ = a.End(nil) // it has an error only for a lost reply
}

// WillBeLost reports whether [Attempt.End] is going to lose a success.
func (a Attempt) WillBeLost() bool {
	mu.Lock()
	defer mu.Unlock()
	return a.mayLose && !hasLost
}

// Got returns the attempt with the value that it has read, for [Attempt.End] to report.
func (a Attempt) Got(value any) Attempt {
	a.event.Reply = keyOf(value)
	return a
}

func broken(operation string, cause error) error {
	return &net.OpError{Op: operation, Net: "tcp", Err: fmt.Errorf("%w (%s)", cause, Mark)}
}

func (e Event) emit() {
	if out != nil {
		line, _ := json.Marshal(e) // it has only strings and numbers
		fmt.Fprintf(out, "%s%s\n", Prefix, line)
	}
}
