package resilsql_test

import (
	"fmt"
	"testing"

	"github.com/resilgen/resilgen/runtime/resilsql"
)

// state stands in for a driver's error, because this module imports no driver.
// The tests of examples/clients/sql get the real ones from PostgreSQL.
type state string

func (s state) Error() string    { return "SQLSTATE " + string(s) }
func (s state) SQLState() string { return string(s) }

func TestErrorsAreClassified(t *testing.T) {
	type class struct{ invalid, conflict bool }
	for code, want := range map[state]class{
		"22012": {invalid: true},  // division_by_zero
		"23505": {invalid: true},  // unique_violation
		"40001": {conflict: true}, // serialization_failure
		"40P01": {conflict: true}, // deadlock_detected
		"40003": {},               // statement_completion_unknown
		"08006": {},               // connection_failure
	} {
		err := fmt.Errorf("wrapped: %w", code)
		if got := (class{resilsql.Invalid(err), resilsql.Conflict(err)}); got != want {
			t.Errorf("%v: got %+v, want %+v", err, got, want)
		}
	}
}
