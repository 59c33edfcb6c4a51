// Package mongoclient is MongoDB's driver, as resilgen init wraps it.
package mongoclient
