package latency

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

const ms = time.Millisecond

// feed gives u answers at a steady rate for a while, and returns the time after.
func feed(u *Usual, now time.Time, perSecond int, length, median time.Duration, spread float64) time.Time {
	random := rand.New(rand.NewPCG(1, 2))
	for end := now.Add(length); now.Before(end); now = now.Add(time.Second / time.Duration(perSecond)) {
		u.Learn(time.Duration(float64(median)*math.Exp(spread*random.NormFloat64())), now)
	}
	return now
}

func between(t *testing.T, what string, got, low, high time.Duration) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s = %v, want %v to %v", what, got, low, high)
	}
}

func TestSlowDependsOnTheSpread(t *testing.T) {
	var steady, noisy Usual
	between(t, "slow, before any answer", steady.Slow(), 0, 0)
	feed(&steady, time.Now(), 100, time.Minute, 20*ms, 0.05)
	feed(&noisy, time.Now(), 100, time.Minute, 20*ms, 1)
	between(t, "typical", noisy.Typical(), 18*ms, 22*ms)
	between(t, "slow, when steady", steady.Slow(), 39*ms, 41*ms)
	between(t, "slow, when noisy", noisy.Slow(), 300*ms, 500*ms)
}

func TestASlowdownTakesMinutesToBecomeUsual(t *testing.T) {
	for _, perSecond := range []int{2, 1000} {
		var u Usual
		now := feed(&u, time.Now(), perSecond, 30*time.Second, 20*ms, 0.2)
		now = feed(&u, now, perSecond, time.Minute, time.Second, 0.2)
		between(t, "typical after a minute", u.Typical(), 18*ms, 30*ms)
		feed(&u, now, perSecond, 20*time.Minute, time.Second, 0.2)
		between(t, "typical after twenty", u.Typical(), 800*ms, 1100*ms)
	}
}
