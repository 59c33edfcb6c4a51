//go:build go1.26

package breaker

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"
)

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// These pin what the circuit assumes of failsafe-go.
func TestFailsafe(t *testing.T) {
	bubble(t, "rounds the failure rate, so it cannot be left to open the circuit", func(t *testing.T) {
		b := circuitbreaker.NewBuilder[any]().WithFailureRateThreshold(0.5, 200, time.Minute).Build()
		for range 101 {
			b.RecordSuccess()
		}
		for range 99 {
			b.RecordFailure()
		}
		equal(t, "open at 49.5%", b.IsOpen(), true)
	})
	bubble(t, "moves its window only when something is recorded", func(t *testing.T) {
		b := circuitbreaker.NewBuilder[any]().WithFailureRateThreshold(1, math.MaxUint, time.Second).Build()
		b.RecordFailure()
		time.Sleep(time.Minute)
		equal(t, "failures while idle", b.Metrics().Failures(), 1)
		b.RecordSuccess()
		equal(t, "failures", b.Metrics().Failures(), 0)
	})
}
