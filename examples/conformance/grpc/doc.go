// Package grpcclient is gRPC, as resilgen init wraps it.
package grpcclient
