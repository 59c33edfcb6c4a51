package resilhttp_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/resilgen/resilgen/runtime/resilhttp"
)

func TestEveryStatusIsClassified(t *testing.T) {
	for code := 400; code < 600; code++ {
		err := fmt.Errorf("wrapped: %w", &resilhttp.StatusError{Code: code})
		if got := resilhttp.Transient(err); got != slices.Contains([]int{429, 502, 503, 504}, code) {
			t.Errorf("Transient(%v) = %v", err, got)
		}
		if got := resilhttp.Preset.Expected(err); got != (code < 500 && code != 429) {
			t.Errorf("Expected(%v) = %v", err, got)
		}
	}
}
