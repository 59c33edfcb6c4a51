// Package event is what a registry tells its observers, and the way that it tells them.
package event

import "time"

// Kind says what an [Event] reports.
type Kind uint8

// The kinds, which package resil explains.
const (
	CallEnded Kind = iota
	AttemptEnded
	FallbackEnded
	Refused
	Retrying
	Hedging
	BudgetExhausted
	BreakerChanged
	LimitChanged
	SettingsChanged
)

// String returns the kind in snake case.
func (k Kind) String() string {
	return [...]string{
		"call_ended", "attempt_ended", "fallback_ended", "refused", "retrying", "hedging",
		"budget_exhausted", "breaker_changed", "limit_changed", "settings_changed",
	}[k]
}

// Event is something that happened in a registry.
type Event struct {
	Kind           Kind
	Client, Method string
	Outcome        Outcome
	Err            error
	Attempt        int // counted from 1
	Duration       time.Duration
	Name, From, To string
	Reason         string // why a breaker or a shared limit has changed for the worse
}
