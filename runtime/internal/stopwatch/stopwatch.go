// Package stopwatch tells the dependency's time from the caller's, where they take turns.
package stopwatch

import (
	"sync"
	"time"
)

// Stopwatch adds up the time between Enter and Leave. Overlapping stays count once.
// The zero value is ready, and it is safe for concurrent use.
type Stopwatch struct {
	mu     sync.Mutex
	inside int
	total  time.Duration // less the clock's reading at the start of a stay that goes on
}

// Readings count from here, since [time.Since] reads one clock where [time.Now] reads two.
var epoch = time.Now()

// Enter starts a stay.
func (s *Stopwatch) Enter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inside++
	if s.inside == 1 {
		s.total -= time.Since(epoch)
	}
}

// Leave ends a stay.
func (s *Stopwatch) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inside--
	if s.inside == 0 {
		s.total += time.Since(epoch)
	}
}

// Elapsed returns the time of all stays so far.
func (s *Stopwatch) Elapsed() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inside > 0 {
		return s.total + time.Since(epoch)
	}
	return s.total
}
