package probe

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Frame is a call in one of the user's hand-written files.
type Frame struct {
	Func  string
	Place string // "file:line"
	Test  bool   `json:",omitempty"` // the file has tests, or helpers of theirs
}

// Layer is in the names of the functions that put faults beneath a wrapper.
const Layer = ".resilgenLayer_"

// Library is the site of a call that a library makes on a goroutine of its own.
const Library = "library"

// siteDepth is how many frames tell the sites of a connection apart. Most programs
// send through a helper or two, and it is their callers that handle the error.
const siteDepth = 3

// callers returns the user's part of the stack, from the innermost frame, and whether a method's layer is on it.
func callers() (found []Frame, wrapped bool) {
	var counters [192]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		wrapped = wrapped || strings.Contains(frame.Function, Layer)
		if isTest, isOwn := own[frame.File]; isOwn {
			found = append(found, Frame{frame.Function, fmt.Sprintf("%s:%d", frame.File, frame.Line), isTest})
		}
	}
	return found, wrapped
}

// Code returns the places of the frames that come before the first of a test.
func Code(frames []Frame) (places []string) {
	for _, frame := range frames {
		if frame.Test {
			break
		}
		places = append(places, frame.Place)
	}
	return places
}

func connectionSite(frames []Frame) string {
	if frames == nil {
		return Library
	}
	code := Code(frames)
	return strings.Join(code[:min(len(code), siteDepth)], "\t")
}

// methodSite returns the line that called the wrapper. A decorator's method
// of the same name only passes the call on, so its caller's line follows.
func methodSite(method string, frames []Frame) string {
	code, depth := Code(frames), 1
	if code != nil && strings.HasSuffix(frames[0].Func, "."+method) {
		depth++
	}
	return strings.Join(code[:min(len(code), depth)], "\t")
}

// goroutine returns the number in the first line of a stack trace.
func goroutine() string {
	var trace [32]byte
	return strings.Fields(string(trace[:runtime.Stack(trace[:], false)]))[1]
}

// Recovered takes what the user's code has got from recover, and returns it. It prints a
// runtime error as the runtime would have, since the code may keep quiet about it.
func Recovered(value any) any {
	if failure, ok := value.(runtime.Error); ok && out != nil {
		fmt.Fprintf(out, "\npanic: %v\n\n%s\n", failure, debug.Stack())
	}
	return value
}
