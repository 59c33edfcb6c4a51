// Package parallel spreads a stage's work over the processors.
//
// Items are taken in no fixed order. A caller keeps its output stable by storing each result at the
// index of its item.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for every item, and returns when all have ended. A few
// goroutines take all the items, because the stages need deep stacks.
func Each[T any](items []T, do func(index int, item T)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				do(i, items[i])
			}
		})
	}
	workers.Wait()
}
