// Package resilsql is resilgen's adapter for database/sql and pgx. Generated
// code uses it for interfaces whose package imports either. It reads SQLSTATE
// from errors with a SQLState method, as those of pgx have.
package resilsql

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Preset expects a missing row, bad data (22xxx), a broken constraint (23xxx) and a [Conflict].
var Preset = &resilimpl.Preset{Expected: func(err error) bool {
	code := sqlState(err)
	return isNoRows(err) || strings.HasPrefix(code, "22") || strings.HasPrefix(code, "23") || Conflict(err)
}}

// Transient matches a bad connection, a connection exception (08xxx), too many
// connections (53300), and a server that is shutting down (57P01) or takes no
// connections yet (57P03), as after every restart.
func Transient(err error) bool {
	code := sqlState(err)
	return errors.Is(err, driver.ErrBadConn) || strings.HasPrefix(code, "08") ||
		code == "53300" || code == "57P01" || code == "57P03"
}

// Conflict matches a serialization failure (40001) and a deadlock (40P01). The
// server has rolled the transaction back, so retry only a whole transaction on it.
func Conflict(err error) bool {
	code := sqlState(err)
	return code == "40001" || code == "40P01"
}

func sqlState(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	return ""
}

// isNoRows goes by the text as well, because pgx.ErrNoRows wraps sql.ErrNoRows
// only in recent versions, and importing pgx would put it in every user's build.
func isNoRows(err error) bool {
	return errors.Is(err, sql.ErrNoRows) || strings.HasSuffix(err.Error(), "no rows in result set")
}
