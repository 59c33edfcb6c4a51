package errinfo

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"
	"strings"
)

// SQLKind is [KindOf] for the errors of SQL servers alone.
func SQLKind(err error) Kind {
	switch state := SQLState(err); {
	case errors.Is(err, driver.ErrBadConn), strings.HasPrefix(state, "08"),
		state == readOnly, state == "53300", state == "57P01", state == "57P02", state == "57P03": // too many connections; stopping, crashed or starting
		return Transient
	case isNoRows(err), IsInvalid(state), IsConflict(state):
		return Answer
	case strings.HasPrefix(state, "53"), strings.HasPrefix(state, "58"), strings.HasPrefix(state, "XX"),
		state == "57014": // out of resources; a system or internal error; a statement timeout
		return Failure
	}
	return Unknown
}

// isNoRows goes by the text as well, because pgx.ErrNoRows wraps sql.ErrNoRows only since pgx 5.7.
func isNoRows(err error) bool {
	return errors.Is(err, sql.ErrNoRows) || hasText(err, func(text string) bool { return text == "no rows in result set" })
}

// IsInvalid reports whether a SQLSTATE is that of bad data or a broken constraint.
func IsInvalid(state string) bool {
	return strings.HasPrefix(state, "22") || strings.HasPrefix(state, "23")
}

// IsConflict reports whether a SQLSTATE is that of a serialization failure or a deadlock.
func IsConflict(state string) bool { return state == "40001" || state == "40P01" }

// SQLState returns the SQLSTATE of an error of PostgreSQL or MySQL, the nearest
// one for SQLite's broken constraints, or "".
func SQLState(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	var fields interface{ Field(byte) string } // bun's driver keeps the message as PostgreSQL sent it
	if errors.As(err, &fields) {
		return fields.Field('C')
	}
	state, _ := find(err, func(err error) (string, bool) {
		if isSQLiteConstraint(err) {
			return brokenConstraint, true
		}
		return mysqlState(err)
	})
	return state
}

const (
	brokenConstraint = "23000"
	readOnly         = "25006" // what a write gets from the old primary after a failover
)

// mysqlStates stand in where the server sends HY000, its state for everything
// else, where its state misleads, and where a driver before 1.7 keeps none.
var mysqlStates = map[uint64]string{
	1048: brokenConstraint, // a null
	1062: brokenConstraint, // a duplicate
	1364: brokenConstraint, // no default
	1451: brokenConstraint, // a row that is referred to
	1452: brokenConstraint, // a reference to no row
	3819: brokenConstraint, // MySQL's CHECK
	1213: "40001",          // a deadlock
	1114: "53100",          // a full table
	1153: "22001",          // a packet that is too large, which is sent as a broken connection
	1290: readOnly,         // an option of the server's forbids the statement
	1836: readOnly,
	1969: "57014", // MariaDB's statement timeout
	3024: "57014", // MySQL's
}

func mysqlState(err error) (string, bool) {
	number := field(err, "Number")
	if number.Kind() != reflect.Uint16 {
		return "", false
	}
	if state, ok := mysqlStates[number.Uint()]; ok {
		return state, true
	}
	if v := field(err, "SQLState"); v.IsValid() && v.CanInterface() {
		state, ok := v.Interface().([5]byte)
		return string(state[:]), ok
	}
	return "", false
}

// sqliteConstraint is the low byte of all of SQLite's codes for a broken constraint.
const sqliteConstraint = 19

func isSQLiteConstraint(err error) bool {
	var code int64
	if coded, ok := err.(interface{ Code() int }); ok { // modernc.org/sqlite
		code = int64(coded.Code())
	} else if v := field(err, "Code"); v.CanInt() { // mattn/go-sqlite3
		code = v.Int()
	}
	if code&0xff != sqliteConstraint {
		return false
	}
	pkg, _ := typeName(err)
	return strings.Contains(pkg, "sqlite") || strings.Contains(err.Error(), "constraint failed")
}
