package resilgrpc_test

import (
	"fmt"
	"io"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilgrpc"
)

func TestCodeOf(t *testing.T) {
	for cause, want := range map[error]codes.Code{
		resil.ErrTimeout:     codes.DeadlineExceeded,
		resil.ErrOpen:        codes.Unavailable,
		resil.ErrPoolFull:    codes.Unavailable,
		resil.ErrRateLimited: codes.Unavailable,
		io.EOF:               codes.Internal,
	} {
		err := fmt.Errorf("load: %w", &resil.Error{Client: "shop.Store", Method: "Load", Err: cause})
		if got := resilgrpc.CodeOf(err, codes.Internal); got != want {
			t.Errorf("%v gives %v, want %v", err, got, want)
		}
	}
}
