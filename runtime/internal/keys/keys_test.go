package keys

import (
	"slices"
	"testing"
	"time"
)

type state struct{ keepUntil time.Time }

func (s *state) EvictableAt() time.Time { return s.keepUntil }

var start = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// filled returns a full table whose key i must be kept for the ith duration.
func filled(keep ...time.Duration) (*Table[*state], []*state) {
	table := NewTable(func() *state { return new(state) })
	states := make([]*state, len(keep))
	for key, d := range keep {
		states[key], _ = table.Get(uint64(key), len(keep), start)
		states[key].keepUntil = start.Add(d)
	}
	return table, states
}

func TestEvictsWhatHasBeenEvictableForLongest(t *testing.T) {
	table, states := filled(3*time.Second, time.Second, time.Hour)
	table.Get(9, 3, start.Add(time.Minute))
	all := table.All()
	for key, want := range []bool{true, false, true} {
		if got := slices.Contains(all, states[key]); got != want {
			t.Errorf("key %d kept = %v", key, got)
		}
	}
}

func TestNewKeysShareWhileNothingIsEvictable(t *testing.T) {
	table, states := filled(time.Hour)
	first, warnFirst := table.Get(8, 1, start)
	second, warnSecond := table.Get(9, 1, start)
	_, warnLater := table.Get(9, 1, start.Add(warningInterval))
	if first != second || first == states[0] || table.Overflows() != 3 {
		t.Errorf("states %p and %p beside %p, after %d overflows", first, second, states[0], table.Overflows())
	}
	if !warnFirst || warnSecond || !warnLater {
		t.Errorf("warned: %v, %v, %v", warnFirst, warnSecond, warnLater)
	}

	states[0].keepUntil = start
	if own, _ := table.Get(9, 1, start.Add(warningInterval+recheck)); own == first {
		t.Error("a state that became evictable sooner than it had said was kept")
	}
}

func TestShrinks(t *testing.T) {
	table, _ := filled(0, 0, 0, 0)
	table.Get(9, 2, start)
	if table.Len() != 2 {
		t.Errorf("%d keys in a table of 2", table.Len())
	}
}
