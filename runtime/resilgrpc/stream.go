package resilgrpc

import (
	"context"
	"io"
	"sync"

	"google.golang.org/grpc"

	"github.com/resilgen/resilgen/runtime/internal/lease"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// HoldStream gives the breaker the outcome of a stream's first receive. Under
// covers=all it also holds the attempt's context and slot until the stream ends.
func HoldStream(ctx context.Context, s grpc.ClientStream) grpc.ClientStream {
	if s == nil {
		return nil
	}
	return &untypedStream{hold(ctx, s)}
}

// HoldServerStream is [HoldStream] for a stream of responses.
func HoldServerStream[Res any](ctx context.Context, s grpc.ServerStreamingClient[Res]) grpc.ServerStreamingClient[Res] {
	if s == nil {
		return nil
	}
	return &serverStream[Res]{hold(ctx, s), s}
}

// HoldClientStream is [HoldStream] for a stream of requests.
func HoldClientStream[Req, Res any](ctx context.Context, s grpc.ClientStreamingClient[Req, Res]) grpc.ClientStreamingClient[Req, Res] {
	if s == nil {
		return nil
	}
	held := hold(ctx, s)
	held.oneResponse = true
	return &clientStream[Req, Res]{held, s}
}

// HoldBidiStream is [HoldStream] for a stream in both directions.
func HoldBidiStream[Req, Res any](ctx context.Context, s grpc.BidiStreamingClient[Req, Res]) grpc.BidiStreamingClient[Req, Res] {
	if s == nil {
		return nil
	}
	return &bidiStream[Req, Res]{hold(ctx, s), s}
}

// stream watches for the ends that [grpc.ClientConn.NewStream] documents: a
// failed receive, and a send that fails with anything but io.EOF.
type stream struct {
	grpc.ClientStream
	outcome     *resilimpl.Outcome
	done        func()
	oneResponse bool
}

func hold(ctx context.Context, s grpc.ClientStream) *stream {
	attempt := resilimpl.KeptBy(ctx)
	attempt.Undo(func(context.Context) {}) // a stream has nothing to close: ending its context discards it
	lease.Of(ctx).Watch()
	outcome := attempt.AwaitOutcome(nil)
	return &stream{ClientStream: s, outcome: outcome, done: sync.OnceFunc(func() {
		outcome.Unseen()
		lease.Of(ctx).Over()
	})}
}

func (s *stream) afterReceive(err error) error {
	switch {
	case err != nil:
		s.outcome.Report(err)
		s.done()
	case s.oneResponse:
		s.outcome.Report(io.EOF)
		s.done()
	default:
		s.outcome.Report(nil)
	}
	return err
}

func (s *stream) afterSend(err error) error {
	if err != nil && err != io.EOF { //nolint:errorlint // gRPC returns a bare io.EOF when the status is to be received
		s.done()
	}
	return err
}

func (s *stream) RecvMsg(m any) error { return s.afterReceive(s.ClientStream.RecvMsg(m)) }
func (s *stream) SendMsg(m any) error { return s.afterSend(s.ClientStream.SendMsg(m)) }

// untypedStream cannot tell from its type whether one response ends it, as it
// does for generated code that is given a guarded grpc.ClientConnInterface.
// gRPC shows that by ending the stream's own context.
type untypedStream struct{ *stream }

func (s *untypedStream) RecvMsg(m any) error {
	err := s.stream.RecvMsg(m)
	if err != nil {
		return err
	}
	if ctx := s.Context(); ctx != nil && ctx.Err() != nil {
		s.outcome.Report(io.EOF)
		s.done()
	}
	return nil
}

// The typed methods go to the implementation's own, which a fake may have without RecvMsg.

type serverStream[Res any] struct {
	*stream
	typed grpc.ServerStreamingClient[Res]
}

func (s *serverStream[Res]) Recv() (*Res, error) {
	res, err := s.typed.Recv()
	return res, s.afterReceive(err)
}

type clientStream[Req, Res any] struct {
	*stream
	typed grpc.ClientStreamingClient[Req, Res]
}

func (s *clientStream[Req, Res]) Send(req *Req) error { return s.afterSend(s.typed.Send(req)) }

func (s *clientStream[Req, Res]) CloseAndRecv() (*Res, error) {
	res, err := s.typed.CloseAndRecv()
	return res, s.afterReceive(err)
}

type bidiStream[Req, Res any] struct {
	*stream
	typed grpc.BidiStreamingClient[Req, Res]
}

func (s *bidiStream[Req, Res]) Send(req *Req) error { return s.afterSend(s.typed.Send(req)) }

func (s *bidiStream[Req, Res]) Recv() (*Res, error) {
	res, err := s.typed.Recv()
	return res, s.afterReceive(err)
}
