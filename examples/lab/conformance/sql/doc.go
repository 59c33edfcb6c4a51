// Package sqlclient is database/sql, as resilgen init wraps it.
//
//	db.go: resilgen init database/sql.DB
package sqlclient

import _ "github.com/go-sql-driver/mysql" // the wrapper names the errors of a driver that its package has
