package suite

import (
	"fmt"
	"strings"
	"testing"
)

// Log holds what a script has seen.
type Log struct {
	t       *testing.T
	addr    string // differs between the runs
	lines   []string
	answers uint64
}

// Note records values that must be the same in both runs. Pass a pointer to a
// number or string that a call among the arguments fills in.
func (l *Log) Note(what string, values ...any) {
	for i, value := range values {
		switch pointer := value.(type) {
		case *int:
			values[i] = *pointer
		case *string:
			values[i] = *pointer
		}
	}
	line := strings.ReplaceAll(fmt.Sprintln(append([]any{what + ":"}, values...)...), l.addr, "server")
	l.t.Logf("%.200s", line)
	l.lines = append(l.lines, line)
}

// OK is [Log.Note] for a step that must succeed.
func (l *Log) OK(what string, err error, values ...any) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("%s: %v", what, err)
	}
	l.Note(what, values...)
}

// Answer records an error that the step must return, and that the wrapper must count as expected.
func (l *Log) Answer(what string, err error) {
	l.t.Helper()
	l.answers++
	l.Unseen(what, err)
}

// Unseen is [Log.Answer] for an error that shows only after the call, where the wrapper does not count it.
func (l *Log) Unseen(what string, err error) {
	l.t.Helper()
	if err == nil {
		l.t.Fatalf("%s: no error", what)
	}
	l.Note(what, fmt.Sprintf("%T", err), err)
}

// Must returns v, or panics with err.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Check panics with err, if there is one.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Err returns the error of two results.
func Err[T any](_ T, err error) error { return err }
