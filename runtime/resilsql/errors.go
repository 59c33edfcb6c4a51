// Package resilsql names classes of SQL errors, for error lists. It reads those
// of PostgreSQL, MySQL and SQLite, and imports none of their drivers.
package resilsql

import "github.com/resilgen/resilgen/runtime/internal/errinfo"

// Invalid matches bad data (SQLSTATE 22xxx) and a broken constraint (23xxx).
func Invalid(err error) bool { return errinfo.IsInvalid(errinfo.SQLState(err)) }

// Conflict matches a serialization failure (40001) and a deadlock (40P01). The
// server has rolled the transaction back, so retry only a whole transaction on it.
func Conflict(err error) bool { return errinfo.IsConflict(errinfo.SQLState(err)) }
