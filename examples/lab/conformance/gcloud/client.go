package gcloudclient

import (
	"context"

	secretmanager "cloud.google.com/go/secretmanager/apiv1"
	"cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	gax "github.com/googleapis/gax-go/v2"
)

//go:generate go tool resilgen

// Client is the methods of secretmanager.Client that are called through a wrapper.
//
//resil:client name=secretmanager.Client preset=gcloud
//resil:timeout 60s mode=observe // the library limits most calls itself, as gax.WithTimeout says; resilgen tune settles the rest
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type Client interface {
	AccessSecretVersion(ctx context.Context, req *secretmanagerpb.AccessSecretVersionRequest, opts ...gax.CallOption) (*secretmanagerpb.AccessSecretVersionResponse, error)
	AddSecretVersion(ctx context.Context, req *secretmanagerpb.AddSecretVersionRequest, opts ...gax.CallOption) (*secretmanagerpb.SecretVersion, error)
	Close() error
	//resil:skip // it has no error result to report a failure with
	ListSecretVersions(ctx context.Context, req *secretmanagerpb.ListSecretVersionsRequest, opts ...gax.CallOption) *secretmanager.SecretVersionIterator
}

var _ Client = (*secretmanager.Client)(nil)
