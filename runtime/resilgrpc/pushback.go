package resilgrpc

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/resilgen/resilgen/runtime/internal/marks"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// pushbackKey is gRPC's own trailer for a server's word on retries.
const pushbackKey = "grpc-retry-pushback-ms"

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
	switch pause, allowed := readPushback(p.trailer); {
	case !allowed:
		marks.MarkRetried(ctx, err)
	case pause > 0:
		return resilimpl.WithDetail(err, askedPause(pause))
	}
	return err
}

// readPushback reads the trailer as grpc-go does: anything but one non-negative
// number of milliseconds means "do not retry".
func readPushback(trailer metadata.MD) (pause time.Duration, allowed bool) {
	values := trailer[pushbackKey]
	if len(values) != 1 {
		return 0, len(values) == 0
	}
	millis, err := strconv.Atoi(values[0])
	return time.Duration(min(millis, math.MaxInt32)) * time.Millisecond, err == nil && millis >= 0
}

func forbidsRetry(trailer metadata.MD) bool {
	_, allowed := readPushback(trailer)
	return !allowed
}

type askedPause time.Duration

func (p askedPause) Error() string             { return "retry after " + p.RetryAfter().String() }
func (p askedPause) RetryAfter() time.Duration { return time.Duration(p) }
