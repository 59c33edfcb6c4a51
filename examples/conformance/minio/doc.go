// Package minioclient is minio-go, as resilgen init wraps it.
package minioclient
