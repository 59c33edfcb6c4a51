package drill

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/output"
)

// frame is a line of a stack trace.
type frame struct {
	path string
	line int
}

var (
	// This reads the runtime's traces, and those that the recovery middleware of web frameworks prints.
	framePlace = regexp.MustCompile(`(?m)^\s*(\S[^\n]*\.go):(\d+)(?: \+0x| \(0x|\r?$)`)
	panicStart = regexp.MustCompile(`(?m)(?:^panic: |panic serving \S+ |panic recovered:)\s*(.*)`)
	goroutine  = regexp.MustCompile(`(?m)^goroutine \d+[^\[\n]*\[([^\],]*)`)
)

// framesOf returns the first stack in text, from the innermost frame, without the one that started the goroutine.
func framesOf(text string) (frames []frame) {
	first := framePlace.FindStringIndex(text)
	if first == nil {
		return nil
	}
	stack := strings.TrimLeft(text[first[0]:], "\r\n")
	stack, _, _ = strings.Cut(stack, "\n\n")
	stack, _, _ = strings.Cut(stack, "\ncreated by ")
	for _, found := range framePlace.FindAllStringSubmatch(stack, -1) {
		line, _ := strconv.Atoi(found[2]) // the pattern admits only digits
		frames = append(frames, frame{found[1], line})
	}
	return frames
}

// inCodeUnderTest returns the innermost of the user's frames, if that is neither a test's nor a stand-in's for a dependency.
func (s *source) inCodeUnderTest(frames []frame) (token.Position, bool) {
	for _, f := range frames {
		file := s.files[f.path]
		_, isWrapper := output.SourceOf(f.path)
		switch {
		case strings.Contains(f.path, probe.Suffix), file != nil && file.isTest(), isMock.MatchString(f.path):
			return token.Position{}, false
		case file != nil && !isWrapper && !ast.IsGenerated(file.syntax):
			return token.Position{Filename: file.path, Line: f.line}, true
		}
	}
	return token.Position{}, false
}

var isMock = regexp.MustCompile(`(?i)(^|/)(go)?mocks?(@[^/]*)?/[^/]*$|mock[^/]*\.go$`)

// crash is a panic of the code under test.
type crash struct {
	pos   token.Position
	value string
	stack []frame
}

// panicIn returns the first crash in text, whether or not something recovered it, or nil.
func (s *source) panicIn(text string) *crash {
	for _, at := range panicStart.FindAllStringSubmatchIndex(text, -1) {
		rest := text[at[0]:]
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
		if pos, ok := s.inCodeUnderTest(frames); ok && !strings.Contains(message, probe.Mark) {
			value, _, _ := strings.Cut(text[at[2]:at[3]], " [recovered")
			if failure := runtimeError.FindString(message); failure != "" {
				value = failure
			}
			return &crash{pos, strings.TrimSpace(value), frames}
		}
	}
	return nil
}

var runtimeError = regexp.MustCompile(`runtime error: [^\n\[]*(\[[-\d:]+\][^\n\[]*)?`)

// waitsInAttempt reports whether a run that did not end has a goroutine in the implementation of m, such as a fake with nothing more to give.
func (s *source) waitsInAttempt(text string, m *model.Method) bool {
	layer := regexp.MustCompile(`\.resilgenLayer_` + m.Client.Interface.Name() + `(\[\.\.\.\])?\.` + m.Name + `\(`)
	for stack := range strings.SplitSeq(text[stuck.FindStringIndex(text)[0]:], "\n\n") {
		if _, isOwn := s.inCodeUnderTest(framesOf(stack)); !isOwn && layer.MatchString(stack) {
			return true
		}
	}
	return false
}

// blockedIn reads the goroutines of a run that did not end. It returns where the code under test
// keeps a test waiting, or waits for a lock, and the runtime's words for that wait.
func (s *source) blockedIn(text string) (pos token.Position, state string, found bool) {
	dump := text[stuck.FindStringIndex(text)[0]:]
	for _, at := range goroutine.FindAllStringSubmatchIndex(dump, -1) {
		frames, state := framesOf(dump[at[0]:]), dump[at[2]:at[3]]
		isTest := slices.ContainsFunc(frames, func(f frame) bool { return strings.HasSuffix(f.path, "testing/testing.go") })
		if pos, ok := s.inCodeUnderTest(frames); ok && (isTest || strings.Contains(state, "Mutex")) {
			return pos, state, true
		}
	}
	return token.Position{}, "", false
}
