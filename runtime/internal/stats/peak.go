package stats

import (
	"sync"
	"sync/atomic"
	"time"
)

// PeakRate finds the most events in one second.
type PeakRate struct {
	second  atomic.Int64
	current atomic.Uint64

	mu            sync.Mutex
	best, earlier uint64 // of the seconds that have ended
}

// Count counts an event, and reports whether it is the first of a new second.
// Its time is a duration since one fixed moment.
func (p *PeakRate) Count(now time.Duration) (first bool) {
	if second := int64(now / time.Second); second > p.second.Load() {
		p.mu.Lock()
		if first = second > p.second.Load(); first {
			ended := p.current.Swap(0)
			p.best, p.earlier = max(p.best, ended), p.earlier+ended
			p.second.Store(second)
		}
		p.mu.Unlock()
	}
	p.current.Add(1)
	return first
}

// Peak returns the count of the busiest second.
func (p *PeakRate) Peak() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.best, p.current.Load())
}

// Total returns the count of all events.
func (p *PeakRate) Total() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.earlier + p.current.Load()
}
