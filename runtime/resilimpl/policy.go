package resilimpl

import "github.com/resilgen/resilgen/runtime/internal/policy"

// The parts of a declaration, which package policy explains.
type (
	// Policy is all that the annotations say about one method.
	Policy = policy.Policy
	// Timeout is the timeout directive.
	Timeout = policy.Timeout
	// Retry is the retry directive.
	Retry = policy.Retry
	// Hedge is the hedge directive.
	Hedge = policy.Hedge
	// Breaker is the breaker directive.
	Breaker = policy.Breaker
	// Limit is the limit directive.
	Limit = policy.Limit
	// Pool is the pool directive.
	Pool = policy.Pool
	// Stale is the stale directive.
	Stale = policy.Stale
	// Coalesce is the coalesce directive.
	Coalesce = policy.Coalesce
	// Fallback is the fallback directive.
	Fallback = policy.Fallback
	// Errors is what is known of a method's errors.
	Errors = policy.Errors
	// Adapter reads and makes one library's errors.
	Adapter = policy.Adapter
	// Matcher is one entry of an error list.
	Matcher = policy.Matcher
	// Covers is the value of covers=.
	Covers = policy.Covers
	// TimeoutMode is the value of a timeout's mode=.
	TimeoutMode = policy.TimeoutMode
	// Percent is a share from 0 to 100.
	Percent = policy.Percent
	// Bytes is an amount of memory.
	Bytes = policy.Bytes
)

// The values of covers=, mode= and budget= that have names.
const (
	CoversCall     = policy.CoversCall
	CoversOpen     = policy.CoversOpen
	CoversAll      = policy.CoversAll
	TimeoutEnforce = policy.TimeoutEnforce
	TimeoutObserve = policy.TimeoutObserve
	DefaultBudget  = policy.DefaultBudget
	NoBudget       = policy.NoBudget
)
