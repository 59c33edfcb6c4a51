//go:build go1.26

package resilimpl_test

import (
	"fmt"
	"testing"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type httpError int

func (e httpError) Error() string   { return fmt.Sprint("status ", int(e)) }
func (e httpError) StatusCode() int { return int(e) }

func TestStatusClass(t *testing.T) {
	for status, want := range map[httpError]bool{499: false, 500: true, 599: true, 600: false} {
		equal(t, status.Error(), resilimpl.StatusClass(5)(fmt.Errorf("get: %w", status)), want)
	}
	equal(t, "an error without a status", resilimpl.StatusClass(5)(errBusy), false)
}
