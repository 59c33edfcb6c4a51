package httpclient

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

var large = clienttest.Payload(clienttest.MiB)

// fixture is a Doer and a server that has the files /large and /small.
type fixture struct {
	*clienttest.Server
	reg    *resil.Registry
	client *http.Client
	doer   Doer
}

func start(t *testing.T, guard func(*resil.Registry, *http.Client) (Doer, error)) fixture {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(large) })
	mux.HandleFunc("/small", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	f := fixture{Server: clienttest.Serve(t, mux), reg: clienttest.NewRegistry(t)}
	f.client = f.Client()
	var err error
	f.doer, err = guard(f.reg, f.client)
	clienttest.Check(t, err)
	return f
}

func (f fixture) request(ctx context.Context, method, path string, body io.Reader) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, f.URL+path, body)
	if err != nil {
		panic(err)
	}
	return req
}

// exchange sends req and reads the whole response.
func (f fixture) exchange(req *http.Request) (status int, body []byte, _ error) {
	resp, err := f.doer.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	return resp.StatusCode, body, err
}

func TestLargeBodyIsReadWholeEveryTime(t *testing.T) {
	f := start(t, NewDoer)
	for range 100 {
		_, body, err := f.exchange(f.request(t.Context(), http.MethodGet, "/large", nil))
		clienttest.Check(t, err)
		clienttest.Same(t, "the body", body, large)
	}
	if peak := f.PeakConnections(); peak != 1 {
		t.Errorf("calls in turn used %d connections at once", peak)
	}
}

func TestBodyOutlastsTheTimeout(t *testing.T) {
	f := start(t, NewDoer)
	resp, err := f.doer.Do(f.request(t.Context(), http.MethodGet, "/large", nil))
	clienttest.Check(t, err)
	defer resp.Body.Close()
	clienttest.OutlastTimeout(t, f.reg, "Do")
	body, err := io.ReadAll(resp.Body)
	clienttest.Check(t, err)
	clienttest.Same(t, "the body", body, large)
}

func TestUnavailableIsRetriedOnlyWhereThatIsSafe(t *testing.T) {
	for name, test := range map[string]struct {
		method, key string
		body        io.Reader
		retried     bool
	}{
		"GET":             {method: http.MethodGet, retried: true},
		"PUT":             {method: http.MethodPut, body: bytes.NewReader(large), retried: true},
		"PUT of a stream": {method: http.MethodPut, body: io.MultiReader(bytes.NewReader(large))},
		"POST":            {method: http.MethodPost, body: bytes.NewReader(large)},
		"POST with a key": {method: http.MethodPost, key: "k1", body: bytes.NewReader(large), retried: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, NewDoer)
			f.Next(clienttest.Fail)
			req := f.request(t.Context(), test.method, "/small", test.body)
			if test.key != "" {
				req.Header.Set("Idempotency-Key", test.key)
			}
			status, body, err := f.exchange(req)
			clienttest.Check(t, err)

			wantStatus, wantBody, wantRequests := http.StatusServiceUnavailable, clienttest.FailurePage, 1
			if test.retried {
				wantStatus, wantBody, wantRequests = http.StatusOK, "hello", 2
			}
			if status != wantStatus || string(body) != wantBody || f.Requests() != wantRequests {
				t.Errorf("got %d %q after %d requests", status, body, f.Requests())
			}
			for _, received := range f.Received() {
				if test.body != nil {
					clienttest.Same(t, "the request's body", received.Body, large)
				}
			}
		})
	}
}

func TestLastFailedResponseIsReadable(t *testing.T) {
	f := start(t, NewDoer)
	f.Every(1, clienttest.Fail)
	status, body, err := f.exchange(f.request(t.Context(), http.MethodGet, "/small", nil))
	if err != nil || status != http.StatusServiceUnavailable || string(body) != clienttest.FailurePage || f.Requests() != 3 {
		t.Errorf("got %d %q and %v after %d requests", status, body, err, f.Requests())
	}
	if busy := f.PeakConnections(); busy != 1 {
		t.Errorf("the attempts held %d connections at once", busy)
	}
}

type closeWatcher struct {
	io.Reader
	closed atomic.Bool
}

func (w *closeWatcher) Close() error {
	w.closed.Store(true)
	return nil
}

func TestStatusesOpenTheBreakerWhichClosesTheRefusedBody(t *testing.T) {
	f := start(t, NewDoer)
	f.Every(1, clienttest.Fail)
	var body *closeWatcher
	if _, err := clienttest.UntilRefused(t, func() error {
		body = &closeWatcher{Reader: strings.NewReader("unsent")}
		_, _, err := f.exchange(f.request(t.Context(), http.MethodPost, "/small", body))
		return err
	}); !body.closed.Load() {
		t.Errorf("got %v, and the body is open", err)
	}
}

func TestTransportGivesUpOnHeadersBeforeTheTimeoutDoes(t *testing.T) {
	f := start(t, NewDoer)
	f.Next(clienttest.Stall)
	// The transport keeps to the declared timeout. This one only keeps a busy machine out of the race.
	clienttest.SetTimeout(t, f.reg, time.Minute)
	_, _, err := f.exchange(f.request(t.Context(), http.MethodPost, "/small", nil))
	if err == nil || !strings.Contains(err.Error(), "timeout awaiting response headers") {
		t.Errorf("got %v", err)
	}
}

func TestOpenDownloadsLeaveAConnectionForTheNextCall(t *testing.T) {
	f := start(t, NewDoer)
	for range f.reg.Snapshot().Pools[0].Size + 1 {
		resp, err := f.doer.Do(f.request(t.Context(), http.MethodGet, "/large", nil))
		clienttest.Check(t, err)
		defer resp.Body.Close()
	}
}

// soak reads some bodies to their end without closing them, and closes some unread.
func (f fixture) soak(t *testing.T) {
	send := func(method string, finish func(io.ReadCloser) error) func(context.Context) error {
		return func(ctx context.Context) error {
			resp, err := f.doer.Do(f.request(ctx, method, "/small", strings.NewReader("body"))) //nolint:bodyclose // finish does
			if err != nil {
				return err
			}
			if resp.StatusCode != http.StatusOK {
				err = errors.New(resp.Status)
			}
			return errors.Join(err, finish(resp.Body))
		}
	}
	drain := func(body io.ReadCloser) error {
		_, err := io.Copy(io.Discard, body)
		return err
	}
	drainAndClose := func(body io.ReadCloser) error { return errors.Join(drain(body), body.Close()) }
	clienttest.Soak{Registry: f.reg, Connections: f.BusyConnections(f.client), Calls: []func(context.Context) error{
		send(http.MethodPut, drainAndClose), send(http.MethodPost, drainAndClose),
		send(http.MethodPut, drain), send(http.MethodPut, io.ReadCloser.Close),
	}}.Run(t)
}

func TestDoerLeavesNothingOver(t *testing.T) {
	f := start(t, NewDoer)
	f.Every(23, clienttest.Fail)
	f.Every(101, clienttest.Cut)
	f.soak(t)
}
