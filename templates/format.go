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
// differs from source only in the spaces between tokens.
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

// sameTokens reports whether previous is source's tokens, on the same lines.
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
		text, isWord := strings.TrimRight(cmp.Or(literal, tok.String()), " "), tok.IsKeyword() || tok.IsLiteral()
		rest := bytes.TrimLeft(previous, " \t\n")
		gap := previous[:len(previous)-len(rest)]
		if !bytes.HasPrefix(rest, []byte(text)) || breaks(gap) != breaks(source[end:file.Offset(pos)]) || len(gap) == 0 && afterWord && isWord {
			return false
		}
		previous, end, afterWord = rest[len(text):], file.Offset(pos)+len(text), isWord
	}
}

// breaks counts the line breaks between two tokens. More than a blank line are as one.
func breaks(gap []byte) int { return min(2, bytes.Count(gap, []byte("\n"))) }
