// Package health is the vocabulary in which a call tells each mechanism what
// one attempt showed of the dependency.
package health

import "time"

// Verdict is what an attempt says about the dependency's health.
type Verdict uint8

// The verdicts.
const (
	Neutral  Verdict = iota // it says nothing: it was never sent, or was cut short through no fault of the dependency
	Healthy                 // a success or an expected error, in time
	Failed                  // an error that is no sign of illness
	Unwell                  // an error that is a sign of illness
	TimedOut                // a timeout or an overrun
)

// Report describes one attempt that has ended. The zero value stands for one that was never sent.
type Report struct {
	Verdict Verdict

	// Took is how long the dependency needed. With [Neutral] and [TimedOut] it
	// would have needed at least that long.
	Took time.Duration

	// Abandoned marks a [Neutral] attempt whose caller left first. Whether that was
	// a timeout depends on the usual latency, which only its reader knows.
	Abandoned bool
}

// A Ticket is a pool's slot or a limit's token.
type Ticket interface {
	// Release gives a slot back when its attempt ends, or a token whose attempt was never sent. It is called once.
	Release(Report)
}

// Usage is the state of a pool or a limit, which package resil explains.
type Usage struct {
	Limit, InFlight, PeakInFlight, Queued, Keys int
	KeyOverflows                                uint64
	Shared, Degraded                            bool
}
