package awsclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

var bucket = aws.String(suite.Bucket)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Client]{
		Serve:      suite.ServeS3,
		Dial:       dial(1),
		Defaults:   dial(0),
		OwnTimeout: suite.ShorterWins,
		Wrap:       func(reg *resil.Registry, plain Client) Client { return suite.Must(NewResilientClient(reg, plain)) },
		Work:       work,
		Held: func(ctx context.Context, c Client) (keys []string) {
			for _, version := range suite.Must(c.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: bucket})).Versions {
				keys = append(keys, fmt.Sprint(*version.Key, *version.Size))
			}
			return keys
		},
		Write:   func(ctx context.Context, c Client, text string) error { return put(ctx, c, text, nil) },
		Untimed: true,
		Read:    func(ctx context.Context, c Client) error { return head(ctx, c, "large") },
		Fault:   suite.HTTPFault,
		Open: func(ctx context.Context, c Client) func() error {
			return suite.Drain(suite.Must(c.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: aws.String("large")})).Body)
		},
	})
}

func dial(attempts int) func(*testing.T, string, time.Duration) Client {
	return func(t *testing.T, addr string, own time.Duration) Client {
		return s3.New(s3.Options{
			BaseEndpoint: aws.String("http://" + addr), UsePathStyle: true, Region: "test", RetryMaxAttempts: attempts,
			HTTPClient: suite.Client(t, own),
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
			}),
		})
	}
}

func put(ctx context.Context, c Client, key string, data []byte) error {
	return suite.Err(c.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: bytes.NewReader(data)}))
}

func head(ctx context.Context, c Client, key string) error {
	return suite.Err(c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: &key}))
}

func work(ctx context.Context, c Client, log *suite.Log) {
	log.OK("PutObject", put(ctx, c, "large", make([]byte, 20<<20)))
	object, err := c.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: aws.String("large")})
	log.OK("GetObject", err)
	size, err := io.Copy(io.Discard, object.Body)
	log.OK("its body", errors.Join(err, object.Body.Close()), size)
	log.Answer("not modified", suite.Err(c.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: aws.String("large"), IfNoneMatch: object.ETag})))
	log.Answer("no key", head(ctx, c, "missing"))
}

func TestThrottlingIsTransientAndOther400sAreAnswers(t *testing.T) {
	for code, want := range map[string]string{"Throttling": "failed", "RequestTimeout": "failed", "InvalidArgument": "expected"} {
		addr := suite.ServeHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
		}))
		reg := resil.NewRegistry()
		err := put(t.Context(), suite.Must(NewResilientClient(reg, dial(1)(t, addr, 0))), "key", nil)
		if got := suite.Outcomes(reg); got[want] != 1 || resil.Transient(err) != (want == "failed") {
			t.Errorf("%v was counted as %v, want %s", err, got, want)
		}
	}
}
