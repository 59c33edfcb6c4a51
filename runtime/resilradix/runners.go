package resilradix

import (
	"sync"
	"sync/atomic"
)

// mostIdle bounds the goroutines that a pool keeps between jobs.
const mostIdle = 16

// runners gives each job a goroutine, and uses them again. A new one
// would have to grow its stack to fit radix, which takes a tenth of a round trip.
type runners struct {
	jobs    chan func()
	idle    atomic.Int32
	stopped chan struct{}
	stop    func()
}

func newRunners() *runners {
	r := &runners{jobs: make(chan func()), stopped: make(chan struct{})}
	r.stop = sync.OnceFunc(func() { close(r.stopped) })
	return r
}

// run never waits for another job.
func (r *runners) run(job func()) {
	select {
	case r.jobs <- job:
	default:
		go r.work(job)
	}
}

func (r *runners) work(job func()) {
	for ; job != nil; job = r.next() {
		job()
	}
}

// next returns nil if the goroutine should end.
func (r *runners) next() func() {
	defer r.idle.Add(-1)
	if r.idle.Add(1) > mostIdle {
		return nil
	}
	select {
	case job := <-r.jobs:
		return job
	case <-r.stopped:
		return nil
	}
}
