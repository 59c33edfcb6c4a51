//go:build go1.26

package resilimpl_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type file struct {
	closer
	*strings.Reader
}

func TestReader(t *testing.T) {
	policy := resilimpl.Policy{Retry: retries(2), Fallback: &resilimpl.Fallback{}}
	bubble(t, "goes back to where it started, for retries and fallbacks", func(t *testing.T) {
		original := strings.NewReader("skip|content")
		must(original.Seek(5, io.SeekStart))
		var param io.Reader = original
		var got []string
		read := func(context.Context) error { got = append(got, string(must(io.ReadAll(param)))); return errBusy }
		_ = resilimpl.Do(t.Context(), newRig(policy).method.Using(resilarg.Reader(&param)), read, read)
		equal(t, "read", strings.Join(got, ","), "content,content,content")
		equal[io.Reader](t, "the caller's variable", param, original)
	})
	bubble(t, "an earlier view is cut off, and its Close waits for the call's end", func(t *testing.T) {
		original := &file{Reader: strings.NewReader("content")}
		var param, earlier io.ReadSeekCloser = original, nil
		equal(t, "error", resilimpl.Do(t.Context(), newRig(policy).method.Using(resilarg.Reader(&param)), func(context.Context) error {
			if earlier == nil {
				earlier = param
				return errBusy
			}
			if n, err := earlier.Read(make([]byte, 3)); n > 0 || err == nil || errOf(earlier.Seek(1, io.SeekStart)) == nil {
				t.Errorf("the earlier view still works: %d, %v", n, err)
			}
			equal(t, "Close", earlier.Close(), nil)
			equal(t, "content", string(must(io.ReadAll(param))), "content")
			equal(t, "closes during the call", original.closed.Load(), 0)
			return nil
		}), nil)
		equal(t, "closes", original.closed.Load(), 1)
	})
	bubble(t, "the last attempt may go on reading after the call", func(t *testing.T) {
		original := &file{Reader: strings.NewReader("content")}
		var param, last io.ReadCloser = original, nil
		_ = resilimpl.Do(t.Context(), newRig(policy).method.Using(resilarg.Reader(&param)), func(context.Context) error {
			must(param.Read(make([]byte, 3)))
			if last == nil {
				last = param
				return fmt.Errorf("%w: %v", errBusy, param.Close() == nil)
			}
			last = param
			return nil
		})
		equal(t, "closes while it reads", original.closed.Load(), 0)
		equal(t, "the rest", string(must(io.ReadAll(last))), "tent")
		equal(t, "Close", last.Close(), nil)
		equal(t, "closes", original.closed.Load(), 1)
	})
	bubble(t, "one that cannot seek serves one attempt, or the fallback of a refused call", func(t *testing.T) {
		once := policy
		once.Breaker = touchy(1)
		r := newRig(once)
		param := io.MultiReader(strings.NewReader("once"))
		equal(t, "error", errOf(resilimpl.Call(t.Context(), r.method.Using(resilarg.Reader(&param)), r.counted(fails), succeeds)), errBusy)
		equal(t, "calls", r.calls.Load(), 1)
		equal(t, "refused", errOf(resilimpl.Call(t.Context(), r.method.Using(resilarg.Reader(&param)), fails, succeeds)), nil)
	})
	bubble(t, "nil stays nil, and is retried", func(t *testing.T) {
		r := newRig(policy)
		var param io.Reader
		_, _ = resilimpl.Call(t.Context(), r.method.Using(resilarg.Reader(&param)), r.counted(func(context.Context) (int, error) {
			equal(t, "reader", param, nil)
			return 0, errBusy
		}))
		equal(t, "calls", r.calls.Load(), 2)
	})
}

func TestDelivery(t *testing.T) {
	policy := resilimpl.Policy{Retry: retries(5), Fallback: &resilimpl.Fallback{}}
	bubble(t, "a writer allows attempts until it is written to", func(t *testing.T) {
		var written bytes.Buffer
		var param, earlier io.Writer = &written, nil
		err := resilimpl.Do(t.Context(), newRig(policy).method.Using(resilarg.Writer(&param)), func(context.Context) error {
			if earlier == nil {
				earlier = param
				return errBusy
			}
			_, _ = io.WriteString(earlier, "late")
			must(io.WriteString(param, "once"))
			return errBusy
		}, resilimpl.Succeed)
		equal(t, "error", err, errBusy)
		equal(t, "written", written.String(), "once")
	})
	bubble(t, "a callback's own error is an answer", func(t *testing.T) {
		r, delivery := newRig(resilimpl.Policy{Breaker: touchy(1)}), new(resilarg.Callback)
		matches(t, resilimpl.Do(t.Context(), r.method.Using(delivery), func(context.Context) error {
			delivery.Begin()
			defer delivery.End()
			return fmt.Errorf("visiting: %w", delivery.Returned(errOther))
		}), errOther)
		equal(t, "breaker", r.breaker().State, resil.Closed)
	})
	bubble(t, "what is used up gets neither retry nor fallback", func(t *testing.T) {
		r := newRig(policy)
		equal(t, "error", errOf(resilimpl.Call(t.Context(), r.method.Using(resilarg.Unchanged(new(bytes.Buffer))), r.counted(fails), succeeds)), errBusy)
		equal(t, "calls", r.calls.Load(), 1)
	})
}

func TestReplayedCallback(t *testing.T) {
	policy := resilimpl.Policy{Timeout: within(time.Second), Retry: retries(2), Breaker: touchy(1)}
	described := policy
	described.Errors.Transient = []resilimpl.Matcher{resilimpl.Is(errBusy)}
	for name, c := range map[string]struct {
		policy   resilimpl.Policy
		callback action
		attempts int64
		outcome  string
		state    resil.BreakerState
	}{
		"its own error is an answer":          {policy, answers(0, errOther), 1, "expected", resil.Closed},
		"a listed one is retried, not blamed": {policy, fails, 2, "failed", resil.Closed},
		"its time is not the dependency's":    {policy, takes(time.Hour), 2, "timeout", resil.Closed},
		"the library's error counts":          {described, fails, 1, "failed", resil.Open},
	} {
		bubble(t, name, func(t *testing.T) {
			r, delivery := newRig(c.policy), &resilarg.Callback{Replay: true}
			r.method = r.method.Using(delivery)
			_, _ = r.call(t.Context(), func(ctx context.Context) (int, error) {
				delivery.Begin()
				defer delivery.End()
				return 0, delivery.Returned(errOf(c.callback(ctx)))
			})
			equal(t, "attempts", r.calls.Load(), c.attempts)
			equal(t, c.outcome, r.stats().Outcomes[c.outcome], 1)
			equal(t, "breaker", r.breaker().State, c.state)
		})
	}
}
