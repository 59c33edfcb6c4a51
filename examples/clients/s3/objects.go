// Package s3client guards the AWS SDK's S3 client, through a narrow interface.
package s3client

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/resilgen/resilgen/runtime/resil"
)

//go:generate go tool resilgen

// Objects is the part of *s3.Client that this program uses.
//
//resil:retry backoff=20ms
//resil:breaker
//resil:pool size=50
type Objects interface {
	// GetObject gets 2s for the headers. The body takes as long as it needs.
	//
	//resil:timeout 2s covers=open
	//resil:idempotent
	GetObject(ctx context.Context, in *s3.GetObjectInput, opts ...func(*s3.Options)) (*s3.GetObjectOutput, error)

	// PutObject is retried if its body can seek.
	//
	//resil:timeout 30s
	//resil:idempotent
	PutObject(ctx context.Context, in *s3.PutObjectInput, opts ...func(*s3.Options)) (*s3.PutObjectOutput, error)
}

// NewObjects returns a guarded client whose only retries are the wrapper's.
func NewObjects(reg *resil.Registry, options s3.Options) (Objects, error) {
	options.RetryMaxAttempts = 1
	return NewResilientObjects(reg, s3.New(options))
}
