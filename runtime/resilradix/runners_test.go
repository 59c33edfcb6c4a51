//go:build go1.26

package resilradix

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble fails the test if a goroutine is left.
func TestRunnersWaitForNoJobAndEndWithTheirPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs = 3 * mostIdle
		r := newRunners()
		defer r.stop()
		for range 2 {
			var done atomic.Int32
			for range jobs {
				r.run(func() {
					time.Sleep(time.Second)
					done.Add(1)
				})
			}
			time.Sleep(time.Second)
			synctest.Wait()
			if done.Load() != jobs || r.idle.Load() != mostIdle {
				t.Errorf("%d of %d jobs are done, and %d goroutines are idle", done.Load(), jobs, r.idle.Load())
			}
		}
	})
}
