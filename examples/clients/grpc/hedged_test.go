package grpcclient

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

func startStatter(t *testing.T) (*server, *resil.Registry, Statter) {
	t.Helper()
	server, reg := serve(t), clienttest.NewRegistry(t)
	client, err := NewResilientStatter(reg, filesv1.NewFileServiceClient(server.conn))
	clienttest.Check(t, err)
	return server, reg, client
}

func TestHedgeDeliversTheWinnersMetadata(t *testing.T) {
	server, _, client := startStatter(t)
	server.Next(clienttest.Stall)
	var header, trailer metadata.MD
	var from peer.Peer
	_, err := client.Stat(t.Context(), statSmall, grpc.Header(&header), grpc.Trailer(&trailer), grpc.Peer(&from))
	clienttest.Check(t, err)
	if second := []string{"2"}; !slices.Equal(header["arrival"], second) || !slices.Equal(trailer["arrival"], second) || from.Addr == nil {
		t.Errorf("got header %v, trailer %v and peer %v", header, trailer, from.Addr)
	}
}

// lateClient ignores its context, and calls the server only once it is released.
type lateClient struct {
	Statter
	release chan struct{}
}

func (c lateClient) Stat(ctx context.Context, in *filesv1.StatRequest, opts ...grpc.CallOption) (*filesv1.FileInfo, error) {
	<-c.release
	return c.Statter.Stat(context.WithoutCancel(ctx), in, opts...)
}

func TestAbandonedAttemptWritesNothingOfTheCallers(t *testing.T) {
	server, reg := serve(t), clienttest.NewRegistry(t)
	late := lateClient{filesv1.NewFileServiceClient(server.conn), make(chan struct{})}
	client, err := NewResilientStatter(reg, late)
	clienttest.Check(t, err)
	clienttest.SetTimeout(t, reg, 50*time.Millisecond)

	var header metadata.MD
	if _, err := client.Stat(t.Context(), statSmall, grpc.Header(&header)); !errors.Is(err, resil.ErrTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
	close(late.release)
	clienttest.Eventually(t, func() error {
		if reg.Snapshot().Pools[0].InFlight > 0 {
			return errors.New("an attempt is still out")
		}
		return nil
	})
	if server.Requests() == 0 || header != nil {
		t.Errorf("after %d late requests the caller's header is %v", server.Requests(), header)
	}
}

func TestHedgesLeaveNothingOver(t *testing.T) {
	server, reg, client := startStatter(t)
	server.Every(23, clienttest.Fail)
	server.Every(50, clienttest.Slow)
	clienttest.Soak{Registry: reg, Connections: server.rpcs.count, Calls: []func(context.Context) error{
		func(ctx context.Context) error {
			_, err := client.Stat(ctx, statSmall, grpc.Header(new(metadata.MD)))
			return err
		},
	}}.Run(t)
}
