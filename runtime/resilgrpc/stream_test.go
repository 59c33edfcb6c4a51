//go:build go1.26

package resilgrpc_test

import (
	"context"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type (
	request  = testpb.StreamingOutputCallRequest
	response = testpb.StreamingOutputCallResponse
)

func askFor(responses int) *request {
	return &request{ResponseParameters: make([]*testpb.ResponseParameters, responses)}
}

// openAttempt is an attempt whose stream is in the caller's hands.
type openAttempt struct {
	t   *testing.T
	reg *resil.Registry
	ctx context.Context
}

// openHeld opens a stream under covers=all, with a pool, and a breaker that one failure opens.
func openHeld[S any](t *testing.T, hold func(context.Context, S) S, open func(context.Context) (S, error)) (S, openAttempt) {
	t.Helper()
	breaker := *policytest.Of("breaker failures=50%").Breaker
	breaker.Min = 1
	reg, method := presetMethod(t, resilimpl.Policy{
		Timeout: resilimpl.Timeout{Attempt: time.Minute, Covers: resilimpl.CoversAll},
		Breaker: &breaker, Pool: policytest.Of("pool").Pool, Lasting: true,
	})
	attempt := openAttempt{t: t, reg: reg}
	stream, err := resilimpl.Call(t.Context(), method, func(ctx context.Context) (S, error) {
		attempt.ctx = ctx
		stream, err := open(ctx)
		return hold(ctx, stream), err
	})
	attempt.after("opening", err, nil, true)
	return stream, attempt
}

// after checks a step's error, and whether the context and the slot are still held.
func (a openAttempt) after(step string, err, want error, held bool) {
	a.t.Helper()
	if err != want { //nolint:errorlint // io.EOF has to stay bare
		a.t.Fatalf("%s returned %v, want %v", step, err, want)
	}
	if inFlight := a.reg.Snapshot().Pools[0].InFlight; (a.ctx.Err() == nil) != held || (inFlight == 1) != held {
		a.t.Fatalf("after %s the context's error is %v and %d slots are taken, want held = %v", step, a.ctx.Err(), inFlight, held)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestServerStreamIsHeldUntilItsEnd(t *testing.T) {
	client := testpb.NewTestServiceClient(dialTestService(t, endWith(nil)))
	stream, attempt := openHeld(t, resilgrpc.HoldServerStream[response],
		func(ctx context.Context) (testpb.TestService_StreamingOutputCallClient, error) {
			return client.StreamingOutputCall(ctx, askFor(1))
		})
	attempt.after("the first Recv", errorOf(stream.Recv()), nil, true)
	attempt.after("the second Recv", errorOf(stream.Recv()), io.EOF, false)
}

func TestClientStreamIsHeldUntilItsResponse(t *testing.T) {
	client := testpb.NewTestServiceClient(dialTestService(t, endWith(nil)))
	stream, attempt := openHeld(t, resilgrpc.HoldClientStream[testpb.StreamingInputCallRequest, testpb.StreamingInputCallResponse],
		func(ctx context.Context) (testpb.TestService_StreamingInputCallClient, error) {
			return client.StreamingInputCall(ctx)
		})
	attempt.after("Send", stream.Send(&testpb.StreamingInputCallRequest{}), nil, true)
	attempt.after("CloseAndRecv", errorOf(stream.CloseAndRecv()), nil, false)
}

func TestBidiStreamIsHeldPastCloseSend(t *testing.T) {
	client := testpb.NewTestServiceClient(dialTestService(t, endWith(nil)))
	stream, attempt := openHeld(t, resilgrpc.HoldBidiStream[request, response],
		func(ctx context.Context) (testpb.TestService_FullDuplexCallClient, error) {
			return client.FullDuplexCall(ctx)
		})
	attempt.after("Send", stream.Send(askFor(1)), nil, true)
	attempt.after("CloseSend", stream.CloseSend(), nil, true)
	attempt.after("the first Recv", errorOf(stream.Recv()), nil, true)
	attempt.after("the second Recv", errorOf(stream.Recv()), io.EOF, false)
}

func TestFailedSendEndsAStream(t *testing.T) {
	client := testpb.NewTestServiceClient(dialTestService(t, endWith(nil)))
	stream, attempt := openHeld(t, resilgrpc.HoldBidiStream[request, response],
		func(ctx context.Context) (testpb.TestService_FullDuplexCallClient, error) {
			return client.FullDuplexCall(ctx, grpc.MaxCallSendMsgSize(1))
		})
	if err := stream.Send(askFor(9)); status.Code(err) != codes.ResourceExhausted {
		t.Fatalf("Send returned %v", err)
	}
	attempt.after("Send", nil, nil, false)
}

func TestUntypedStreamEndsAsItsKindDoes(t *testing.T) {
	conn := dialTestService(t, endWith(nil))
	open := func(desc grpc.StreamDesc, method string) (grpc.ClientStream, openAttempt) {
		return openHeld(t, resilgrpc.HoldStream, func(ctx context.Context) (grpc.ClientStream, error) { return conn.NewStream(ctx, &desc, method) })
	}

	stream, attempt := open(grpc.StreamDesc{ClientStreams: true}, testpb.TestService_StreamingInputCall_FullMethodName)
	attempt.after("CloseSend", stream.CloseSend(), nil, true)
	attempt.after("the only response", stream.RecvMsg(&testpb.StreamingInputCallResponse{}), nil, false)

	stream, attempt = open(grpc.StreamDesc{ServerStreams: true}, testpb.TestService_StreamingOutputCall_FullMethodName)
	attempt.after("SendMsg", stream.SendMsg(askFor(2)), nil, true)
	for range 2 {
		attempt.after("one of the responses", stream.RecvMsg(&response{}), nil, true)
	}
	attempt.after("the end", stream.RecvMsg(&response{}), io.EOF, false)
}

func TestBreakerJudgesAStreamByItsFirstReceive(t *testing.T) {
	for name, test := range map[string]struct {
		responses int
		code      codes.Code
		openings  uint64
	}{
		"a failure at once":  {0, codes.Unavailable, 1},
		"an expected answer": {0, codes.NotFound, 0},
		"a failure later":    {1, codes.Unavailable, 0},
	} {
		t.Run(name, func(t *testing.T) {
			client := testpb.NewTestServiceClient(dialTestService(t, endWith(status.Error(test.code, "no"))))
			stream, attempt := openHeld(t, resilgrpc.HoldServerStream[response],
				func(ctx context.Context) (testpb.TestService_StreamingOutputCallClient, error) {
					return client.StreamingOutputCall(ctx, askFor(test.responses))
				})
			var err error
			for err == nil {
				_, err = stream.Recv()
			}
			if openings := attempt.reg.Snapshot().Breakers[0].Openings; status.Code(err) != test.code || openings != test.openings {
				t.Errorf("got %v and %d openings, want %v and %d", err, openings, test.code, test.openings)
			}
		})
	}
}
