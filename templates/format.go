package templates

import (
	"bytes"
	"cmp"
	"go/format"
	"go/scanner"
	"go/token"
	"regexp"
	"strings"
)

// formatted returns source as gofmt writes it. Formatting takes longer than all
// else in a run, and most runs change few files, so previous stands if it
// differs from source only in how wide the gaps between tokens are.
func formatted(source, previous []byte) ([]byte, error) {
	if sameTokens(source, previous) {
		return previous, nil
	}
	out, err := format.Source(source)
	if err == nil && foldedBody.Match(out) {
		return format.Source(out)
	}
	return out, err
}

// foldedBody finds a function whose body gofmt has put on the last line of a
// signature that it has itself broken up. Only a second pass unfolds that.
var foldedBody = regexp.MustCompile(`\n\t*}[^\n]*\) { `)

// sameTokens reports whether previous is source's tokens on the same lines, with
// tabs before them and spaces between them.
func sameTokens(source, previous []byte) bool {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, source, nil, scanner.ScanComments)
	end, afterWord := 0, false // of the latest token
	for {
		pos, tok, literal := s.Scan()
		if tok == token.EOF {
			return string(previous) == "\n"
		} else if tok == token.SEMICOLON && literal == "\n" {
			continue
		}
		start, text, isWord := file.Offset(pos), strings.TrimRight(cmp.Or(literal, tok.String()), " "), tok.IsKeyword() || tok.IsLiteral()
		rest, ok := cutGap(previous, source[end:start])
		if !ok || !bytes.HasPrefix(rest, []byte(text)) || afterWord && isWord && len(rest) == len(previous) {
			return false
		}
		previous, end, afterWord = rest[len(text):], start+len(text), isWord
	}
}

// cutGap cuts from text what gofmt may have made of a gap between two tokens.
func cutGap(text, gap []byte) (rest []byte, ok bool) {
	breaks := min(2, bytes.Count(gap, []byte("\n")))
	if breaks == 0 {
		return bytes.TrimLeft(text, " "), true
	}
	rest, ok = bytes.CutPrefix(text, []byte("\n\n")[:breaks])
	return bytes.TrimLeft(rest, "\t"), ok
}
