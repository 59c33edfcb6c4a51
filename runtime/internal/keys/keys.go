// Package keys keeps a state for each of a bounded number of keys.
package keys

import (
	"container/heap"
	"maps"
	"slices"
	"time"
)

const (
	// recheck is the longest that the table trusts a state's word that it must be kept.
	recheck = time.Second
	// warningInterval is the least time between two warnings that keys share.
	warningInterval = time.Minute
)

// State is what a table holds for one key.
type State interface {
	// EvictableAt returns the time from which forgetting the state does little harm.
	EvictableAt() time.Time
}

// Table evicts the state that has been evictable for longest. While none is,
// new keys share one state, so that a flood of them never resets another key.
// It is not safe for concurrent use.
type Table[V State] struct {
	create   func() V
	states   map[uint64]V
	order    evictionOrder
	overflow V

	overflows uint64
	warned    time.Time
}

// NewTable returns an empty table, whose states come from create.
func NewTable[V State](create func() V) *Table[V] {
	return &Table[V]{create: create, states: make(map[uint64]V), overflow: create()}
}

// Shared returns the state of keys that find no room. It never changes, so this needs no lock.
func (t *Table[V]) Shared() V { return t.overflow }

// Get returns key's state, in a table of at most size keys. If that is the shared
// state, warn is true about once a minute, unless size is zero and all are meant to share.
func (t *Table[V]) Get(key uint64, size int, now time.Time) (state V, warn bool) {
	if size == 0 {
		return t.overflow, false
	}
	if state, ok := t.states[key]; ok {
		return state, false
	}
	for len(t.states) >= size {
		if t.evict(now) {
			continue
		}
		t.overflows++
		warn = now.Sub(t.warned) >= warningInterval
		if warn {
			t.warned = now
		}
		return t.overflow, warn
	}
	state = t.create()
	t.states[key] = state
	heap.Push(&t.order, candidate{key, now})
	return state, false
}

// evict asks states only when they come to the top, so using one costs nothing here.
func (t *Table[V]) evict(now time.Time) bool {
	for !t.order[0].at.After(now) {
		first := &t.order[0]
		at := t.states[first.key].EvictableAt()
		if !at.After(first.at) {
			delete(t.states, first.key)
			heap.Pop(&t.order)
			return true
		}
		first.at = at
		if at.Sub(now) > recheck {
			first.at = now.Add(recheck)
		}
		heap.Fix(&t.order, 0)
	}
	return false
}

// Len returns the number of keys that have a state of their own.
func (t *Table[V]) Len() int { return len(t.states) }

// Overflows returns how often Get has returned the shared state.
func (t *Table[V]) Overflows() uint64 { return t.overflows }

// All returns every state, the shared one included.
func (t *Table[V]) All() []V { return append(slices.Collect(maps.Values(t.states)), t.overflow) }

// candidate is a key, and when to ask whether it can be evicted.
type candidate struct {
	key uint64
	at  time.Time
}

// evictionOrder is a heap, the earliest candidate first.
type evictionOrder []candidate

func (o evictionOrder) Len() int           { return len(o) }
func (o evictionOrder) Less(i, j int) bool { return o[i].at.Before(o[j].at) }
func (o evictionOrder) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }
func (o *evictionOrder) Push(v any)        { *o = append(*o, v.(candidate)) }

func (o *evictionOrder) Pop() any {
	*o = (*o)[:len(*o)-1]
	return nil
}
