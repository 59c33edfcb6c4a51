package resilhttp_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policy"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

type responseError struct{ Response *http.Response }

func (*responseError) Error() string { return "refused" }

func TestRetryAfterIsReadFromAnErrorsResponse(t *testing.T) {
	for want, response := range map[time.Duration]*http.Response{
		7 * time.Second:         {Header: http.Header{"Retry-After": {"7"}}},
		1500 * time.Microsecond: {Header: http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"1.5"}}},
		2 * time.Second:         {Header: http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"soon"}}},
		policy.Forever:          {Header: http.Header{"Retry-After": {"1"}, "Stripe-Should-Retry": {"false"}}},
		0:                       nil,
	} {
		if got := resilhttp.Adapter.RetryAfter(fmt.Errorf("get: %w", &responseError{response})); got != want {
			t.Errorf("got a pause of %v, want %v", got, want)
		}
	}
}
