package httpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

func hedged(reg *resil.Registry, client *http.Client) (Doer, error) {
	return NewResilientHedgedDoer(reg, client)
}

func TestEachHedgeSendsTheWholeBody(t *testing.T) {
	f := start(t, hedged)
	f.Next(clienttest.Stall)
	_, body, err := f.exchange(f.request(t.Context(), http.MethodPut, "/large", bytes.NewReader(large)))
	clienttest.Check(t, err)
	clienttest.Same(t, "the winner's response", body, large)
	if len(f.Received()) != 2 {
		t.Fatalf("%d requests arrived, want 2", len(f.Received()))
	}
	for _, received := range f.Received() {
		clienttest.Same(t, "the request's body", received.Body, large)
	}
}

func TestPostIsNotHedged(t *testing.T) {
	f := start(t, hedged)
	f.Next(clienttest.Slow)
	status, _, err := f.exchange(f.request(t.Context(), http.MethodPost, "/small", nil))
	if err != nil || status != http.StatusOK || f.Requests() != 1 {
		t.Errorf("got %d and %v after %d requests", status, err, f.Requests())
	}
}

// lateDoer ignores its context, and sends the request only once it is released.
type lateDoer struct {
	*http.Client
	release chan struct{}
}

func (d lateDoer) Do(req *http.Request) (*http.Response, error) {
	<-d.release
	return d.Client.Do(req.WithContext(context.Background()))
}

func TestAbandonedAttemptHasItsOwnRequestAndItsResponseIsClosed(t *testing.T) {
	release := make(chan struct{})
	f := start(t, func(reg *resil.Registry, client *http.Client) (Doer, error) {
		return NewResilientHedgedDoer(reg, lateDoer{client, release})
	})
	clienttest.SetTimeout(t, f.reg, 50*time.Millisecond)
	req := f.request(t.Context(), http.MethodPost, "/large", nil)
	req.Header.Set("Tenant", "first")
	if _, _, err := f.exchange(req); !errors.Is(err, resil.ErrTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
	req.Header.Set("Tenant", "second")
	close(release)

	clienttest.Eventually(t, func() error {
		if slots := f.reg.Snapshot().Pools[0].InFlight; slots > 0 {
			return fmt.Errorf("%d slots are taken", slots)
		}
		if busy := f.BusyConnections(f.client)(); busy > 0 {
			return fmt.Errorf("%d connections are busy", busy)
		}
		return nil
	})
	if tenant := f.Received()[0].Header.Get("Tenant"); tenant != "first" {
		t.Errorf("the abandoned attempt sent Tenant: %s", tenant)
	}
}

func TestHedgesLeaveNothingOver(t *testing.T) {
	f := start(t, hedged)
	f.Every(23, clienttest.Fail)
	f.Every(101, clienttest.Slow)
	f.soak(t)
}
