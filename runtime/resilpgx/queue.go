package resilpgx

import (
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// queueCheck is how often a queue with callers in it looks whether it has moved.
const queueCheck = 25 * time.Millisecond

// queue decides whose fault it is that callers wait for a connection. While the program holds them all, or the pool
// hands some out, the wait is the program's own. Otherwise the queue is stuck: the pool is dialling,
// pinging or closing the connections that it has, and so its callers are waiting for the server.
type queue struct {
	mu      sync.Mutex
	waiting []*acquisition // in no order
	pool    *pgxpool.Pool
	held    int32 // by the program; one that it has hijacked is never given back
	moved   bool  // since the latest check
	stuck   bool
	timer   *time.Timer
	armed   bool
}

func (q *queue) join(a *acquisition, pool *pgxpool.Pool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.timer == nil {
		q.pool = pool
		q.timer, q.armed = time.AfterFunc(queueCheck, q.check), true
	}
	a.place, q.waiting = len(q.waiting), append(q.waiting, a)
	if q.stuck {
		a.call.Resume()
	}
	if !q.armed {
		q.armed = true
		q.timer.Reset(queueCheck)
	}
}

func (q *queue) leave(a *acquisition, served bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if served {
		q.held++
		q.moved = true
		q.setStuck(false)
	} else {
		a.call.Pause()
	}
	last := len(q.waiting) - 1
	q.waiting[last].place = a.place
	q.waiting[a.place] = q.waiting[last]
	q.waiting[last], q.waiting = nil, q.waiting[:last]
}

func (q *queue) release() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held--
}

func (q *queue) check() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.armed = len(q.waiting) > 0
	if q.armed {
		pool := q.pool.Stat()
		q.setStuck(!q.moved && min(q.held, pool.AcquiredConns()) < pool.MaxConns())
		q.timer.Reset(queueCheck)
	}
	q.moved = false
}

func (q *queue) setStuck(stuck bool) {
	if stuck == q.stuck {
		return
	}
	q.stuck = stuck
	for _, a := range q.waiting {
		if stuck {
			a.call.Resume()
		} else {
			a.call.Pause()
		}
	}
}
