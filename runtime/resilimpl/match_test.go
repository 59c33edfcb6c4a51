//go:build go1.26

package resilimpl_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilarg"
	"github.com/resilgen/resilgen/runtime/resilhttp"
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

type postgresError string

func (e postgresError) Error() string    { return string(e) }
func (e postgresError) SQLState() string { return string(e) }

func TestAnotherDependencysErrorInACallbackDoesNotCount(t *testing.T) {
	const stopping = postgresError("57P01")
	for name, c := range map[string]struct {
		err   error
		state resil.BreakerState
	}{
		"the database's own": {stopping, resil.Open},
		"a status":           {&resilhttp.StatusError{Code: 503}, resil.Closed},
		"another wrapper's":  {&resil.Error{Client: "other", Err: stopping}, resil.Closed},
	} {
		bubble(t, name, func(t *testing.T) {
			r, transaction := newRig(resilimpl.Policy{Breaker: touchy(1)}), &resilarg.Callback{Replay: true}
			r.method = r.method.Using(transaction)
			_, _ = r.call(t.Context(), func(context.Context) (int, error) {
				transaction.Begin()
				defer transaction.End()
				return 0, transaction.Returned(c.err)
			})
			equal(t, "breaker", r.breaker().State, c.state)
		})
	}
}
