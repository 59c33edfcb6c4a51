package policy

import "time"

// A Matcher is one entry of an error list. It is never given a nil error.
type Matcher = func(error) bool

// Errors is what a method's libraries, profiles and annotations say of its errors.
type Errors struct {
	// Answers are a library's or a profile's, such as "not found". Unlike
	// [Policy.Expect], they give way to the other lists, and to an on= list.
	Answers []Matcher
	// Transient adds to resil.Transient.
	Transient []Matcher
	// Failures say that the dependency is unwell, but are not worth a retry.
	Failures []Matcher
	Adapters []*Adapter
}

// An Adapter reads and makes one library's errors. Any field may be nil.
type Adapter struct {
	// RetryAfter returns the pause that the server asked for, or zero.
	RetryAfter func(error) time.Duration
	// Coded returns the library's form of one of package resil's sentinels or of a context's
	// error, whose number in gRPC and connect is code. The wrapper's own errors wrap it.
	Coded func(kind error, code uint32) error
}
