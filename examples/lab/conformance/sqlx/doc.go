// Package sqlxclient is sqlx, as resilgen init wraps it.
//
//	db.go: resilgen init github.com/jmoiron/sqlx.DB
package sqlxclient
