// Package pgxclient is pgx, as resilgen init wraps it.
package pgxclient
