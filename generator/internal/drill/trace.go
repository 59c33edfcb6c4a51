package drill

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// frame is a line of a stack trace.
type frame struct {
	function, path string
	line           int
}

var (
	// This reads the runtime's traces, and those that the recovery of web and test frameworks prints.
	framePlace = regexp.MustCompile(`(?m)^\s*(\S[^\n]*\.go):(\d+)(?: \+0x| \(0x|\r?$)`)
	panicStart = regexp.MustCompile(`(?m)(?:^panic: |panic serving \S+ |panic recovered:|\[PANICKED\] Test Panicked.*\n.*\n)\s*(.*)`)
	goroutine  = regexp.MustCompile(`(?m)^goroutine \d+[^\[\n]*\[([^\],]*)`)
	colour     = regexp.MustCompile(`\x1b\[[\d;]*m`)
	blankLine  = regexp.MustCompile(`\n\s*\n|\n\s*created by `)
)

// framesOf returns the first stack in text, from the innermost frame, without the one that started the goroutine.
func framesOf(text string) (frames []frame) {
	first := framePlace.FindStringIndex(text)
	if first == nil {
		return nil
	}
	end := len(text)
	if blank := blankLine.FindStringIndex(text[first[1]:]); blank != nil {
		end = first[1] + blank[0]
	}
	for _, at := range framePlace.FindAllStringSubmatchIndex(text[:end], -1) {
		above := strings.TrimSpace(text[:at[0]])
		line, _ := strconv.Atoi(text[at[4]:at[5]]) // the pattern admits only digits
		frames = append(frames, frame{strings.TrimSpace(above[strings.LastIndex(above, "\n")+1:]), text[at[2]:at[3]], line})
	}
	return frames
}

func (f frame) isIn(pkg string) bool { return strings.HasPrefix(f.function, pkg+".") }

// inCodeUnderTest returns the index of the innermost of the user's frames, or -1 if that is a test's, or a stand-in's for a dependency.
func (s *source) inCodeUnderTest(frames []frame) int {
	for i, f := range frames {
		file := s.files[f.path]
		switch {
		case strings.Contains(f.function, probe.Layer), file != nil && file.isTest(), slices.ContainsFunc(probe.MockLibraries, f.isIn):
			return -1
		case file != nil && !file.generated:
			return i
		case file != nil && s.callsPanic(s.positionOf(f)): // a generated mock, over a call that it has no answer to
			return -1
		}
	}
	return -1
}

func (s *source) positionOf(f frame) token.Position {
	return token.Position{Filename: s.files[f.path].path, Line: f.line}
}

// testLine returns the innermost line of a test on a stack, if it has one.
func (s *source) testLine(frames []frame) token.Position {
	for _, f := range frames {
		if file := s.files[f.path]; file != nil && file.isTest() {
			return s.positionOf(f)
		}
	}
	return token.Position{}
}

// crash is a panic of the code under test.
type crash struct {
	pos   token.Position
	value string
	stack []frame
}

// panicIn returns the first crash in text, whether or not something recovered it, or nil.
// To panic with the injected error is to handle it, as a function whose name starts with Must does.
func (s *source) panicIn(text string) *crash {
	text = colour.ReplaceAllString(text, "")
	for _, at := range panicStart.FindAllStringSubmatchIndex(text, -1) {
		rest := text[at[2]:]
		frames := framesOf(rest)
		if frames == nil || stuck.MatchString(text[at[0]:at[1]]) {
			continue
		}
		message := rest[:framePlace.FindStringIndex(rest)[0]]
		// What recovered the panic lies above it.
		for i, f := range slices.Backward(frames) {
			if strings.HasSuffix(f.path, "runtime/panic.go") {
				frames = frames[i+1:]
				break
			}
		}
		if i := s.inCodeUnderTest(frames); i >= 0 && !strings.Contains(message, probe.Mark) {
			value, _, _ := strings.Cut(text[at[2]:at[3]], " [recovered")
			if failure := runtimeError.FindString(message); failure != "" {
				value = failure
			}
			return &crash{s.positionOf(frames[i]), strings.TrimSpace(value), frames}
		}
	}
	return nil
}

var runtimeError = regexp.MustCompile(`runtime error: [^\n\[]*(\[[-\d:]+\][^\n\[]*)?`)

// callsPanic reports whether a line calls the built-in function.
func (s *source) callsPanic(pos token.Position) bool {
	return s.hasAt(pos, func(info *types.Info, n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && typeutil.Callee(info, call) == types.Universe.Lookup("panic")
	})
}

// waitsForTime reports whether a line has a receive, or starts a select statement that has one, from a timer's channel.
func (s *source) waitsForTime(pos token.Position) bool {
	return s.hasAt(pos, func(info *types.Info, n ast.Node) bool {
		switch n.(type) {
		case *ast.SelectStmt, *ast.UnaryExpr, *ast.RangeStmt:
			for inner := range ast.Preorder(n) {
				if e, ok := inner.(ast.Expr); ok && info.TypeOf(e) != nil && info.TypeOf(e).String() == "<-chan time.Time" {
					return true
				}
			}
		}
		return false
	})
}

// waitsInAttempt reports whether a run that did not end has a goroutine in a method's implementation, such as a fake with nothing more to give.
func (s *source) waitsInAttempt(text string) bool {
	for stack := range strings.SplitSeq(text[stuck.FindStringIndex(text)[0]:], "\n\n") {
		if strings.Contains(stack, probe.Layer) && s.inCodeUnderTest(framesOf(stack)) < 0 {
			return true
		}
	}
	return false
}

// waitsForAnother matches the states of a goroutine that only another can end.
var waitsForAnother = regexp.MustCompile(`^(chan |select|sync\.|semacquire)`)

// blockedIn reads the goroutines of a run that did not end. It returns where the code under test
// keeps a test waiting, or waits for a lock, and the runtime's words for that wait.
func (s *source) blockedIn(text string) (pos token.Position, state string, found bool) {
	dump := text[stuck.FindStringIndex(text)[0]:]
	for _, at := range goroutine.FindAllStringSubmatchIndex(dump, -1) {
		frames, state := framesOf(dump[at[0]:]), dump[at[2]:at[3]]
		i := s.inCodeUnderTest(frames)
		if i < 0 || !waitsForAnother.MatchString(state) || s.waitsForTime(s.positionOf(frames[i])) {
			continue
		}
		// A library may be pausing between its own retries. But a pool of database/sql waits only for a connection that is never given back.
		inLibrary := slices.ContainsFunc(frames[:i], func(f frame) bool {
			return !slices.ContainsFunc([]string{"runtime", "sync", "internal/sync", "database/sql"}, f.isIn)
		})
		if strings.Contains(state, "Mutex") || !inLibrary && s.testLine(frames).Line > 0 {
			return s.positionOf(frames[i]), state, true
		}
	}
	return token.Position{}, "", false
}
