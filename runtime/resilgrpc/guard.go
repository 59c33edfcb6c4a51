package resilgrpc

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to a gRPC server. An annotated interface that embeds
// it gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	Unary(ctx context.Context, server string) error
	// NewStream is the opening of a stream. Its messages are neither timed nor judged.
	NewStream(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Unary, NewStream resilimpl.Method }

// A Guard makes client connections whose every call runs under its policies. Each
// method of each target has its own breaker. It is safe for concurrent use.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// NewClient is [grpc.NewClient].
func (g *Guard) NewClient(target string, opts ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient(target, g.Options(opts...)...)
}

// Dial is [grpc.Dial].
func (g *Guard) Dial(target string, opts ...grpc.DialOption) (*grpc.ClientConn, error) {
	return g.DialContext(context.Background(), target, opts...)
}

// DialContext is [grpc.DialContext].
func (g *Guard) DialContext(ctx context.Context, target string, opts ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.DialContext(ctx, target, g.Options(opts...)...) //nolint:staticcheck // it resolves names differently, so a program that uses it has to go on doing so
}

// Options returns opts and then the guard's interceptors, for a library that dials by itself.
// They come last, so that they see each retry and each deadline of the others.
func (g *Guard) Options(opts ...grpc.DialOption) []grpc.DialOption {
	return append(slices.Clip(opts), grpc.WithChainUnaryInterceptor(g.unary), grpc.WithChainStreamInterceptor(g.stream))
}

func exchangeOf(conn *grpc.ClientConn, method string) resilimpl.Exchange {
	// A timeout in the service config becomes a deadline only beneath the interceptors.
	return resilimpl.Exchange{Server: resilimpl.KeyOf(conn.Target()), Operation: method, Untimed: conn.GetMethodConfig(method).Timeout != nil}
}

func (g *Guard) unary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	return resilimpl.Send(ctx, g.methods.Unary, exchangeOf(conn, method), func(ctx context.Context, _ *resilimpl.Watch) error {
		var reached peer.Peer
		err := invoke(ctx, method, req, reply, conn, append(slices.Clip(opts), grpc.Peer(&reached))...)
		if reached.Addr == nil {
			return unsent(err)
		}
		return err
	})
}

// unsent marks the error of a call that found no connection.
func unsent(err error) error {
	if status.Code(err) == codes.Unavailable {
		return resilimpl.WithDetail(err, errinfo.ErrNoConnection)
	}
	return err
}

func (g *Guard) stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (stream grpc.ClientStream, err error) {
	x := exchangeOf(conn, method)
	x.Lasting = true
	err = resilimpl.Send(ctx, g.methods.NewStream, x, func(ctx context.Context, w *resilimpl.Watch) (err error) {
		stream, err = open(ctx, desc, conn, method, append(slices.Clip(opts), grpc.OnFinish(func(error) { w.End() }))...)
		if err == nil {
			w.Keep()
		}
		return unsent(err)
	})
	if err != nil {
		return nil, err
	}
	return stream, nil
}
