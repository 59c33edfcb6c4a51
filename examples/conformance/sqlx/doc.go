// Package sqlxclient is sqlx, as resilgen init wraps it.
package sqlxclient
