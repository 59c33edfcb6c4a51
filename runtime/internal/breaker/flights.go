package breaker

import (
	"context"
	"errors"
	"time"
)

// A flight is an attempt that is out. The circuit keeps them, because an attempt has failed in
// the moment that its time is up or its caller leaves, and a client that ignores its context will not say so.
type flight struct {
	ticket
	ctx    context.Context // the caller's
	serial uint64          // zero in a free place
	slides bool            // see [Request.Slides]
}

// A ticket is what an automatic circuit knows of an attempt that it has admitted.
type ticket struct {
	caller
	lane  *lane
	start instant

	probe    *scope // the open scope that let it through, if any
	limit    *limit // the limit that it counts against, if any
	inFlight int    // under that limit, itself included
	resumed  bool   // it was held, and counts against the window of those that are let go
}

// flights is a table whose places are used again, so that a call allocates nothing.
type flights struct {
	places []flight
	free   []int32
	serial uint64
}

// A place names a flight. The zero value names none.
type place struct {
	index  int32
	serial uint64
}

func (t *flights) add(ctx context.Context, admitted *ticket, slides bool) place {
	if len(t.free) == 0 {
		t.free = append(t.free, int32(len(t.places)))
		t.places = append(t.places, flight{})
	}
	index := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	t.serial++
	f := &t.places[index]
	f.ticket, f.ctx, f.serial, f.slides = *admitted, ctx, t.serial, slides
	return place{index, t.serial}
}

// remove reports false if the flight has been removed already.
func (t *flights) remove(p place) bool {
	if int(p.index) >= len(t.places) || t.places[p.index].serial != p.serial {
		return false
	}
	f := &t.places[p.index]
	f.ctx, f.serial = nil, 0
	t.free = append(t.free, p.index)
	return true
}

// shrink gives back the memory that a pile-up took, once that is over.
func (t *flights) shrink() {
	const kept = 64
	if len(t.places) > kept && len(t.free) == len(t.places) {
		t.places, t.free = nil, nil
	}
}

// overdue reports whether the flight has failed by now, and how long its caller is known to have waited.
// The caller was still there at the time checked, and may have hung up at any moment since.
func (f *flight) overdue(checked, now instant) (waited time.Duration, hungUp, failed bool) {
	err := f.ctx.Err()
	if errors.Is(err, context.Canceled) {
		return max(0, checked-f.start), true, true
	}
	return f.patience, false, err != nil || !f.slides && now-f.start >= f.patience
}
