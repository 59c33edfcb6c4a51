// Package connectclient is connect, as resilgen init wraps it.
//
//	fileserviceclient.go: resilgen init github.com/resilgen/resilgen/examples/clients/filesv1/filesv1connect.FileServiceClient
package connectclient
