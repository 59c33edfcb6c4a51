package grpcclient

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/examples/clients/filesv1"
	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
)

func startSizes(t *testing.T) (*server, *resil.Registry, Sizes) {
	t.Helper()
	server, reg := serve(t), clienttest.NewRegistry(t)
	client, err := NewResilientSizes(reg, filesv1.NewFileServiceClient(server.conn))
	clienttest.Check(t, err)
	return server, reg, client
}

func TestLastAnswerOutlastsTheService(t *testing.T) {
	server, _, client := startSizes(t)
	info, err := client.Stat(t.Context(), statSmall)
	clienttest.Check(t, err)
	info.Size = 0
	server.Every(1, clienttest.Fail)

	ctx, stale := resil.WatchStale(t.Context())
	info, err = client.Stat(ctx, &filesv1.StatRequest{Name: "small"})
	if _, wasStale := stale(); err != nil || info.GetSize() != 5 || !wasStale {
		t.Errorf("got %v and %v; stale: %v", info, err, wasStale)
	}
	if _, err := client.Stat(ctx, statSmall, grpc.Header(new(metadata.MD))); status.Code(err) != codes.Unavailable {
		t.Errorf("a call that wants the headers got %v", err)
	}
}

func TestIdenticalCallsAreSentOnce(t *testing.T) {
	server, reg, client := startSizes(t)
	server.Every(1, clienttest.Stall)
	ctx, leave := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() { _, _ = client.Stat(ctx, &filesv1.StatRequest{Name: "small"}) })
	}
	clienttest.Eventually(t, func() error {
		if joined := clienttest.Stats(t, reg, "Stat").Coalesced; joined != 49 || server.Requests() != 1 {
			return fmt.Errorf("%d calls have joined, and %d requests came", joined, server.Requests())
		}
		return nil
	})
	leave()
	callers.Wait()
}
