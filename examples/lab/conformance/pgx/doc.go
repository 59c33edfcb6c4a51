// Package pgxclient is pgx, as resilgen init wraps it.
//
//	pool.go: resilgen init github.com/jackc/pgx/v5/pgxpool.Pool
package pgxclient
