package bench

import (
	"context"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

// instant answers at once, but uses its context as real clients do.
type instant struct{}

type noRows struct{}

func (noRows) Next() bool { return false }
func (noRows) Err() error { return nil }
func (noRows) Close()     {}

func (instant) Open(ctx context.Context) (io.ReadCloser, error) {
	_, err := selects(ctx, 0)
	return io.NopCloser(strings.NewReader("")), err
}

func (instant) Query(ctx context.Context) (Rows, error) {
	_, err := selects(ctx, 0)
	return noRows{}, err
}

func (instant) Do(req *http.Request) (*http.Response, error) {
	_, err := derives(req.Context(), 0)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(""))}, err
}

// Place fails once for an order that is marked so.
func (instant) Place(ctx context.Context, order *Order) error {
	if _, err := selects(ctx, 0); err != nil || !order.fails {
		return err
	}
	order.fails = false
	return syscall.ECONNRESET
}

// uses returns a whole use of each method, from the call to the result's end.
func uses(s Shapes, request *http.Request) map[string]call {
	place := func(fails bool) call {
		return func(ctx context.Context, id int) (int, error) {
			return id, s.Place(ctx, &Order{id, "ann", []string{"tea"}, fails})
		}
	}
	return map[string]call{
		"live": func(ctx context.Context, id int) (int, error) {
			body, err := s.Open(ctx)
			if err != nil {
				return 0, err
			}
			return id, body.Close()
		},
		"rows": func(ctx context.Context, id int) (int, error) {
			rows, err := s.Query(ctx)
			if err != nil {
				return 0, err
			}
			defer rows.Close()
			rows.Next()
			return id, rows.Err()
		},
		"http": func(ctx context.Context, id int) (int, error) {
			resp, err := s.Do(request.WithContext(ctx))
			if err != nil {
				return 0, err
			}
			return id, resp.Body.Close()
		},
		"retryable": place(false),
		"retried":   place(true),
	}
}

// perRequest gives each call a context that ends with it, as a server does. Otherwise all share one, as a worker's do.
func perRequest(do call) call {
	return func(ctx context.Context, id int) (int, error) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		return do(ctx, id)
	}
}

func BenchmarkShapes(b *testing.B) {
	wrapper, err := NewResilientShapes(resil.NewRegistry(), instant{})
	if err != nil {
		b.Fatal(err)
	}
	request, err := http.NewRequest(http.MethodGet, "http://example.com/", nil)
	if err != nil {
		b.Fatal(err)
	}
	plain, wrapped := uses(instant{}, request), uses(wrapper, request)
	for _, shape := range []string{"live", "rows", "http", "retryable", "retried"} {
		b.Run("shape="+shape, func(b *testing.B) {
			bare := floor(plain[shape])
			byHand := func(ctx context.Context, id int) (int, error) {
				if v, err := bare(ctx, id); err == nil {
					return v, nil
				}
				return floor(plain["retryable"])(ctx, id)
			}
			measure(b, "floor", byHand, nil)
			measure(b, "resilgen", wrapped[shape], nil)
			measure(b, "floor-per-request", perRequest(byHand), nil)
			measure(b, "resilgen-per-request", perRequest(wrapped[shape]), nil)
		})
	}
}
