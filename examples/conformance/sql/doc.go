// Package sqlclient is database/sql, as resilgen init wraps it.
package sqlclient

import _ "github.com/go-sql-driver/mysql" // the wrapper names the errors of a driver that its package has
