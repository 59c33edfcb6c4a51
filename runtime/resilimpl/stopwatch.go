package resilimpl

import (
	"sync"
	"time"
)

// stopwatch adds up the time between Enter and Leave. Overlapping stays count once.
type stopwatch struct {
	mu      sync.Mutex
	inside  int
	entered time.Time
	total   time.Duration
}

// Enter starts a stay.
func (s *stopwatch) Enter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inside++; s.inside == 1 {
		s.entered = time.Now()
	}
}

// Leave ends a stay.
func (s *stopwatch) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inside--; s.inside == 0 {
		s.total += time.Since(s.entered)
	}
}

func (s *stopwatch) elapsed() (total time.Duration, used bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inside > 0 {
		return s.total + time.Since(s.entered), true
	}
	return s.total, !s.entered.IsZero()
}
