//go:build go1.26

package resilgrpc_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

func TestPushbackIsObeyedWithoutAnInterceptor(t *testing.T) {
	// An hour's pause would not end before the total deadline, so it shows as no retry.
	for value, want := range map[string]int32{"0": 3, "1": 3, "3600000": 1, "-1": 1, "soon": 1} {
		var requests atomic.Int32
		client := testpb.NewTestServiceClient(dialTestService(t, func(ctx context.Context) error {
			requests.Add(1)
			_ = grpc.SetTrailer(ctx, metadata.Pairs("grpc-retry-pushback-ms", value))
			return status.Error(codes.Unavailable, "busy")
		}))
		_, method := presetMethod(t, resilimpl.Policy{
			Timeout: resilimpl.Timeout{Attempt: time.Minute},
			Retry:   &resilimpl.Retry{Attempts: 3, Backoff: time.Millisecond, On: []resilimpl.Matcher{resilgrpc.Transient}},
		})
		var last error
		err := resilimpl.Do(t.Context(), method, func(ctx context.Context) error {
			var pushback resilgrpc.Pushback
			_, last = client.EmptyCall(ctx, &testpb.Empty{}, pushback.Watch(nil)...)
			return pushback.Obey(ctx, last)
		})
		if requests.Load() != want || err != last { //nolint:errorlint // the caller gets the very error
			t.Errorf("with a pushback of %s: %d requests and %#v, want %d and gRPC's own error", value, requests.Load(), err, want)
		}
	}
}
