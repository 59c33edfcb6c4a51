package connectclient

import (
	"context"
	"errors"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/filesv1/filesv1connect"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

func startStatter(t *testing.T) (*clienttest.Server, *resil.Registry, Statter) {
	t.Helper()
	server, reg := serve(t), clienttest.NewRegistry(t)
	client, err := NewResilientStatter(reg, filesv1connect.NewFileServiceClient(server.Client(), server.URL))
	clienttest.Check(t, err)
	return server, reg, client
}

func TestEachHedgeHasItsOwnRequest(t *testing.T) {
	server, _, client := startStatter(t)
	server.Next(clienttest.Stall)
	req := stat("small")
	req.Header().Set("Tenant", "a")
	res, err := client.Stat(t.Context(), req)
	clienttest.Check(t, err)
	if arrival := res.Header().Get("Arrival"); arrival != "2" || res.Msg.GetSize() != 5 {
		t.Errorf("got %v from request %s", res.Msg, arrival)
	}
	for _, received := range server.Received() {
		if received.Header.Get("Tenant") != "a" {
			t.Errorf("an attempt sent %v", received.Header)
		}
	}
	if len(req.Header()) != 1 {
		t.Errorf("the caller's headers became %v", req.Header())
	}
}

func TestCallerGetsTheWinnersCallInfo(t *testing.T) {
	server, _, client := startStatter(t)
	server.Next(clienttest.Stall)
	ctx, info := connect.NewClientContext(t.Context())
	info.RequestHeader().Set("Tenant", "a")
	_, err := client.Stat(ctx, stat("small"))
	clienttest.Check(t, err)
	if arrival := info.ResponseHeader().Get("Arrival"); arrival != "2" {
		t.Errorf("the CallInfo is that of request %q", arrival)
	}
	for _, received := range server.Received() {
		if received.Header.Get("Tenant") != "a" {
			t.Errorf("an attempt sent %v", received.Header)
		}
	}
}

// lateStatter ignores its context, and reads the request only once it is released.
type lateStatter struct {
	release chan struct{}
	names   chan string
}

func (s lateStatter) Stat(_ context.Context, req *connect.Request[filesv1.StatRequest]) (*connect.Response[filesv1.FileInfo], error) {
	<-s.release
	s.names <- req.Msg.GetName()
	return sizeOf(nil), nil
}

func TestCallerMayReuseTheRequestOfAnAbandonedAttempt(t *testing.T) {
	reg, late := clienttest.NewRegistry(t), lateStatter{make(chan struct{}), make(chan string, 2)}
	client, err := NewResilientStatter(reg, late)
	clienttest.Check(t, err)
	clienttest.SetTimeout(t, reg, 50*time.Millisecond)

	req := stat("first")
	if _, err := client.Stat(t.Context(), req); !errors.Is(err, resil.ErrTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
	req.Msg.Name = "second"
	close(late.release)
	if name := <-late.names; name != "first" {
		t.Errorf("the abandoned attempt read %q", name)
	}
}

func TestHedgesLeaveNothingOver(t *testing.T) {
	server, reg, client := startStatter(t)
	server.Every(23, clienttest.Fail)
	server.Every(50, clienttest.Slow)
	clienttest.Soak{Registry: reg, Connections: server.BusyConnections(server.Client()), Calls: []func(context.Context) error{
		func(ctx context.Context) error {
			_, err := client.Stat(ctx, stat("small"))
			return err
		},
	}}.Run(t)
}
