package resilgrpc

import (
	"context"
	"io"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resil"
)

// PriorityKey is the request metadata that holds "low", "normal" or "critical".
const PriorityKey = "resil-priority"

// UnaryClientInterceptor sends the priority that [resil.WithPriority] put in a
// call's context, and stops the retries of the wrappers above it when the
// server's retry pushback says not to retry.
func UnaryClientInterceptor() grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		var trailer metadata.MD
		err := invoke(sendPriority(ctx), method, req, reply, conn, append(slices.Clip(opts), grpc.Trailer(&trailer))...)
		if err != nil && forbidsRetry(trailer) {
			marks.MarkRetried(ctx, err)
		}
		return err
	}
}

// StreamClientInterceptor is [UnaryClientInterceptor] for streams. The pushback
// takes effect when a receive fails.
func StreamClientInterceptor() grpc.StreamClientInterceptor {
	return func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(sendPriority(ctx), desc, conn, method, opts...)
		if err != nil {
			return nil, err
		}
		return &pushbackStream{stream, ctx}, nil
	}
}

type pushbackStream struct {
	grpc.ClientStream
	caller context.Context // kept, because asking the stream for its own turns off gRPC's retries
}

func (s *pushbackStream) RecvMsg(m any) error {
	err := s.ClientStream.RecvMsg(m)
	if err != nil && err != io.EOF && forbidsRetry(s.Trailer()) { //nolint:errorlint // a bare io.EOF is a stream's success
		marks.MarkRetried(s.caller, err)
	}
	return err
}

func sendPriority(ctx context.Context) context.Context {
	priority, ok := resil.PriorityOf(ctx)
	if !ok {
		return ctx
	}
	// Set and not appended: a proxy may have copied its caller's metadata.
	md, ok := metadata.FromOutgoingContext(ctx)
	if !ok {
		md = metadata.MD{}
	}
	md.Set(PriorityKey, priority.String())
	return metadata.NewOutgoingContext(ctx, md)
}
