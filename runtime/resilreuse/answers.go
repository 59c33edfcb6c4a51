package resilreuse

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// answers are one method's last good answers. When they outgrow their memory,
// the one that was asked for longest ago goes. The zero value is ready.
type answers struct {
	mu      sync.Mutex
	entries map[string]*entry
	recent  list.List // of the entries that have a value, the latest first
	bytes   int
	asked   uint64      // numbers the questions
	inUse   atomic.Bool // spares a method without stale the lock
}

// entry stays while a call for its key is out, even without a value, so that a
// slow call can tell that a later one has answered.
type entry struct {
	key    string
	out    int
	latest uint64 // the last question that was answered

	value any
	at    time.Time
	size  int
	place *list.Element // nil without a value
}

// entryOverhead is about what an entry, its place in the list and its slot in the map take.
const entryOverhead = 200

// question is a call that is out.
type question struct {
	*entry
	number uint64
}

// update is what a call has learnt.
type update struct {
	answered bool
	value    any // nil for an expected error
	size     int
}

func (a *answers) ask(key []byte) question {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.entries[string(key)]
	if e == nil {
		if a.entries == nil {
			a.entries = make(map[string]*entry)
		}
		e = &entry{key: string(key)}
		a.entries[e.key] = e
		a.inUse.Store(true)
	}
	e.out++
	a.asked++
	return question{e, a.asked}
}

func (a *answers) settle(q question, news *update, memory int) {
	var now time.Time
	if news.value != nil {
		now = time.Now()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	q.out--
	size := news.size + len(q.key) + entryOverhead
	switch {
	case !news.answered || q.number < q.latest:
		if q.place == nil {
			a.forget(q.entry)
		}
	case news.value == nil || size > memory:
		q.latest = q.number
		a.forget(q.entry)
	default:
		if q.place == nil {
			q.place = a.recent.PushFront(q.entry)
		}
		a.recent.MoveToFront(q.place)
		a.bytes += size - q.size
		q.latest, q.value, q.at, q.size = q.number, news.value, now, size
	}
	for a.bytes > memory {
		a.forget(a.recent.Back().Value.(*entry))
	}
}

// forget drops an entry's value, and the entry too unless a call is out.
func (a *answers) forget(e *entry) {
	if e.place != nil {
		a.recent.Remove(e.place)
		a.bytes -= e.size
		e.value, e.size, e.place = nil, 0, nil
	}
	if e.out == 0 {
		delete(a.entries, e.key)
	}
}

func (a *answers) get(key []byte) (value any, age time.Duration, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.entries[string(key)]
	if e == nil || e.place == nil {
		return nil, 0, false
	}
	a.recent.MoveToFront(e.place)
	return e.value, time.Since(e.at), true
}

// clear forgets every answer, also those of the calls that are out.
func (a *answers) clear() {
	if !a.inUse.Load() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.entries {
		e.latest = a.asked + 1
		a.forget(e)
	}
	a.inUse.Store(len(a.entries) > 0)
}
