package resilgrpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/resil"
)

// A ServerOption configures [UnaryServerInterceptor] and [StreamServerInterceptor].
type ServerOption func(*serverSignals)

// TrustPriority honours the priority of the calls for whose context trusted
// returns true, or of all if it is nil. Any client can claim to be critical, so
// trust only your own services.
func TrustPriority(trusted func(context.Context) bool) ServerOption {
	if trusted == nil {
		trusted = func(context.Context) bool { return true }
	}
	return func(s *serverSignals) { s.trusted = trusted }
}

// UnaryServerInterceptor tells the client not to retry when a wrapper that was
// called under the handler's context has given up, and the handler then fails.
// It uses gRPC's retry pushback, which a service config's retry policy obeys
// too. An incoming priority is ignored without [TrustPriority].
func UnaryServerInterceptor(opts ...ServerOption) grpc.UnaryServerInterceptor {
	signals := newServerSignals(opts)
	return func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		ctx, gaveUp := signals.watch(ctx)
		reply, err := handle(ctx, req)
		if err != nil && gaveUp() {
			_ = grpc.SetTrailer(ctx, doNotRetry()) // it fails only when there is no client left to tell
		}
		return reply, err
	}
}

// StreamServerInterceptor is [UnaryServerInterceptor] for streams.
func StreamServerInterceptor(opts ...ServerOption) grpc.StreamServerInterceptor {
	signals := newServerSignals(opts)
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		ctx, gaveUp := signals.watch(stream.Context())
		err := handle(server, &watchedStream{stream, ctx})
		if err != nil && gaveUp() {
			stream.SetTrailer(doNotRetry())
		}
		return err
	}
}

type watchedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *watchedStream) Context() context.Context { return s.ctx }

func doNotRetry() metadata.MD { return metadata.Pairs(pushbackKey, "-1") }

type serverSignals struct {
	trusted func(context.Context) bool // nil trusts nobody
}

func newServerSignals(opts []ServerOption) (s serverSignals) {
	for _, opt := range opts {
		opt(&s)
	}
	return s
}

func (s serverSignals) watch(ctx context.Context) (_ context.Context, gaveUp func() bool) {
	if s.trusted == nil {
		return resil.WatchRetries(ctx)
	}
	if names := metadata.ValueFromIncomingContext(ctx, PriorityKey); len(names) > 0 {
		if priority, ok := policy.ParsePriority(names[0]); ok && s.trusted(ctx) {
			ctx = resil.WithPriority(ctx, priority)
		}
	}
	return resil.WatchRetries(ctx)
}
