package shape

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// meaning is what a method's name suggests, where its signature agrees.
type meaning uint16

const (
	// undoes marks a method that takes back a result which nobody gets.
	undoes meaning = 1 << iota
	// remote marks one that, given a context, stops the job that the value stands for. That is no undoing.
	remote
	// cleansUp marks a method that must never be refused.
	cleansUp
	// holdsOn says that a value with this method holds something until it is called.
	holdsOn
	// works marks, also as the first word of a name, the methods of what is still at work, and of some plain data.
	works

	// A value is ended for good by the first of these three that it has: a connection outlives its Commit.
	closes
	commits
	stops

	advancing     // it fetches the next part
	receiving     // its first error, or the lack of one, is a stream's outcome
	finishing     // it ends a stream of requests with their one response
	repositioning // it makes a Next of false something other than the end
	sending       // it makes a call of its own, as a connection's methods do
	tellsOutcome  // it is Err under another name
	checksHealth  // it is there to tell whether the dependency is up
)

// roles is the one table of what names mean. The runtime is told, and guesses
// nothing. Of the methods that undo, a value's first in this order is used.
var roles = []struct {
	name string
	meaning
}{
	{"Rollback", undoes | cleansUp | holdsOn | works | commits},
	{"Release", undoes | cleansUp | holdsOn | works | closes},
	{"Close", undoes | cleansUp | holdsOn | works | closes},
	{"Stop", undoes | remote | cleansUp | holdsOn | works | stops},
	{"Unlock", undoes | cleansUp | works},
	{"Unsubscribe", undoes | remote | cleansUp | holdsOn | works | stops},
	{"Cancel", undoes | remote | cleansUp | works | stops},
	{"Commit", holdsOn | works | commits},

	{"Abort", cleansUp | works},
	{"Disconnect", cleansUp | works},
	{"Drain", cleansUp | works},
	{"Shutdown", cleansUp | works},
	{"Cleanup", cleansUp},
	{"CleanUp", cleansUp},
	{"Discard", cleansUp},
	{"Dispose", cleansUp},
	{"EndSession", cleansUp},
	{"Free", cleansUp},
	{"Quit", cleansUp},
	{"PUnsubscribe", cleansUp},
	{"SUnsubscribe", cleansUp},
	{"RUnlock", cleansUp},

	{"Next", advancing | works},
	{"NextPage", advancing | repositioning},
	{"GetNextPage", advancing},
	{"FetchNextPage", advancing},
	{"Recv", advancing | receiving | works},
	{"Receive", advancing | receiving | works},
	{"CloseAndRecv", advancing | receiving | finishing},
	{"CloseAndReceive", advancing | receiving | finishing},

	{"TryNext", repositioning | works},
	{"First", repositioning},
	{"Last", repositioning},
	{"NextResultSet", repositioning},
	{"Prev", repositioning},
	{"Reset", repositioning},
	{"Rewind", repositioning},
	{"Seek", repositioning},
	{"SeekGE", repositioning},

	{"Send", sending | works},
	{"Do", sending},
	{"Write", sending},

	{"Error", tellsOutcome},
	{"FirstErr", tellsOutcome},

	{"Ping", checksHealth},
	{"PingContext", checksHealth},

	{"Await", works},
	{"Decode", works},
	{"Flush", works},
	{"Read", works},
	{"Scan", works},
	{"Wait", works},
}

// named returns the names that have one of the meanings, in the table's order.
func named(meanings meaning) (names []string) {
	for _, role := range roles {
		if role.meaning&meanings != 0 {
			names = append(names, role.name)
		}
	}
	return names
}

func means(name string, meanings meaning) bool {
	for _, role := range roles {
		if role.name == name {
			return role.meaning&meanings != 0
		}
	}
	return false
}

// hasRole reports whether a t has a method with one of the meanings, whatever its signature.
func hasRole(t types.Type, meanings meaning) bool {
	return slices.ContainsFunc(named(meanings), func(name string) bool { return hasMethod(t, name) })
}

// hasEnding is hasRole for methods that take at most a context, and say no more than how it went.
func hasEnding(t types.Type, meanings meaning) bool {
	return slices.ContainsFunc(named(meanings), func(name string) bool { return hasMethod(t, name) && isEnding(method(t, name)) })
}

var (
	working = regexp.MustCompile(`^(` + strings.Join(named(works), "|") + `)([A-Z]|$)`)
	cleanUp = regexp.MustCompile(`^(Graceful|Force)?(` + strings.Join(named(cleansUp), "|") + `)` +
		`(All|AndWait|Conn|Connections?|Context|Gracefully|IdleConnections|Now|Read|Send|Session|Transaction|Tx|WithContext|Write)?$`)
)

// isCleanUp reports whether a method of this name gives something back.
func isCleanUp(name string) bool { return cleanUp.MatchString(name) }

// undoOf returns the method that takes a t back, or nil.
func undoOf(t types.Type) *types.Func {
	methods := exportedMethods(t)
	for _, name := range named(undoes) {
		i := slices.IndexFunc(methods, func(m *types.Func) bool { return m.Name() == name && isEnding(m.Signature()) })
		if i >= 0 && (!means(name, remote) || methods[i].Signature().Params().Len() == 0) {
			return methods[i]
		}
	}
	return nil
}

// ChecksHealth reports whether a method of this name is there to tell whether the dependency is up.
func ChecksHealth(name string) bool { return means(name, checksHealth) }

// IsCommit reports whether a method ends a transaction and keeps its writes.
func IsCommit(name string) bool { return means(name, commits) && !means(name, undoes) }

// CommitOf returns the name of the method that commits a t, or "".
func CommitOf(t types.Type) string {
	for _, name := range named(commits) {
		if IsCommit(name) && hasMethod(t, name) && isEnding(method(t, name)) {
			return name
		}
	}
	return ""
}

// ChangesNothing reports whether a method that is not declared readonly is
// plainly no write all the same: it only tells something, or closes the client.
func (s *Shape) ChangesNothing(name string) bool {
	tells := s.Params().Len() == 0 && s.Error == NoError && s.Values != nil && !slices.ContainsFunc(s.Values, makesCalls)
	return tells || means(name, closes|stops) && takesOnlyContext(s.Signature)
}
