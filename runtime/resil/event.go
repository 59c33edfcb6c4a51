package resil

import (
	"context"
	"time"
)

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event, with the fields that each sets. The first seven also set Client and Method.
const (
	CallEnded       EventKind = iota // Outcome, Err, Duration; Attempt is the number made
	AttemptEnded                     // Outcome, Err, Duration, Attempt
	FallbackEnded                    // Outcome, Err, Duration
	Refused                          // Outcome, Err; Attempt is the one that was turned away
	Retrying                         // Outcome and Err of the failure; Duration is the pause before Attempt
	Hedging                          // Attempt
	BudgetExhausted                  // Attempt is the retry or hedge that was not made
	BreakerChanged                   // Name; From and To are [BreakerState] values
	LimitChanged                     // Name; From and To are "shared" and "local"
	SettingsChanged                  // Name is an [Override.Target]; From and To are its values
)

// String returns the kind in snake case.
func (k EventKind) String() string {
	return [...]string{
		"call_ended", "attempt_ended", "fallback_ended", "refused", "retrying", "hedging",
		"budget_exhausted", "breaker_changed", "limit_changed", "settings_changed",
	}[k]
}

// Event is something that happened in a registry.
type Event struct {
	Kind           EventKind
	Client, Method string
	Outcome        Outcome
	Err            error
	Attempt        int // counted from 1
	Duration       time.Duration
	Name, From, To string
}

// An Observer hears of events. Those of a call come on the caller's goroutine,
// with the caller's context. Changes come one at a time, in order, with a
// background context. No lock is held, so an observer may use the registry. It
// must be quick and safe for concurrent use. Its panic is recovered and logged.
type Observer func(context.Context, Event)
