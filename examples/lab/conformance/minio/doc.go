// Package minioclient is minio-go, as resilgen init wraps it.
//
//	client.go: resilgen init github.com/minio/minio-go/v7.Client --methods GetObject,ListObjects,PutObject,StatObject
package minioclient
