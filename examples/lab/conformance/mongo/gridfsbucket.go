package mongoclient

import (
	"context"
	"io"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// GridFSBucket is the methods of mongo.GridFSBucket that are called through a wrapper.
//
//resil:client name=mongo.GridFSBucket preset=mongo
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker wait=5s // calls are held through a restart
//resil:expect mongo.ErrNoDocuments // and the library's other answers, which resilgen explain lists
type GridFSBucket interface {
	Delete(ctx context.Context, fileID any) error
	//resil:timeout off // it takes as long as the file's size needs
	DownloadToStream(ctx context.Context, fileID any, stream io.Writer) (int64, error)
	//resil:timeout off // it takes as long as the file's size needs
	DownloadToStreamByName(ctx context.Context, filename string, stream io.Writer, opts ...options.Lister[options.GridFSNameOptions]) (int64, error)
	Drop(ctx context.Context) error
	//resil:timeout covers=open // limits getting the result, not reading it
	Find(ctx context.Context, filter any, opts ...options.Lister[options.GridFSFindOptions]) (*mongo.Cursor, error)
	GetChunksCollection() *mongo.Collection
	GetFilesCollection() *mongo.Collection
	//resil:timeout covers=open // limits getting the result, not reading it
	OpenDownloadStream(ctx context.Context, fileID any) (*mongo.GridFSDownloadStream, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	OpenDownloadStreamByName(ctx context.Context, filename string, opts ...options.Lister[options.GridFSNameOptions]) (*mongo.GridFSDownloadStream, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	OpenUploadStream(ctx context.Context, filename string, opts ...options.Lister[options.GridFSUploadOptions]) (*mongo.GridFSUploadStream, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	OpenUploadStreamWithID(ctx context.Context, fileID any, filename string, opts ...options.Lister[options.GridFSUploadOptions]) (*mongo.GridFSUploadStream, error)
	Rename(ctx context.Context, fileID any, newFilename string) error
	//resil:timeout off // it takes as long as the file's size needs
	UploadFromStream(ctx context.Context, filename string, source io.Reader, opts ...options.Lister[options.GridFSUploadOptions]) (bson.ObjectID, error)
	//resil:timeout off // it takes as long as the file's size needs
	UploadFromStreamWithID(ctx context.Context, fileID any, filename string, source io.Reader, opts ...options.Lister[options.GridFSUploadOptions]) error
}

var _ GridFSBucket = (*mongo.GridFSBucket)(nil)
