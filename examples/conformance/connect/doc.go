// Package connectclient is connect, as resilgen init wraps it.
package connectclient
