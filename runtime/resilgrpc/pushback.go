package resilgrpc

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/internal/pushback"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

const pushbackKey = pushback.Trailer

// Pushback makes one attempt of a unary call obey the server's retry pushback.
type Pushback struct{ trailer metadata.MD }

// Watch returns opts with one that keeps the call's trailer.
func (p *Pushback) Watch(opts []grpc.CallOption) []grpc.CallOption {
	return append(slices.Clip(opts), grpc.Trailer(&p.trailer))
}

// Obey returns the attempt's error. It lengthens the pause before a retry to
// what the server asked for, or stops the retries if the server forbade them.
func (p *Pushback) Obey(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	pause, allowed := pushback.OfGRPC(p.trailer[pushbackKey])
	switch {
	case !allowed:
		marks.MarkRetried(ctx, err)
	case pause > 0:
		return resilimpl.WithDetail(err, askedPause(pause))
	}
	return err
}

func forbidsRetry(trailer metadata.MD) bool {
	_, allowed := pushback.OfGRPC(trailer[pushbackKey])
	return !allowed
}

type askedPause time.Duration

func (p askedPause) Error() string             { return "retry after " + p.RetryAfter().String() }
func (p askedPause) RetryAfter() time.Duration { return time.Duration(p) }
