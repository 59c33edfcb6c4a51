package lease

import (
	"hash/maphash"
	"sync"
)

// Most callers' contexts are those of requests, which make a few calls and end.
// Standard contexts are cheaper for them than a [family], and so few cannot pile up.
const standardQuota = 16

// quotas has a place for each of some callers, who keep it until their context ends.
// So none gets its quota twice. One whose place is taken goes without.
var quotas [1024]struct {
	sync.Mutex
	callerDone <-chan struct{}
	used       int
}

var quotaSeed = maphash.MakeSeed()

// withinQuota reports whether the caller with this Done channel may hold one more standard context.
func withinQuota(callerDone <-chan struct{}) bool {
	q := &quotas[maphash.Comparable(quotaSeed, callerDone)%uint64(len(quotas))]
	q.Lock()
	defer q.Unlock()
	if q.callerDone == nil || isClosed(q.callerDone) {
		q.callerDone, q.used = callerDone, 0
	}
	if q.callerDone != callerDone || q.used == standardQuota {
		return false
	}
	q.used++
	return true
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
