package resilsql_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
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
	type class struct{ transient, expected, conflict bool }
	transient, expected, conflict := class{transient: true}, class{expected: true}, class{expected: true, conflict: true}
	for err, want := range map[error]class{
		driver.ErrBadConn: transient,
		state("08006"):    transient, // connection_failure
		state("53300"):    transient, // too_many_connections
		state("57P01"):    transient, // admin_shutdown
		state("57P03"):    transient, // cannot_connect_now

		sql.ErrNoRows:                       expected,
		errors.New("no rows in result set"): expected, // an older pgx.ErrNoRows
		state("22012"):                      expected, // division_by_zero
		state("23505"):                      expected, // unique_violation

		state("40001"): conflict, // serialization_failure
		state("40P01"): conflict, // deadlock_detected

		sql.ErrTxDone:  {},
		state("40003"): {}, // statement_completion_unknown
		state("42601"): {}, // syntax_error
		state("53100"): {}, // disk_full
		state("57014"): {}, // query_canceled
	} {
		err = fmt.Errorf("wrapped: %w", err)
		if got := (class{resilsql.Transient(err), resilsql.Preset.Expected(err), resilsql.Conflict(err)}); got != want {
			t.Errorf("%v: got %+v, want %+v", err, got, want)
		}
	}
}
