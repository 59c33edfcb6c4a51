package resil

import (
	"context"

	"github.com/resilgen/resilgen/runtime/internal/event"
)

// Event is something that happened in a registry. It has these fields:
//
//	Kind           EventKind
//	Client, Method string
//	Outcome        Outcome
//	Err            error
//	Attempt        int // counted from 1
//	Duration       time.Duration
//	Name, From, To string
//	Reason         string // why a breaker or a shared limit has changed for the worse
type Event = event.Event

// EventKind says what an [Event] reports. Its String method returns the kind in snake case.
type EventKind = event.Kind

// The kinds of event, with the fields that each sets. The first seven also set Client and Method.
const (
	CallEnded       = event.CallEnded       // Outcome, Err, Duration; Attempt is the number made
	AttemptEnded    = event.AttemptEnded    // Outcome, Err, Duration, Attempt
	FallbackEnded   = event.FallbackEnded   // Outcome, Err, Duration
	Refused         = event.Refused         // Outcome, Err; Attempt is the one that was turned away
	Retrying        = event.Retrying        // Outcome and Err of the failure; Duration is the pause before Attempt
	Hedging         = event.Hedging         // Attempt
	BudgetExhausted = event.BudgetExhausted // Attempt is the retry or hedge that was not made
	BreakerChanged  = event.BreakerChanged  // Name; From and To are [BreakerState] values
	LimitChanged    = event.LimitChanged    // Name; From and To are "shared" and "local"
	SettingsChanged = event.SettingsChanged // Name is an [Override.Target]; From and To are its values
)

// An Observer hears of events. Those of a call come on the caller's goroutine,
// with the caller's context. Changes come one at a time, in order, with a
// background context. No lock is held, so an observer may use the registry. It
// must be quick and safe for concurrent use. Its panic is recovered and logged.
type Observer func(context.Context, Event)
