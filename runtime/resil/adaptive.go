package resil

import "github.com/failsafe-go/failsafe-go/adaptivelimiter"

// adaptiveLimit moves a pool's limit by observed latency. The pool does the
// admitting and queueing, and holds its lock around every call to this type.
type adaptiveLimit struct {
	limiter adaptivelimiter.AdaptiveLimiter[none]
}

// newAdaptiveLimit starts from the pool's present limit, if it has one.
func newAdaptiveLimit(size, present int) *adaptiveLimit {
	initial := size
	if present > 0 {
		initial = min(size, present)
	}
	return &adaptiveLimit{adaptivelimiter.NewBuilder[none]().WithLimits(1, uint(size), uint(initial)).Build()}
}

func (a *adaptiveLimit) limit() int { return a.limiter.Limit() }

// adaptiveSample times one attempt.
type adaptiveSample struct{ permit adaptivelimiter.Permit }

func (a *adaptiveLimit) begin() adaptiveSample {
	permit, _ := a.limiter.TryAcquirePermit()
	return adaptiveSample{permit}
}

func (s adaptiveSample) end(health verdict) {
	switch {
	case s.permit == nil:
	case health == neutral:
		s.permit.Drop()
	default:
		s.permit.Record()
	}
}
