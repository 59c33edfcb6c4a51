//go:build go1.26

package resilimpl_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type (
	released  struct{ count *int }
	stopped   struct{ count *int }
	unlocked  struct{ count *int }
	closed    struct{ count *int }
	remoteJob struct{ count *int }
)

func (r released) Release()                    { *r.count++ }
func (s stopped) Stop() error                  { *s.count++; return nil }
func (c closed) Close() error                  { *c.count++; return nil }
func (j remoteJob) Stop(context.Context) error { *j.count++; return nil }

func (u unlocked) Release(ctx context.Context) error {
	if ctx.Err() == nil {
		*u.count++
	}
	return nil
}

func TestLateResultIsGivenBack(t *testing.T) {
	var n int
	for name, c := range map[string]struct {
		result any
		want   int
	}{
		"Release":               {released{&n}, 1},
		"Stop":                  {stopped{&n}, 1},
		"a round trip":          {unlocked{&n}, 1},
		"a function":            {func() { n++ }, 1},
		"a slice":               {[]io.Closer{closed{&n}, nil, closed{&n}}, 2},
		"a map":                 {map[int]*released{1: {&n}, 2: nil}, 1},
		"the fields of a slice": {[]struct{ Body io.Closer }{{closed{&n}}, {}}, 1},
		"but no remote job":     {remoteJob{&n}, 0},
	} {
		bubble(t, name, func(t *testing.T) {
			n = 0
			r := newRig(resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: time.Second, Covers: resilimpl.CoversOpen}, Lasting: true})
			matches(t, resilimpl.Do(t.Context(), r.method, func(ctx context.Context) error {
				time.Sleep(2 * time.Second)
				resilimpl.Keep(ctx, c.result)
				return nil
			}), resil.ErrTimeout)
			equal(t, "given back", n, c.want)
		})
	}
}
