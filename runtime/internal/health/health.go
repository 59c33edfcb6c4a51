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

	// Abandoned marks a [Neutral] attempt whose caller left first.
	Abandoned bool
	// HungUp marks an attempt that was given up at a time that it had not shown: its caller
	// cancelled it, or a context that the wrapper cannot see ran out. Whatever its verdict,
	// it shows only that Took was not enough.
	HungUp bool

	// Passing marks an [Unwell] attempt whose error is of the kind that a restart brings.
	Passing bool
	// Throttled marks an attempt that was answered with "too many", and RetryAfter is the pause that this asked for, if any.
	Throttled  bool
	RetryAfter time.Duration
}

// A Ticket is a pool's slot or a limit's token.
type Ticket interface {
	// Release gives a slot back when its attempt ends, or a token whose attempt was never sent.
	// An adaptive limit's token hears of its attempt's end too. It is called once.
	Release(Report)
}

// Usage is the state of a pool or a limit, which package resil explains.
type Usage struct {
	Limit, InFlight, PeakInFlight, Queued, Keys int
	KeyOverflows                                uint64
	Quota                                       float64 // the lowest rate that an adaptive limit keeps to; zero if it limits nothing
	Shared, Degraded                            bool
}
