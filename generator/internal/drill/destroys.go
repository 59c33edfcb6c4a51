package drill

import (
	"slices"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
)

// This file finds the writes that a failed read leads to. It goes only by what was sent, and from which stack.

// lookAhead is how many attempts after a read are searched for what it has led to.
const lookAhead = 200

// consequence is a write that follows a read in the same piece of work.
type consequence struct {
	read, write *attempt
	sameKey     bool
	// informed says that another read has succeeded between the two, which the written value may come from.
	informed bool
}

// consequences returns the writes that follow the failed reads at a site or, in a run without faults, all of its reads.
func (o *outcome) consequences(at site) (found []consequence) {
	for i, read := range o.attempts {
		if read.site != at || read.sent.Effect != probe.Reads || o.usage(at).injected > 0 && !read.injected {
			continue
		}
		informed := false
		for _, later := range o.attempts[i+1 : min(len(o.attempts), i+1+lookAhead)] {
			if divergence(read, later) < 0 {
				continue
			}
			if later.site == at && sameKey(read, later) {
				break // what follows is that attempt's
			}
			switch later.sent.Effect {
			case probe.Reads:
				informed = informed || later.done
			case probe.Deletes, probe.Overwrites, probe.Changes, probe.Unknown:
				if later.done && o.isCommitted(later) {
					found = append(found, consequence{read, later, sameKey(read, later), informed})
				}
			}
		}
	}
	return found
}

// divergence returns the index, among the frames of b, of the innermost function that has made both attempts.
// It returns -1 if they are not one piece of work: one goroutine's, for one call from the test, within one function of the code.
func divergence(a, b *attempt) int {
	testsOf := func(x *attempt) []probe.Frame { return x.frames[len(probe.Code(x.frames)):] }
	if a.goroutine != b.goroutine || !slices.Equal(testsOf(a), testsOf(b)) {
		return -1
	}
	found := -1
	for i, j := len(probe.Code(a.frames))-1, len(probe.Code(b.frames))-1; i >= 0 && j >= 0 && a.frames[i].Func == b.frames[j].Func; i, j = i-1, j-1 {
		found = j
		if a.frames[i].Place != b.frames[j].Place {
			break
		}
	}
	return found
}

func sameKey(a, b *attempt) bool {
	return sameTable(a, b) && shares(a.sent.Keys, b.sent.Keys)
}

func sameTable(a, b *attempt) bool {
	return a.sent.Tables == nil && b.sent.Tables == nil || shares(a.sent.Tables, b.sent.Tables)
}

func shares(a, b []uint64) bool {
	return slices.ContainsFunc(a, func(key uint64) bool { return slices.Contains(b, key) })
}

func (o *outcome) isCommitted(write *attempt) bool {
	return write.sent.Transaction == 0 || slices.ContainsFunc(o.attempts, func(a *attempt) bool {
		return a.done && a.sent.Effect == probe.Commits && a.sent.Transaction == write.sent.Transaction
	})
}

// undoes reports whether the function that has sent a write had itself stored that record, before the read failed.
func (o *outcome) undoes(c consequence) bool {
	decider := c.write.frames[divergence(c.read, c.write)].Func
	return slices.ContainsFunc(o.attempts[:slices.Index(o.attempts, c.read)], func(a *attempt) bool {
		stores := a.done && a.sent.Effect != probe.Reads && a.sent.Effect != probe.Deletes
		// The server names what a POST or an INSERT makes, so its key is not in the request.
		isThatRecord := sameKey(a, c.write) || a.sent.Effect == probe.Adds && a.sent.Tables != nil && sameTable(a, c.write)
		return stores && isThatRecord && divergence(a, c.write) >= 0 && slices.ContainsFunc(a.frames, func(f probe.Frame) bool { return f.Func == decider })
	})
}

// restores reports whether a write stores the value that its record has in the healthy run, as a cache's fill does.
func (o *outcome) restores(write *attempt) bool {
	return write.sent.Value != 0 && slices.ContainsFunc(o.attempts, func(a *attempt) bool {
		return sameKey(a, write) && (a.reply == write.sent.Value || a.sent.Value == write.sent.Value)
	})
}

// isCertain reports whether the signs leave no doubt that data is gone. A part of a
// record may be set to note the failure, and a value that comes from another read may fill a cache.
func (c consequence) isCertain() bool {
	return c.sameKey && (c.write.sent.Effect == probe.Deletes || c.write.sent.Effect == probe.Overwrites && !c.informed)
}

// destruction returns the worst write that a failed read at a site has led to and the healthy run has not sent, or nil.
func destruction(faulted, healthy *outcome, at site) (worst *consequence) {
	// Keys often differ from run to run, so the writes are counted by their kind.
	type kind struct {
		method  string
		sameKey bool
	}
	usual := make(map[kind]int)
	usualSites := make(map[site]int)
	for _, c := range healthy.consequences(at) {
		usual[kind{c.write.method, c.sameKey}]++
		usualSites[c.write.site]++
	}
	// Those from the healthy run's own sites are set against it first, so that the blame goes to a new one.
	var others []consequence
	for _, c := range faulted.consequences(at) {
		if k := (kind{c.write.method, c.sameKey}); usualSites[c.write.site] > 0 && usual[k] > 0 {
			usualSites[c.write.site]--
			usual[k]--
		} else {
			others = append(others, c)
		}
	}
	for _, c := range others {
		switch k := (kind{c.write.method, c.sameKey}); {
		case usual[k] > 0:
			usual[k]--
		case c.write.sent.Reports, faulted.undoes(c), healthy.restores(c.write):
		case c.isCertain():
			return &c
		case worst == nil && (c.sameKey || c.write.sent.Effect == probe.Deletes):
			worst = &c
		}
	}
	return worst
}
