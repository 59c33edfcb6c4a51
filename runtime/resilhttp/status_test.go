package resilhttp_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

func TestStatusOf(t *testing.T) {
	for cause, want := range map[error]int{
		resil.ErrTimeout:     504,
		resil.ErrOpen:        503,
		resil.ErrPoolFull:    503,
		resil.ErrRateLimited: 503,
		io.EOF:               500,
	} {
		err := fmt.Errorf("load: %w", &resil.Error{Client: "shop.Store", Method: "Load", Err: cause})
		if got := resilhttp.StatusOf(err, 500); got != want {
			t.Errorf("%v gives %v, want %v", err, got, want)
		}
	}
}
