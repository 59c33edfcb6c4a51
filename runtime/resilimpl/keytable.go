package resilimpl

import (
	"container/heap"
	"sync"
	"time"
)

// restful is the state of one key.
type restful interface {
	// restsAt returns when the state may be forgotten: a time up to now if it
	// may be already, or else a later time at which to ask again.
	restsAt(now time.Time) time.Time
}

// keyTable holds a bounded number of keys, and evicts only those at rest, so
// that a flood of new keys never resets another's limit or open breaker.
type keyTable[V restful] struct {
	mu      sync.Mutex
	create  func() V
	entries map[Key]V
	order   restOrder // may be out of date, but only by being too early
}

func newKeyTable[V restful](create func() V) *keyTable[V] {
	return &keyTable[V]{create: create, entries: make(map[Key]V)}
}

// get returns key's state, or false if the table is full of keys that are not
// at rest. The caller holds t.mu.
func (t *keyTable[V]) get(key Key, now time.Time, most int) (state V, ok bool) {
	if state, ok = t.entries[key]; ok {
		return state, true
	}
	for len(t.entries) >= most {
		if !t.evict(now) {
			return state, false
		}
	}
	state = t.create()
	t.entries[key] = state
	heap.Push(&t.order, resting{key, now})
	return state, true
}

func (t *keyTable[V]) evict(now time.Time) bool {
	for !t.order[0].at.After(now) {
		first := &t.order[0]
		if at := t.entries[first.key].restsAt(now); at.After(first.at) {
			first.at = at
			heap.Fix(&t.order, 0)
			continue
		}
		delete(t.entries, first.key)
		heap.Pop(&t.order)
		return true
	}
	return false
}

func (t *keyTable[V]) values() []V {
	t.mu.Lock()
	defer t.mu.Unlock()
	values := make([]V, 0, len(t.entries))
	for _, v := range t.entries {
		values = append(values, v)
	}
	return values
}

type resting struct {
	key Key
	at  time.Time
}

// restOrder is a heap of keys, the earliest to rest first.
type restOrder []resting

func (o restOrder) Len() int           { return len(o) }
func (o restOrder) Less(i, j int) bool { return o[i].at.Before(o[j].at) }
func (o restOrder) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }
func (o *restOrder) Push(v any)        { *o = append(*o, v.(resting)) }

func (o *restOrder) Pop() any {
	*o = (*o)[:len(*o)-1]
	return nil
}
