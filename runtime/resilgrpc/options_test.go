//go:build go1.26

package resilgrpc_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestIsolateGivesTheCallerTheWinnersMetadata(t *testing.T) {
	var arrivals atomic.Int64
	client := testpb.NewTestServiceClient(dialTestService(t, func(ctx context.Context) error {
		n := arrivals.Add(1)
		md := metadata.Pairs("arrival", strconv.FormatInt(n, 10))
		err := errors.Join(grpc.SendHeader(ctx, md), grpc.SetTrailer(ctx, md))
		if n == 1 {
			<-ctx.Done()
		}
		return err
	}))
	_, method := presetMethod(t, resilimpl.Policy{Hedge: &resilimpl.Hedge{Delay: time.Millisecond, Extra: 1}})

	var header, trailer metadata.MD
	var server peer.Peer
	opts := []grpc.CallOption{grpc.Header(&header), grpc.WaitForReady(true), grpc.Trailer(&trailer), grpc.Peer(&server)}
	given := slices.Clone(opts)
	_, err := resilimpl.CallAsync(t.Context(), method, func(ctx context.Context) (*testpb.Empty, error) {
		return client.EmptyCall(ctx, &testpb.Empty{}, resilgrpc.Isolate(ctx, opts)...)
	})
	if err != nil {
		t.Fatal(err)
	}
	// The loser ends last, so shared targets would hold its values.
	if want := []string{"2"}; !slices.Equal(header["arrival"], want) || !slices.Equal(trailer["arrival"], want) || server.Addr == nil {
		t.Errorf("got header %v, trailer %v and peer %v, want those of the second arrival", header, trailer, server.Addr)
	}
	if !slices.Equal(opts, given) {
		t.Error("the caller's options were changed")
	}
}

func TestIsolateDeliversAStreamsTrailerAtItsEnd(t *testing.T) {
	client := testpb.NewTestServiceClient(dialTestService(t, func(ctx context.Context) error {
		return grpc.SetTrailer(ctx, metadata.Pairs("sum", "7"))
	}))
	_, method := presetMethod(t, resilimpl.Policy{
		Timeout: resilimpl.Timeout{Attempt: time.Minute, Covers: resilimpl.CoversOpen, Detach: true},
		Pool:    policytest.Of("pool").Pool, Lasting: true,
	})
	var trailer metadata.MD
	stream, err := resilimpl.CallAsync(t.Context(), method, func(ctx context.Context) (testpb.TestService_StreamingOutputCallClient, error) {
		stream, err := client.StreamingOutputCall(ctx, askFor(0), resilgrpc.Isolate(ctx, []grpc.CallOption{grpc.Trailer(&trailer)})...)
		return resilgrpc.HoldServerStream(ctx, stream), err
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := stream.Recv(); err == nil || !slices.Equal(trailer["sum"], []string{"7"}) {
		t.Errorf("the stream ended with %v and trailer %v", err, trailer)
	}
}
