package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

// A network is where a scenario's servers run: on loopback, or in memory for the fake clock.
type network interface {
	// spawn starts a dependency on port, or on a free one if that is "0".
	spawn(ctx context.Context, port string) (_ string, kill func(), _ error)
	// serve runs handler in this process.
	serve(handler http.Handler) (port string, stop func(), _ error)
	transport() http.RoundTripper
}

const host = "127.0.0.1"

func urlOf(port, path string) string { return "http://" + host + ":" + port + path }

// A stage is one contender's run of a scenario, with a dependency of its own.
// Whatever goes wrong with the stage itself ends its context, with that cause.
type stage struct {
	ctx    context.Context
	abort  context.CancelCauseFunc
	net    network
	client *http.Client
	reg    *resil.Registry
	length time.Duration
	start  time.Time

	port   string // the dependency's
	kill   func()
	cues   sync.WaitGroup
	undoes []func()
}

func perform(ctx context.Context, net network, length time.Duration, play func(*stage) result) (_ result, err error) {
	s := &stage{
		net: net, length: length, client: &http.Client{Transport: net.transport()},
		reg: resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler))),
	}
	s.ctx, s.abort = context.WithCancelCause(ctx)
	defer s.abort(nil)
	s.port, s.kill, err = net.spawn(s.ctx, "0")
	if err != nil {
		return result{}, err
	}
	s.start = time.Now()
	r := play(s)
	s.cues.Wait()
	s.client.CloseIdleConnections()
	for _, undo := range s.undoes {
		undo()
	}
	s.kill()
	return r, context.Cause(s.ctx)
}

func (s *stage) check(err error) {
	if err != nil {
		s.abort(err)
	}
}

func (s *stage) now() time.Duration { return time.Since(s.start) }

// at runs cue at a time in the scenario.
func (s *stage) at(t time.Duration, cue func()) {
	s.cues.Go(func() {
		if sleep(s.ctx, t-s.now()) == nil {
			cue()
		}
	})
}

// serve runs handler until the scenario ends, and returns its URL.
func (s *stage) serve(handler http.Handler) string {
	port, stop, err := s.net.serve(handler)
	s.check(err)
	if err == nil {
		s.undoes = append(s.undoes, stop)
	}
	return urlOf(port, "/")
}

// restart starts the dependency where it was before it was killed.
func (s *stage) restart() {
	_, kill, err := s.net.spawn(s.ctx, s.port)
	s.check(err)
	if err == nil {
		s.kill = kill
	}
}

// set changes how one of the dependency's routes behaves.
func (s *stage) set(route string, b behaviour) {
	body, err := json.Marshal(b)
	s.check(err)
	_, err = send(s.ctx, s.client, http.MethodPut, urlOf(s.port, "/behaviour/"+route), body)
	s.check(err)
}

// ledger asks the dependency what it has seen.
func (s *stage) ledger() (l ledger) {
	body, err := send(s.ctx, s.client, http.MethodGet, urlOf(s.port, "/ledger"), nil)
	s.check(errors.Join(err, json.Unmarshal(body, &l)))
	return l
}

// route returns a plain client of one of the dependency's routes.
func (s *stage) route(name string) callFunc { return get(s.client, urlOf(s.port, "/route/"+name)) }

// callFunc is a call to a dependency. It implements the scenarios' annotated interfaces.
type callFunc func(context.Context) error

func (f callFunc) Call(ctx context.Context) error { return f(ctx) }

func get(client *http.Client, url string) callFunc {
	return func(ctx context.Context) error {
		_, err := send(ctx, client, http.MethodGet, url, nil)
		return err
	}
}

func send(ctx context.Context, client *http.Client, method, url string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, &resilhttp.StatusError{Code: resp.StatusCode}
	}
	return io.ReadAll(resp.Body)
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// must is for generated constructors, which fail only on a mistake in this program.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
