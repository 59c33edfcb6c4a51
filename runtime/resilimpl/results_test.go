//go:build go1.26

package resilimpl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilresult"
)

// body is a result that needs its context.
type body struct {
	closer
	io.Reader
	ctx context.Context
}

// hold tells the attempt of a body, as generated code does.
func hold(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	resilresult.Undo(ctx, func(context.Context) { _ = body.Close() })
	return resilresult.WatchReader(ctx, body)
}

func covering(covers resilimpl.Covers) resilimpl.Policy {
	return resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: time.Second, Covers: covers}, Lasting: true, Pool: &resilimpl.Pool{Size: 1}}
}

// open calls a method that takes d to return a body, and then err.
func (r *rig) open(ctx context.Context, d time.Duration, err error) (*body, io.ReadCloser, error) {
	inner := &body{Reader: strings.NewReader("content")}
	held, err := resilimpl.Call(ctx, r.method, func(ctx context.Context) (io.ReadCloser, error) {
		time.Sleep(d)
		inner.ctx = ctx
		return hold(ctx, inner), err
	})
	return inner, held, err
}

func TestCovers(t *testing.T) {
	bubble(t, "open: no deadline, the slot is free, and the caller has the implementation's own value", func(t *testing.T) {
		r := newRig(covering(resilimpl.CoversOpen))
		inner, held, _ := r.open(t.Context(), 0, nil)
		_, hasDeadline := inner.ctx.Deadline()
		equal(t, "has a deadline", hasDeadline, false)
		equal(t, "in flight", r.pool().InFlight, 0)
		time.Sleep(time.Hour)
		equal(t, "context", inner.ctx.Err(), nil)
		equal[io.ReadCloser](t, "result", held, inner)
	})
	bubble(t, "open: a late result is closed, and is a timeout", func(t *testing.T) {
		inner, held, err := newRig(covering(resilimpl.CoversOpen)).open(t.Context(), 2*time.Second, nil)
		matches(t, err, resil.ErrTimeout)
		equal(t, "result", held, nil)
		equal(t, "closed", inner.closed.Load(), 1)
	})
	bubble(t, "all: the slot is held until the result is used up, or the deadline", func(t *testing.T) {
		r := newRig(covering(resilimpl.CoversAll))
		inner, held, _ := r.open(t.Context(), 0, nil)
		equal(t, "in flight", r.pool().InFlight, 1)
		equal(t, "content", string(must(io.ReadAll(held))), "content")
		equal(t, "in flight once read", r.pool().InFlight, 0)
		equal(t, "context", inner.ctx.Err(), context.Canceled)

		inner, _, _ = r.open(t.Context(), 0, nil)
		time.Sleep(time.Second)
		synctest.Wait()
		equal(t, "in flight at the deadline", r.pool().InFlight, 0)
		equal(t, "context at the deadline", inner.ctx.Err(), context.DeadlineExceeded)
	})
	bubble(t, "all: a result that cannot be watched frees the slot on return", func(t *testing.T) {
		r := newRig(covering(resilimpl.CoversAll))
		ctx := must(resilimpl.Call(t.Context(), r.method, func(ctx context.Context) (context.Context, error) {
			return ctx, nil
		}))
		equal(t, "in flight", r.pool().InFlight, 0)
		lasts(t, time.Second, func() { <-ctx.Done() })
	})
	bubble(t, "call: the result is not wrapped, and the context ends on return", func(t *testing.T) {
		inner, held, _ := newRig(covering(resilimpl.CoversCall)).open(t.Context(), 0, nil)
		equal[io.ReadCloser](t, "result", held, inner)
		equal(t, "context", inner.ctx.Err(), context.Canceled)
	})
	bubble(t, "a result that comes with an error holds nothing, and is closed only if discarded", func(t *testing.T) {
		policy := covering(resilimpl.CoversOpen)
		policy.Retry = retries(2)
		inner, held, _ := newRig(policy).open(t.Context(), 0, errBusy)
		equal(t, "returned", held != nil, true)
		equal(t, "closes, of the first attempt's", inner.closed.Load(), 1)
		equal(t, "context", inner.ctx.Err(), context.Canceled)
	})
}

func TestLateAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		partial, undoable bool
		err, want         error
	}{
		"is a success":                        {},
		"unless it may have been emptied":     {partial: true, want: resil.ErrTimeout},
		"or can be undone":                    {undoable: true, want: resil.ErrTimeout},
		"an expected error is an answer":      {err: errNotFound, want: errNotFound},
		"unless it may come of being emptied": {partial: true, err: errNotFound, want: resil.ErrTimeout},
	} {
		for _, covers := range []resilimpl.Covers{resilimpl.CoversOpen, resilimpl.CoversAll} {
			bubble(t, name+"/"+covers.String(), func(t *testing.T) {
				policy, undone := covering(covers), 0
				policy.Partial, policy.Expect = c.partial, []resilimpl.Matcher{resilimpl.Is(errNotFound)}
				r := newRig(policy)
				got, err := r.call(t.Context(), func(ctx context.Context) (int, error) {
					time.Sleep(2 * time.Second)
					if c.undoable {
						resilresult.Undo(ctx, func(context.Context) { undone++ })
					}
					return 7, c.err
				})
				matches(t, err, c.want)
				equal(t, "the caller has the value", got == 7, !errors.Is(err, resil.ErrTimeout))
				equal(t, "undone once", undone == 1, c.undoable)
				equal(t, "in flight", r.pool().InFlight, 0)
			})
		}
	}
	bubble(t, "plain data that a library cuts short is a timeout", func(t *testing.T) {
		_, err := newRig(resilimpl.Policy{Timeout: within(time.Second), Partial: true}).call(t.Context(), func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return 1748, nil
		})
		matches(t, err, resil.ErrTimeout)
	})
	bubble(t, "a late first item reaches the loop", func(t *testing.T) {
		late := func(context.Context) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) { time.Sleep(2 * time.Second); yield(7, nil) }
		}
		_, taken := maps.Collect(resilresult.Iterate(t.Context(), newRig(covering(resilimpl.CoversOpen)).method, late))[7]
		equal(t, "taken", taken, true)
	})
}

func TestNilContextIsTheBackground(t *testing.T) {
	var none context.Context
	equal(t, "the answer", must(newRig(resilimpl.Policy{Timeout: within(time.Hour)}).call(none, succeeds)), 1)
}

// sequence yields numbers, and errBusy for each zero, one every 400ms.
func sequence(values ...int) func(context.Context) iter.Seq2[int, error] {
	return func(ctx context.Context) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			for _, v := range values {
				_, err := takes(400 * ms)(ctx)
				if err == nil && v == 0 {
					err = errBusy
				}
				if !yield(v, err) || ctx.Err() != nil {
					return
				}
			}
		}
	}
}

func TestIterate(t *testing.T) {
	for _, c := range []struct {
		name     string
		covers   resilimpl.Covers
		attempts [][]int
		want     string
	}{
		{"retried while nothing is delivered", resilimpl.CoversAll, [][]int{{0}, {1, 2}}, "1 2 "},
		{"not retried afterwards", resilimpl.CoversAll, [][]int{{1, 0}, {1, 2}}, "1 busy "},
		{"an error about one item is passed on", resilimpl.CoversOpen, [][]int{{1, 0, 3, 0, 5}}, "1 busy 3 busy 5 "},
		{"the last attempt goes on after its error", resilimpl.CoversOpen, [][]int{{0, 2}, {0, 4}}, "busy 4 "},
		{"all limits the whole loop", resilimpl.CoversAll, [][]int{{1, 2, 3}}, "1 2 C.Get: timed out; context deadline exceeded "},
		{"open limits the first item", resilimpl.CoversOpen, [][]int{{1, 2, 3, 4}}, "1 2 3 4 "},
	} {
		bubble(t, c.name, func(t *testing.T) {
			policy := covering(c.covers)
			policy.Retry = retries(2)
			r := newRig(policy)
			seq := resilresult.Iterate(t.Context(), r.method, func(ctx context.Context) iter.Seq2[int, error] {
				return sequence(c.attempts[r.calls.Add(1)-1]...)(ctx)
			})
			equal(t, "calls before the loop", r.calls.Load(), 0)
			var got strings.Builder
			for v, err := range seq {
				if err != nil {
					fmt.Fprint(&got, err, " ")
				} else {
					fmt.Fprint(&got, v, " ")
				}
			}
			equal(t, "delivered", got.String(), c.want)
			equal(t, "in flight", r.pool().InFlight, 0)
		})
	}
	bubble(t, "the empty fallback yields nothing, not even the error", func(t *testing.T) {
		policy := covering(resilimpl.CoversAll)
		policy.Fallback = &resilimpl.Fallback{On: []resilimpl.Matcher{resilimpl.Is(errBusy)}}
		equal(t, "items", len(maps.Collect(resilresult.Iterate(t.Context(), newRig(policy).method, sequence(0), resilresult.Empty))), 0)
	})
	bubble(t, "a loop may break", func(t *testing.T) {
		r := newRig(covering(resilimpl.CoversAll))
		for _, err := range resilresult.Iterate(t.Context(), r.method, sequence(0, 2)) {
			equal(t, "the first error", err, errBusy)
			break
		}
		equal(t, "in flight", r.pool().InFlight, 0)
	})
}

type command struct{ err error }

func (c *command) Err() error       { return c.err }
func (c *command) SetErr(err error) { c.err = err }

func TestCarriedError(t *testing.T) {
	r := newRig(resilimpl.Policy{Breaker: touchy(1)})
	failed := &command{errBusy}
	call := func() *command {
		return resilresult.WithError(resilimpl.Call(t.Context(), r.method, func(context.Context) (*command, error) { return resilresult.ErrorOf(failed) }))
	}
	equal(t, "the implementation's command", call(), failed)
	matches(t, call().Err(), resil.ErrOpen)
}
