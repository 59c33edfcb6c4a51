//go:build go1.26

package resilgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// overTheWire returns what a client gets when its server returns err.
func overTheWire(t *testing.T, err error) error {
	t.Helper()
	_, err = testpb.NewTestServiceClient(dialTestService(t, endWith(err))).EmptyCall(t.Context(), &testpb.Empty{})
	return err
}

func TestEveryCodeIsClassified(t *testing.T) {
	transient := []codes.Code{codes.Unavailable, codes.DeadlineExceeded}
	for code := codes.Canceled; code <= codes.Unauthenticated; code++ {
		bare := overTheWire(t, status.Error(code, "no"))
		for _, err := range []error{bare, fmt.Errorf("wrapped: %w", bare)} {
			if got := resilgrpc.Transient(err); got != slices.Contains(transient, code) {
				t.Errorf("Transient(%v) = %v", err, got)
			}
			if !resilgrpc.Code(code)(err) || resilgrpc.Code(code+1)(err) {
				t.Errorf("%v is not matched by its own code alone", err)
			}
			if pause := resilgrpc.Adapter.RetryAfter(err); pause != 0 {
				t.Errorf("%v asks for a pause of %v", err, pause)
			}
		}
	}
}

func TestResourceExhaustedIsTransientWithRetryInfo(t *testing.T) {
	const pause = 1500 * time.Millisecond
	busy, err := status.New(codes.ResourceExhausted, "busy").
		WithDetails(&errdetails.ErrorInfo{Reason: "QUOTA"}, &errdetails.RetryInfo{RetryDelay: durationpb.New(pause)})
	if err != nil {
		t.Fatal(err)
	}
	err = fmt.Errorf("wrapped: %w", overTheWire(t, busy.Err()))
	if got := resilgrpc.Adapter.RetryAfter(err); !resilgrpc.Transient(err) || got != pause {
		t.Errorf("Transient = %v with a pause of %v, want true and %v", resilgrpc.Transient(err), got, pause)
	}
}

func TestOversizedMessageIsNotTransient(t *testing.T) {
	client := testpb.NewTestServiceClient(dialTestService(t, endWith(nil)))
	_, err := client.UnaryCall(t.Context(), &testpb.SimpleRequest{ResponseSize: 1 << 20}, grpc.MaxCallSendMsgSize(1))
	if status.Code(err) != codes.ResourceExhausted || resilgrpc.Transient(err) {
		t.Errorf("got %v, want a ResourceExhausted that is not transient", err)
	}
}

func TestWrappersOwnErrorsHaveCodes(t *testing.T) {
	breaker, pool := *policytest.Of("breaker failures=50%").Breaker, *policytest.Of("pool").Pool
	breaker.Min, pool.Size = 1, 1
	succeed := func(context.Context) error { return nil }
	for kind, test := range map[error]struct {
		policy  resilimpl.Policy
		provoke func(context.Context, resilimpl.Method) error
		want    codes.Code
	}{
		resil.ErrTimeout: {resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: time.Second}}, func(ctx context.Context, m resilimpl.Method) error {
			return resilimpl.Do(ctx, m, func(ctx context.Context) error {
				<-ctx.Done()
				return status.Error(codes.Canceled, "the implementation's code comes second")
			})
		}, codes.DeadlineExceeded},
		context.Canceled: {resilimpl.Policy{}, func(ctx context.Context, m resilimpl.Method) error {
			ctx, cancel := context.WithCancel(ctx)
			cancel()
			return resilimpl.Do(ctx, m, succeed)
		}, codes.Canceled},
		resil.ErrOpen: {resilimpl.Policy{Breaker: &breaker}, func(ctx context.Context, m resilimpl.Method) error {
			_ = resilimpl.Do(ctx, m, endWith(errors.New("down")))
			return resilimpl.Do(ctx, m, succeed)
		}, codes.Unavailable},
		resil.ErrPoolFull: {resilimpl.Policy{Pool: &pool}, func(ctx context.Context, m resilimpl.Method) error {
			return resilimpl.Do(ctx, m, func(ctx context.Context) error { return resilimpl.Do(ctx, m, succeed) })
		}, codes.ResourceExhausted},
		resil.ErrRateLimited: {resilimpl.Policy{Limit: &resilimpl.Limit{Rate: 1, Per: time.Hour}}, func(ctx context.Context, m resilimpl.Method) error {
			_ = resilimpl.Do(ctx, m, succeed)
			return resilimpl.Do(ctx, m, succeed)
		}, codes.ResourceExhausted},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, method := presetMethod(t, test.policy)
			if err := test.provoke(t.Context(), method); !errors.Is(err, kind) || status.Code(err) != test.want {
				t.Errorf("got %v with code %v, want %q with %v", err, status.Code(err), kind, test.want)
			}
		})
	}
}
