package resilhttp_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resilhttp"
)

type responseError struct{ Response *http.Response }

func (*responseError) Error() string { return "refused" }

func TestRetryAfterIsReadFromAnErrorsResponse(t *testing.T) {
	for want, response := range map[time.Duration]*http.Response{
		7 * time.Second: {Header: http.Header{"Retry-After": {"7"}}},
		0:               nil,
	} {
		if got := resilhttp.Adapter.RetryAfter(fmt.Errorf("get: %w", &responseError{response})); got != want {
			t.Errorf("got a pause of %v, want %v", got, want)
		}
	}
}
