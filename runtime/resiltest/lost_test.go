//go:build go1.26

package resiltest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilresult"
	"github.com/resilgen/resilgen/runtime/resiltest"
)

// body is a live result.
type body struct {
	io.Reader
	ctx    context.Context
	closes atomic.Int32
}

func (b *body) Close() error {
	b.closes.Add(1)
	return nil
}

// holders tell an attempt of its result, as generated code does.
var holders = map[string]func(context.Context, io.ReadCloser) io.ReadCloser{
	"reader": func(ctx context.Context, own io.ReadCloser) io.ReadCloser {
		resilresult.Undo(ctx, func(context.Context) { _ = own.Close() })
		return resilresult.WatchReader(ctx, own)
	},
	"response": func(ctx context.Context, own io.ReadCloser) io.ReadCloser {
		resp := &http.Response{StatusCode: http.StatusOK, Body: own, ContentLength: -1}
		resilhttp.Hold(ctx, resp)
		return resp.Body
	},
}

func TestLostLiveResultIsEndedOnce(t *testing.T) {
	for name, hold := range holders {
		for _, timeout := range []resilimpl.Timeout{
			{},
			{Attempt: time.Second, Covers: resilimpl.CoversOpen},
			{Attempt: time.Second, Covers: resilimpl.CoversAll},
			{Attempt: time.Second, Covers: resilimpl.CoversOpen, Detach: true},
		} {
			for _, attempts := range []int{1, 2} {
				t.Run(fmt.Sprintf("%s/%+v/%d attempts", name, timeout, attempts), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { loseLiveResult(t, hold, timeout, attempts) })
				})
			}
		}
	}
}

func loseLiveResult(t *testing.T, hold func(context.Context, io.ReadCloser) io.ReadCloser, timeout resilimpl.Timeout, attempts int) {
	faults := resiltest.NewInjector(1)
	faults.Script("store", "Get", resiltest.Lost(io.ErrUnexpectedEOF))
	reg := resil.NewRegistry(faults.Option(), resil.WithLogger(slog.New(slog.DiscardHandler)))
	s, err := resilimpl.Register(reg, "store", func(s *store, d *resilimpl.Declaration) {
		// With one slot, the retry runs only if the lost result has given it back.
		policy := resilimpl.Policy{Timeout: timeout, Lasting: true, Pool: &resilimpl.Pool{Size: 1}}
		if attempts > 1 {
			policy.Retry = &resilimpl.Retry{Attempts: attempts, Backoff: time.Millisecond, On: []resilimpl.Matcher{resil.Transient}}
		}
		s.get = d.Method("Get", policy)
	})
	if err != nil {
		t.Fatal(err)
	}
	var bodies []*body
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := resilimpl.Call(ctx, s.get, func(ctx context.Context) (io.ReadCloser, error) {
		bodies = append(bodies, &body{Reader: strings.NewReader("content"), ctx: ctx})
		return hold(ctx, bodies[len(bodies)-1]), nil
	})
	synctest.Wait()
	// Without a timeout the context is the caller's.
	if lost := bodies[0]; len(bodies) != attempts || lost.closes.Load() != 1 || timeout.Attempt > 0 && lost.ctx.Err() == nil {
		t.Fatalf("after %d attempts the lost result has had %d closes, and its context has ended with %v", len(bodies), lost.closes.Load(), lost.ctx.Err())
	}
	if attempts == 1 {
		if got != nil || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v, %v, want only the lost reply's error", got, err)
		}
	} else {
		if kept := bodies[1]; err != nil || kept.closes.Load() != 0 || kept.ctx.Err() != nil {
			t.Fatalf("got %v, and the retry's result has had %d closes", err, kept.closes.Load())
		}
		_ = got.Close()
	}

	// Neither the deadline nor the caller's leaving ends one again.
	time.Sleep(time.Hour)
	cancel()
	synctest.Wait()
	for i, b := range bodies {
		if b.closes.Load() != 1 {
			t.Errorf("result %d has had %d closes", i+1, b.closes.Load())
		}
	}
}
