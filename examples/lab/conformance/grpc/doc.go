// Package grpcclient is gRPC, as resilgen init wraps it.
//
//	fileserviceclient.go: resilgen init github.com/resilgen/resilgen/examples/clients/filesv1.FileServiceClient
package grpcclient
