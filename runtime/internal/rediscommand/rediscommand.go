// Package rediscommand has what the guards of every Redis client know of the commands themselves.
// It takes a command's words, in any case, and imports no client.
package rediscommand

import (
	"slices"
	"strings"
)

// Blocks reports whether a command waits for as long as its arguments say, and so gets no timeout.
// It asks has, which must ignore case, only about a command that blocks with an option.
func Blocks(name string, has func(word string) bool) bool {
	is := func(known string) bool { return len(known) == len(name) && strings.EqualFold(known, name) }
	return slices.ContainsFunc(blocking, is) || slices.ContainsFunc(streamReads, is) && has("block")
}

var (
	blocking    = []string{"blmove", "blmpop", "blpop", "brpop", "brpoplpush", "bzmpop", "bzpopmax", "bzpopmin", "wait", "waitaof", "monitor", "migrate"}
	streamReads = []string{"xread", "xreadgroup"}
)
