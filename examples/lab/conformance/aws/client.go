package awsclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

//go:generate go tool resilgen

// Client is the methods of s3.Client that are called through a wrapper.
//
//resil:client name=s3.Client
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type Client interface {
	//resil:timeout covers=open // limits getting the result, not reading it
	GetObject(ctx context.Context, params *s3.GetObjectInput, optFns ...func(*s3.Options)) (*s3.GetObjectOutput, error)
	HeadObject(ctx context.Context, params *s3.HeadObjectInput, optFns ...func(*s3.Options)) (*s3.HeadObjectOutput, error)
	ListObjectVersions(ctx context.Context, params *s3.ListObjectVersionsInput, optFns ...func(*s3.Options)) (*s3.ListObjectVersionsOutput, error)
	//resil:timeout off // it takes as long as the object's size needs
	PutObject(ctx context.Context, params *s3.PutObjectInput, optFns ...func(*s3.Options)) (*s3.PutObjectOutput, error)
}

var _ Client = (*s3.Client)(nil)
