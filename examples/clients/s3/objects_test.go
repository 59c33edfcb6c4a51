package s3client

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

const bucket = "bucket"

var large = clienttest.Payload(2 * clienttest.MiB)

type fixture struct {
	*clienttest.Server
	options s3.Options
	reg     *resil.Registry
	objects Objects
}

func start(t *testing.T) fixture {
	t.Helper()
	backend := s3mem.New()
	clienttest.Check(t, backend.CreateBucket(bucket))
	f := fixture{Server: clienttest.Serve(t, gofakes3.New(backend).Server()), reg: clienttest.NewRegistry(t)}
	// Everything is given here, so the SDK looks for no file, variable or metadata service.
	f.options = s3.Options{
		Region: "test", BaseEndpoint: &f.URL, UsePathStyle: true, HTTPClient: f.Client(),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
		}),
	}
	var err error
	f.objects, err = NewObjects(f.reg, f.options)
	clienttest.Check(t, err)
	return f
}

func named(key string) *s3.GetObjectInput { return &s3.GetObjectInput{Bucket: new(bucket), Key: &key} }

func (f fixture) put(ctx context.Context, key string, body io.Reader, opts ...func(*s3.Options)) error {
	_, err := f.objects.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucket), Key: &key, Body: body}, opts...)
	return err
}

func (f fixture) get(ctx context.Context, key string) ([]byte, error) {
	out, err := f.objects.GetObject(ctx, named(key))
	if err != nil {
		return nil, err
	}
	defer out.Body.Close()
	return io.ReadAll(out.Body)
}

func TestBodyOutlastsTheTimeout(t *testing.T) {
	f := start(t)
	clienttest.Check(t, f.put(t.Context(), "large", bytes.NewReader(large)))
	f.Next(clienttest.Fail)
	out, err := f.objects.GetObject(t.Context(), named("large"))
	clienttest.Check(t, err)
	defer out.Body.Close()
	clienttest.OutlastTimeout(t, f.reg, "GetObject")
	body, err := io.ReadAll(out.Body)
	clienttest.Check(t, err)
	clienttest.Same(t, "the object", body, large)
}

func TestEachAttemptUploadsTheWholeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	clienttest.Check(t, os.WriteFile(path, large, 0o666))
	file, err := os.Open(path)
	clienttest.Check(t, err)
	defer file.Close()

	f := start(t)
	f.Next(clienttest.Fail, clienttest.Cut)
	in := &s3.PutObjectInput{Bucket: new(bucket), Key: new("large"), Body: file}
	_, err = f.objects.PutObject(t.Context(), in)
	if err != nil || f.Requests() != 3 || in.Body != file {
		t.Fatalf("got %v after %d requests, and the input's body is a %T", err, f.Requests(), in.Body)
	}
	for _, received := range f.Received() {
		clienttest.Same(t, "the upload", received.Body, large)
	}
	stored, err := f.get(t.Context(), "large")
	clienttest.Check(t, err)
	clienttest.Same(t, "the object", stored, large)
}

func TestBodyThatCannotSeekIsUploadedOnce(t *testing.T) {
	f := start(t)
	f.Next(clienttest.Fail)
	// Without TLS the SDK sends such a body only if it need not hash it first.
	err := f.put(t.Context(), "large", bytes.NewBuffer(large), s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware),
		func(o *s3.Options) { o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired })
	if resil.StatusCode(err) != http.StatusServiceUnavailable || f.Requests() != 1 {
		t.Errorf("got %v after %d requests", err, f.Requests())
	}
}

func TestMissingObjectIsAnAnswer(t *testing.T) {
	f := start(t)
	_, err := f.get(t.Context(), "missing")
	if outcomes := clienttest.Stats(t, f.reg, "GetObject").Outcomes; !resilimpl.As[*types.NoSuchKey](err) || outcomes["expected"] != 1 {
		t.Errorf("got %v and the outcomes %v", err, outcomes)
	}
}

func TestSDKsOwnAttemptsMultiplyUnlessTurnedOff(t *testing.T) {
	f := start(t)
	f.Every(1, clienttest.Fail)
	if _, err := f.get(t.Context(), "any"); resil.StatusCode(err) != http.StatusServiceUnavailable || f.Requests() != 3 {
		t.Errorf("with RetryMaxAttempts 1: got %v after %d requests, want 3", err, f.Requests())
	}

	f = start(t)
	f.Every(1, clienttest.Fail)
	// The default retryer, with only its pauses cut short.
	client := s3.New(f.options)
	withoutPauses := func(o *s3.Options) { o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, time.Millisecond) }
	objects, err := NewResilientObjects(clienttest.NewRegistry(t), client)
	clienttest.Check(t, err)
	if _, err := objects.GetObject(t.Context(), named("any"), withoutPauses); err == nil || f.Requests() != 9 {
		t.Errorf("by default: got %v after %d requests, want 9", err, f.Requests())
	}
}

func TestObjectsLeaveNothingOver(t *testing.T) {
	f := start(t)
	clienttest.Check(t, f.put(t.Context(), "small", strings.NewReader("hello")))
	f.Every(23, clienttest.Fail)
	getSmall := func(ctx context.Context) error {
		_, err := f.get(ctx, "small")
		return err
	}
	putSmall := func(ctx context.Context) error { return f.put(ctx, "other", strings.NewReader("hello")) }
	closeUnread := func(ctx context.Context) error {
		out, err := f.objects.GetObject(ctx, named("small"))
		if err != nil {
			return err
		}
		return out.Body.Close()
	}
	getMissing := func(ctx context.Context) error {
		_, err := f.get(ctx, "missing")
		return err
	}
	clienttest.Soak{
		Registry: f.reg, Connections: f.BusyConnections(f.Client()),
		Calls: []func(context.Context) error{getSmall, putSmall, getSmall, putSmall, closeUnread, getMissing},
	}.Run(t)
}
