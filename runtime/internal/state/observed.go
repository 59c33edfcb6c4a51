package state

import (
	"sync/atomic"
	"time"
)

// loggedCuts is how many of a method's attempts are logged for outlasting an observed timeout.
const loggedCuts = 5

// Observed is what a method has seen while its timeout was only observed.
type Observed struct {
	Attempts atomic.Uint64 // that it would have applied to
	WouldCut atomic.Uint64 // attempts that took longer than the timeout
	longest  atomic.Int64
}

// Longest returns the time of the slowest attempt that was answered.
func (o *Observed) Longest() time.Duration { return time.Duration(o.longest.Load()) }

// ObserveTimeout takes in an attempt that has ended under a timeout that is not enforced.
func (m *Method) ObserveTimeout(timeout, took time.Duration, answered bool) {
	m.Stats.Observed.Attempts.Add(1)
	m.ObserveLonger(timeout, 0, took, answered)
}

// ObserveLonger takes in a wait of an attempt that is counted already, and whose longest had been before.
func (m *Method) ObserveLonger(timeout, before, took time.Duration, answered bool) {
	o := &m.Stats.Observed
	for answered {
		longest := o.longest.Load()
		if int64(took) <= longest || o.longest.CompareAndSwap(longest, int64(took)) {
			break
		}
	}
	if took <= timeout || before > timeout {
		return
	}
	count := o.WouldCut.Add(1)
	if count <= loggedCuts {
		m.Registry.Logger().Warn("resil: an observed timeout would have cut a call",
			"client", m.Client.Name, "method", m.Name, "timeout", timeout, "took", took, "answered", answered)
	}
}
