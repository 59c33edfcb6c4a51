package minioclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Client]{
		Serve:      suite.ServeS3,
		Dial:       dial(1),
		Defaults:   dial(0),
		OwnTimeout: suite.ShorterWins,
		Wrap:       func(reg *resil.Registry, plain Client) Client { return suite.Must(NewResilientClient(reg, plain)) },
		Work:       work,
		Held: func(ctx context.Context, c Client) (keys []string) {
			for object := range c.ListObjects(ctx, suite.Bucket, minio.ListObjectsOptions{WithVersions: true}) {
				suite.Check(object.Err)
				keys = append(keys, fmt.Sprint(object.Key, object.Size))
			}
			return keys
		},
		Write:   func(ctx context.Context, c Client, text string) error { return put(ctx, c, text, 1) },
		Untimed: true,
		Read:    func(ctx context.Context, c Client) error { return stat(ctx, c, "large") },
		Fault:   suite.HTTPFault,
		Open: func(ctx context.Context, c Client) func() error {
			object := suite.Must(c.GetObject(ctx, suite.Bucket, "large", minio.GetObjectOptions{}))
			suite.Must(object.Read(make([]byte, 1)))
			return suite.Drain(object)
		},
	})
}

func dial(attempts int) func(*testing.T, string, time.Duration) Client {
	return func(t *testing.T, addr string, own time.Duration) Client {
		transport := suite.Transport(t)
		transport.ResponseHeaderTimeout = own
		return suite.Must(minio.New(addr, &minio.Options{
			Creds: credentials.NewStaticV4("test", "test", ""), Region: "test", MaxRetries: attempts, Transport: transport,
		}))
	}
}

func put(ctx context.Context, c Client, key string, size int64) error {
	return suite.Err(c.PutObject(ctx, suite.Bucket, key, bytes.NewReader(make([]byte, size)), size, minio.PutObjectOptions{}))
}

func stat(ctx context.Context, c Client, key string) error {
	return suite.Err(c.StatObject(ctx, suite.Bucket, key, minio.StatObjectOptions{}))
}

// download reads an object, whose request is sent only then.
func download(ctx context.Context, c Client, key string) (int64, error) {
	object, err := c.GetObject(ctx, suite.Bucket, key, minio.GetObjectOptions{})
	if err != nil {
		return 0, err
	}
	defer object.Close()
	return io.Copy(io.Discard, object)
}

func work(ctx context.Context, c Client, log *suite.Log) {
	log.OK("PutObject", put(ctx, c, "large", 10<<20))
	size, err := download(ctx, c, "large")
	log.OK("GetObject", err, size)
	log.Unseen("GetObject of no key", suite.Err(download(ctx, c, "missing")))
	log.Answer("StatObject of no key", stat(ctx, c, "missing"))
}
