//go:build go1.26

package resilstatus_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

// get requests a URL, and gives the body to read.
func get(ctx context.Context, url string, read func(*json.Decoder) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return read(json.NewDecoder(response.Body))
}

func TestHangsOverRealSockets(t *testing.T) {
	for name, c := range map[string]struct {
		every int64 // one request in so many hangs
		says  string
	}{"all": {1, "dep is not answering. Get has"}, "half": {2, "dep is not answering some calls. Get has"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests, every atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				n := every.Load()
				if n > 0 && requests.Add(1)%n == 0 {
					<-r.Context().Done()
				}
			}))
			defer server.Close()
			s := newScene()
			m := s.client("dep", "timeout 5m", "limit 1000/s")
			page := httptest.NewServer(resilstatus.Handler(s.reg))
			defer page.Close()
			ctx, hangUp := context.WithCancel(t.Context())
			defer s.calls.Wait()
			defer hangUp()

			// await makes 50 calls a second until the page is as wanted. Its bound allows for a busy machine.
			await := func(what string, wanted func(resilstatus.Report) bool) {
				var report resilstatus.Report
				for range 1500 {
					s.calls.Go(func() {
						_ = resilimpl.Do(ctx, m, func(ctx context.Context) error { return get(ctx, server.URL, func(*json.Decoder) error { return nil }) })
					})
					time.Sleep(20 * ms)
					report = resilstatus.Report{}
					if err := get(ctx, page.URL+"?format=json", func(body *json.Decoder) error { return body.Decode(&report) }); err != nil {
						t.Fatal(err)
					}
					if wanted(report) {
						return
					}
				}
				t.Fatalf("the page never showed %s: %+v %q", what, report.Troubles, report.Doubts)
			}
			await("a usual day", func(r resilstatus.Report) bool {
				return r.Methods[0].Calls >= 150 && r.Methods[0].Recent.LateAfter > 0 && len(r.Troubles)+len(r.Doubts) == 0
			})
			every.Store(c.every)
			began := time.Now()
			await(c.says, func(r resilstatus.Report) bool {
				return len(r.Troubles) == 1 && strings.HasPrefix(fmt.Sprint(r.Troubles[0].Summary, " ", r.Troubles[0].Evidence), c.says)
			})
			t.Log("it was named after", time.Since(began).Round(100*ms))
			if failed := s.reg.Snapshot().Methods[0].Recent.Unanswered; failed > 0 {
				t.Errorf("%d calls had failed by then", failed)
			}
		})
	}
}
