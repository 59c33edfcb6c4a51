package resilgrpc

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Isolate returns opts for one of several concurrent attempts. gRPC writes
// headers, trailers and the peer to the attempt's own targets, and the caller's
// targets get those of the attempt whose result it gets.
func Isolate(ctx context.Context, opts []grpc.CallOption) []grpc.CallOption {
	opts = slices.Clone(opts)
	var copies []func()
	for i, opt := range opts {
		switch opt := opt.(type) {
		case grpc.HeaderCallOption:
			opts[i] = grpc.Header(standIn(opt.HeaderAddr, &copies))
		case grpc.TrailerCallOption:
			opts[i] = grpc.Trailer(standIn(opt.TrailerAddr, &copies))
		case grpc.PeerCallOption:
			opts[i] = grpc.Peer(standIn(opt.PeerAddr, &copies))
		}
	}
	resilimpl.KeptBy(ctx).OnAccept(func() {
		for _, copyBack := range copies {
			copyBack()
		}
	})
	return opts
}

// Clone returns a copy of a request, for an attempt that may outlive its call or run beside another.
func Clone[M proto.Message](request M) M { return proto.Clone(request).(M) }

func standIn[T any](target *T, copies *[]func()) *T {
	own := new(T)
	*copies = append(*copies, func() { *target = *own })
	return own
}

// ChangesAnswer reports whether one of opts may change what a call returns, as
// credentials do, or asks for more than its result. Such a call is neither
// kept nor shared.
func ChangesAnswer(opts []grpc.CallOption) bool {
	return slices.ContainsFunc(opts, func(opt grpc.CallOption) bool {
		switch opt.(type) {
		case grpc.FailFastCallOption, grpc.CompressorCallOption, grpc.MaxRetryRPCBufferSizeCallOption, grpc.StaticMethodCallOption:
			return false
		}
		return true
	})
}

// Metadata returns what a call under ctx sends beside its request, for the key of stale and coalesce.
func Metadata(ctx context.Context) map[string][]string {
	md, _ := metadata.FromOutgoingContext(resilimpl.OrBackground(ctx))
	return md
}
