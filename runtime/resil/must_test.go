package resil_test

import (
	"io"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

func TestMust(t *testing.T) {
	if got := resil.Must("wrapper", nil); got != "wrapper" {
		t.Errorf("got %q", got)
	}
	defer func() {
		if got := recover(); got != any(io.EOF) {
			t.Errorf("it panicked with %v, and not with the error", got)
		}
	}()
	resil.Must("", io.EOF)
}
