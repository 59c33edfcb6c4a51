//go:build go1.26

package resilstatus_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

const (
	ms         = time.Millisecond
	markupName = `<b id="injected">&amp;</b></script>`
)

// scene is a registry with traffic, on the fake clock.
type scene struct {
	reg      *resil.Registry
	calls    sync.WaitGroup
	readings [][]byte // what the page would have got, one for each second played
}

type unreachableStore struct{}

func (unreachableStore) Reserve(context.Context, resilimpl.Limit, time.Duration) (delay time.Duration, granted bool) {
	return 0, true
}

func (unreachableStore) DownSince() time.Time { return time.Now() }

func (unreachableStore) Share() resilimpl.Percent { return 100 }

func (unreachableStore) Refund(resilimpl.Limit) {}

func newScene() *scene {
	return &scene{reg: resil.NewRegistry(resil.WithLogger(slog.New(slog.DiscardHandler)), shareQuota)}
}

// client registers a client with one method, Get.
func (s *scene) client(name string, directives ...string) resilimpl.Method {
	m, err := resilimpl.Register(s.reg, name, func(m *resilimpl.Method, d *resilimpl.Declaration) {
		*m = d.Method("Get", policytest.Of(directives...))
	})
	if err != nil {
		panic(err)
	}
	return *m
}

type dependency = func(context.Context) error

// play starts each of calls 100 times a second.
func (s *scene) play(seconds int, calls ...func(n int)) {
	for range seconds {
		for n := range 100 {
			for _, call := range calls {
				s.calls.Go(func() { call(n) })
			}
			time.Sleep(10 * ms)
		}
		s.readings = append(s.readings, s.reading())
	}
}

func (s *scene) reading() []byte {
	response := httptest.NewRecorder()
	resilstatus.Handler(s.reg).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/?format=json", nil))
	return response.Body.Bytes()
}

func (s *scene) report() (report resilstatus.Report) {
	if err := json.Unmarshal(s.reading(), &report); err != nil {
		panic(err)
	}
	return report
}

func calling(m resilimpl.Method, do dependency) func(int) {
	return func(int) { _ = resilimpl.Do(context.Background(), m, do) }
}

func takes(d time.Duration) dependency {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func failsWith(err error) dependency { return func(context.Context) error { return err } }

func shareQuota(reg *resil.Registry) {
	state.Of(reg).SharedLimits["quota"] = unreachableStore{}
}
