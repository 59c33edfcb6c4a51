//go:build go1.26

package resilimpl_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type counter struct{}

func (counter) Next() bool { return true }

func TestUnchanged(t *testing.T) {
	type report struct {
		Total int
		Rows  []int
		ByID  map[int]bool
	}
	type private struct{ body io.Reader }
	type guarded struct {
		mu   sync.Mutex
		body io.Reader
	}
	rows, filled, empty, seeded := []int{1}, &report{ByID: map[int]bool{}}, map[int]int{}, map[int]int{9: 9}
	counts := map[int]int{9: 0}
	for name, c := range map[string]struct {
		value any
		fill  func(attempt int)
		want  string // the value after a failure, and the attempts made
	}{
		"a slice":                    {&rows, func(n int) { rows = append(rows, n+1) }, "&[1 2] 1"},
		"a struct":                   {filled, func(n int) { filled.Total += n; filled.Rows = append(filled.Rows, n); filled.ByID[n] = true }, "&{1 [1] map[1:true]} 1"},
		"an empty map":               {empty, func(n int) { empty[n] = n }, "map[1:1] 1"},
		"a map with entries":         {seeded, func(n int) { seeded[n] = n }, "map[1:1 9:9] 1"},
		"a changed entry":            {counts, func(int) { counts[9]++ }, "map[9:1] 1"},
		"an unchanged map":           {map[int]int{9: 9}, nil, "map[9:9] 2"},
		"nothing":                    {nil, nil, "<nil> 2"},
		"a reader that may be there": {private{}, nil, "{<nil>} 1"},
		"a source in a slice":        {[]any{counter{}}, nil, "[{}] 1"},
	} {
		bubble(t, name, func(t *testing.T) {
			attempts := 0
			_ = resilimpl.Do(t.Context(), newRig(resilimpl.Policy{Retry: retries(2)}).method.Using(resilarg.Unchanged(c.value)), func(context.Context) error {
				attempts++
				if c.fill != nil {
					c.fill(attempts)
				}
				return errBusy
			})
			equal(t, "value and attempts", fmt.Sprint(c.value, " ", attempts), c.want)
		})
	}
	nested := &struct{ In *report }{new(report)}
	argument := resilarg.Unchanged(nested)
	equal(t, "an untouched struct further on is reusable", argument.Reusable(), true)
	nested.In.Rows = append(nested.In.Rows, 1)
	equal(t, "one that was added to is reusable", argument.Reusable(), false)
	body := strings.NewReader("body")
	equal(t, "a reader out of reach is reusable", resilarg.Unchanged(&private{body}).Reusable(), false)
	equal(t, "a client's own reader is reusable", resilarg.Unchanged(&guarded{mu: sync.Mutex{}, body: body}).Reusable(), true)
}

type (
	fieldErrors []string
	rowError    struct{ cause error }
)

func (fieldErrors) Error() string { return "invalid" }
func (rowError) Error() string    { return "row" }

func TestCallbackErrorThatCannotBeCompared(t *testing.T) {
	for _, own := range []error{fieldErrors{"name"}, rowError{fieldErrors{"name"}}} {
		r, delivery := newRig(resilimpl.Policy{}), new(resilarg.Callback)
		_ = resilimpl.Do(t.Context(), r.method.Using(delivery), func(context.Context) error {
			return fmt.Errorf("visiting: %w", delivery.Returned(own))
		})
		equal(t, "expected errors", r.stats().Outcomes[resil.OutcomeExpected.String()], 1)
	}
}

func TestReaderOverBytesKeepsItsType(t *testing.T) {
	bubble(t, "on each attempt", func(t *testing.T) {
		var param io.Reader = strings.NewReader("body")
		_ = resilimpl.Do(t.Context(), newRig(resilimpl.Policy{Retry: retries(2)}).method.Using(resilarg.Reader(&param)), func(context.Context) error {
			equal(t, "length", param.(*strings.Reader).Len(), 4)
			equal(t, "content", string(must(io.ReadAll(param))), "body")
			return errBusy
		})
	})
}
