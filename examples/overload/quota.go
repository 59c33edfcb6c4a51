package overload

import (
	"context"
	"errors"
	"net/http"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Exports is this service's own handler. Each caller may start ten a minute.
//
//resil:timeout 5s
//resil:limit 10/m burst=10 per=Caller
type Exports interface {
	Start(ctx context.Context, table string) error
}

// Caller returns who made the request, as authentication has established it.
func Caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}

type callerKey struct{}

// WithCaller is for the service's authentication middleware.
func WithCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, name)
}

// ServeExports answers 429 to a caller who has used up its quota.
func ServeExports(exports Exports) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		switch err := exports.Start(req.Context(), req.FormValue("table")); {
		case err == nil:
			w.WriteHeader(http.StatusAccepted)
		case errors.Is(err, resil.ErrRateLimited):
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
}
