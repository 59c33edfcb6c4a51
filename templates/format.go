package templates

import (
	"bytes"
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
	if bytes.HasSuffix(previous, []byte("}\n")) && sameTokens(source, previous) {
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

func sameTokens(a, b []byte) bool {
	nextOfA, nextOfB := lexemes(a), lexemes(b)
	for {
		if next := nextOfA(); next != nextOfB() {
			return false
		} else if next.token == token.EOF {
			return true
		}
	}
}

type lexeme struct {
	token  token.Token
	text   string
	breaks int // line breaks before it; more than a blank line are as one
}

func lexemes(source []byte) (next func() lexeme) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, source, nil, scanner.ScanComments)
	last := 0
	return func() lexeme {
		pos, tok, text := s.Scan()
		if tok == token.EOF || tok == token.SEMICOLON && text == "\n" {
			return lexeme{token: tok}
		}
		from := last
		last = file.Offset(pos)
		return lexeme{tok, strings.TrimRight(text, " "), min(2, bytes.Count(source[from:last], []byte("\n")))}
	}
}
