package shape

import (
	"regexp"
	"slices"
	"strings"
)

// This file has what the words in a method's name suggest. A whole name with a fixed meaning is a row in roles.go.

var (
	readingStart = regexp.MustCompile(`^(Batch|[A-Z])?(Check|Count|Describe|Exists|Fetch|Find|Get|Has|Head|Is|List|Load|Lookup|Ping|Search|Stat)([A-Z0-9]|$)`)
	writingWord  = regexp.MustCompile(`(Add|And|Create|Del|Delete|EX|Ex|In|Incr|Lock|Message|Next|Or|Out|Pop|Put|Remove|Set|Store|Update)([A-Z0-9]|$)`)
)

// LooksLikeRead reports whether a method's name suggests that it changes nothing.
// That is never a reason to repeat a call: only a person can know.
func LooksLikeRead(name string) bool {
	return readingStart.MatchString(name) && !writingWord.MatchString(name)
}

var removal = regexp.MustCompile(`^(Del|Delete|Remove|Drop|Evict|Revoke)([A-Z]|$)`)

// LooksLikeRemoval reports whether a write's name suggests that it takes a record away, and so is given no new value.
func LooksLikeRemoval(name string) bool { return removal.MatchString(name) }

var waits = regexp.MustCompile(`^(R?Lock(Context)?|Campaign|Dequeue|(Fetch|Read|Receive|Next)(Message|Msg)s?(With)?(Context|Ctx)?|XRead.*|` +
	`(Watch|Wait|Await|Poll|LongPoll|Blocking)([A-Z].*)?)$`)

// LooksLikeWaiting reports whether a method's name suggests that it waits for something to happen, whatever its signature.
func LooksLikeWaiting(name string) bool { return waits.MatchString(name) }

var takesNext = regexp.MustCompile(`^(Accept|Consume|Next|Read|Reader|Receive|Recv)(With)?(Context|Ctx)?$`)

// LooksLikeTakingNext reports whether a method's name suggests that it waits for the next item.
// That holds only if it takes just a context and returns the item: with a key, Read is an ordinary call.
func LooksLikeTakingNext(name string) bool { return takesNext.MatchString(name) }

var serves = regexp.MustCompile(`^(Consume|Listen|Receive|Run|Serve|Subscribe|Tail)([A-Z]|$)`)

// LooksLikeServing reports whether a method's name suggests that it feeds its callback or channel until it is stopped.
func LooksLikeServing(name string) bool { return serves.MatchString(name) }

var starts = regexp.MustCompile(`^(Listen|Run|Serve|Start)`)

// LooksLikeStarting reports whether a method's name suggests that it starts a server or a worker, and so is no request.
func LooksLikeStarting(name string) bool { return starts.MatchString(name) }

var movesMuch = regexp.MustCompile(`(^|[a-z])(Backup|Batch|Bulk|Download|Dump|Export|Import|Ingest|Migrate|Rebuild|Reindex|Restore|Sync|Transcode|Upload|Vacuum)([A-Z]|$)`)

// LooksLikeBulkWork reports whether a method's name suggests that it takes as long as its data needs.
// A read, such as GetExport, only asks about such work.
func LooksLikeBulkWork(name string) bool { return movesMuch.MatchString(name) && !LooksLikeRead(name) }

var readsToTheEnd = regexp.MustCompile(`^(Read|Reader|ReadAt|Recv|Receive|Next)(Context|Msg|Message)?$`)

// LooksLikeReadingToEOF reports whether a method's name suggests that io.EOF is the end of its data, and no lost connection.
func LooksLikeReadingToEOF(name string) bool { return readsToTheEnd.MatchString(name) }

var pureStarts = []string{"Apply", "Contains", "DeepCopy", "Encode", "Equal", "Has", "Is", "Less", "Marshal", "Match", "Valid"}

// looksPure recognises those methods of a concrete type that look like a visitor's, and only answer, encode or configure.
func looksPure(name string) bool {
	return slices.ContainsFunc(pureStarts, func(start string) bool { return strings.HasPrefix(name, start) })
}
