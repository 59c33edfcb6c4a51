package directive

import "github.com/resilgen/resilgen/runtime/resilimpl"

// Check reports values of one directive that are in range alone, and wrong together.
func Check(p *resilimpl.Policy, name Name) *Problem {
	span := FormatDuration
	switch t := p.Timeout; {
	case name == Timeout && t.Total > 0 && t.Total < t.Attempt:
		return Problemf("raise total, which limits all attempts together",
			"total=%s is below the timeout of one attempt, %s", span(t.Total), span(t.Attempt))
	case name == Timeout && t.Mode == resilimpl.TimeoutObserve && t.Covers == resilimpl.CoversAll:
		return Problemf("use covers=open, or mode=enforce", "mode=observe cannot see how long a result is in use, which covers=all limits")
	case name == Retry && p.Retry != nil && p.Retry.MaxPause() < p.Retry.Backoff:
		return Problemf("raise max or lower backoff", "max=%s is below backoff=%s", span(p.Retry.Max), span(p.Retry.Backoff))
	case name == Breaker && p.Breaker != nil && p.Breaker.Wait > 0 && !p.Breaker.Automatic():
		return Problemf("remove wait=, or the keys from failures to slowrate", "wait= needs the automatic breaker, and this one is fixed")
	case name == Limit && p.Limit != nil && p.Limit.Adaptive && p.Limit.Rate > 0:
		return Problemf("give a rate or say adaptive", "an adaptive limit finds its own rate")
	case name == Pool && p.Pool != nil && p.Pool.Each > p.Pool.Size+p.Pool.Queue:
		return Problemf("lower each, or one key can take the whole pool",
			"each=%d is more than the pool holds, %d", p.Pool.Each, p.Pool.Size+p.Pool.Queue)
	}
	return nil
}

// CheckTiming reports a retry or hedge that the timeout would never let start.
func CheckTiming(p *resilimpl.Policy) *Problem {
	span := FormatDuration
	switch t := p.Timeout; {
	case p.Retry != nil && t.Total > 0 && p.Retry.Backoff >= t.Total:
		return Problemf("lower backoff or raise total", "backoff=%s leaves no time for a retry within total=%s", span(p.Retry.Backoff), span(t.Total))
	case p.Hedge != nil && t.Attempt > 0 && p.Hedge.Delay >= t.Attempt:
		return Problemf("hedge earlier, at about the P95 latency", "hedge %s would never start: the attempt's timeout is %s", span(p.Hedge.Delay), span(t.Attempt))
	}
	return nil
}
