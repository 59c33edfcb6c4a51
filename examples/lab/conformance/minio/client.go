package minioclient

import (
	"context"
	"io"

	minio "github.com/minio/minio-go/v7"
)

//go:generate go tool resilgen

// Client is the methods of minio.Client that are called through a wrapper.
//
//resil:client name=minio.Client
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type Client interface {
	//resil:timeout covers=open // limits getting the result, not reading it
	GetObject(ctx context.Context, bucketName string, objectName string, opts minio.GetObjectOptions) (*minio.Object, error)
	//resil:skip // it has no error result to report a failure with
	ListObjects(ctx context.Context, bucketName string, opts minio.ListObjectsOptions) <-chan minio.ObjectInfo
	//resil:timeout off // it takes as long as the object's size needs
	PutObject(ctx context.Context, bucketName string, objectName string, reader io.Reader, size int64, opts minio.PutObjectOptions) (minio.UploadInfo, error)
	StatObject(ctx context.Context, bucketName string, objectName string, opts minio.StatObjectOptions) (minio.ObjectInfo, error)
}

var _ Client = (*minio.Client)(nil)
