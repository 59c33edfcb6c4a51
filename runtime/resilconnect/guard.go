package resilconnect

import (
	"context"
	"net/http"
	"slices"
	"time"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Connection lists what is sent to a connect server. An annotated interface that embeds
// it gets a constructor of a [Guard] in place of a wrapper. Nothing implements it.
type Connection interface {
	Unary(ctx context.Context, server string) error
}

// Methods are the policies of a [Connection]. Generated code fills them in.
type Methods struct{ Unary resilimpl.Method }

// A Guard runs a client's unary calls under its policies. Each procedure of each host has
// its own breaker. Streams are left to the HTTP client's guard. It is safe for concurrent use.
type Guard struct{ methods Methods }

// NewGuard is called by generated code.
func NewGuard(methods Methods) *Guard { return &Guard{methods} }

// Guarded returns a generated client's constructor with g's interceptor added:
//
//	client := resilconnect.Guarded(guard, pingv1connect.NewPingServiceClient)(httpClient, url)
//
// It comes last, so that it sees each retry and each deadline of the others.
func Guarded[C any](g *Guard, newClient func(connect.HTTPClient, string, ...connect.ClientOption) C) func(connect.HTTPClient, string, ...connect.ClientOption) C {
	return func(httpClient connect.HTTPClient, url string, opts ...connect.ClientOption) C {
		var patience time.Duration
		if standard, ok := httpClient.(*http.Client); ok && standard != nil {
			patience = standard.Timeout
		}
		return newClient(listener{httpClient}, url, append(slices.Clip(opts), connect.WithInterceptors(g.interceptor(patience)))...)
	}
}

func (g *Guard) interceptor(patience time.Duration) connect.UnaryInterceptorFunc {
	return func(next connect.UnaryFunc) connect.UnaryFunc {
		return func(ctx context.Context, req connect.AnyRequest) (resp connect.AnyResponse, err error) {
			x := resilimpl.Exchange{Server: resilimpl.KeyOf(req.Peer().Addr), Operation: req.Spec().Procedure, Patience: patience, Nests: true}
			err = resilimpl.Send(ctx, g.methods.Unary, x, func(ctx context.Context, _ *resilimpl.Watch) (err error) {
				var header failedHeader
				resp, err = next(header.listen(ctx), req)
				return header.restore(err)
			})
			if err != nil {
				return nil, err
			}
			return resp, nil
		}
	}
}
