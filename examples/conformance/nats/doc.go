// Package natsclient is NATS's client, as resilgen init wraps it.
package natsclient
