package errinfo_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"runtime"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
	"github.com/resilgen/resilgen/runtime/resil"
)

// These have the shapes of the libraries' errors. The conformance suite uses the real ones.
type (
	postgres string
	mysql    struct {
		error
		Number   uint16
		SQLState [5]byte
	}
	sqlite struct {
		error
		Code int
	}
	aws struct {
		error
		code   string
		status int
	}
	minio struct {
		error
		Code       string
		StatusCode int
	}
	stripe struct {
		error
		HTTPStatusCode int
	}
	github struct {
		error
		Response *http.Response
	}
	embedding struct {
		error
		*http.Response
	}
	google struct {
		error
		Code int
		Body string
	}
	kubernetes struct {
		error
		ErrStatus struct{ Code int32 }
	}
	elastic struct {
		error
		Status int
	}
	bun     string
	rueidis string
	twirp   string
)

func (b bun) Error() string              { return string(b) }
func (b bun) Field(key byte) string      { return map[byte]string{'C': string(b)}[key] }
func (r rueidis) Error() string          { return string(r) }
func (rueidis) IsClusterDown() bool      { return false }
func (t twirp) Error() string            { return "twirp error" }
func (t twirp) Code() string             { return string(t) }
func (twirp) MetaMap() map[string]string { return nil }

func (p postgres) Error() string    { return string(p) }
func (p postgres) SQLState() string { return string(p) }
func (a aws) ErrorCode() string     { return a.code }
func (a aws) HTTPStatusCode() int   { return a.status }

var errAny = errors.New("no")

func TestKindOf(t *testing.T) {
	for want, errs := range map[errinfo.Kind][]error{
		errinfo.Answer: {
			sql.ErrNoRows, errors.New("no rows in result set"), postgres("22012"), postgres("23505"), postgres("40001"), postgres("40P01"),
			&mysql{errAny, 1062, [5]byte{}}, &mysql{errAny, 3819, [5]byte([]byte("HY000"))}, &mysql{errAny, 1264, [5]byte([]byte("22003"))},
			sqlite{errors.New("UNIQUE constraint failed: t.id"), 19}, aws{errAny, "NoSuchKey", 404},
			&mysql{errAny, 1153, [5]byte([]byte("08S01"))}, bun("23505"), rueidis("WRONGTYPE no list"),
		},
		errinfo.Transient: {
			postgres("25006"), &mysql{errAny, 1290, [5]byte([]byte("HY000"))}, bun("57P01"), rueidis("LOADING the dataset"),
			aws{errAny, "Odd", 429}, &stripe{errAny, 502}, google{errAny, 503, ""}, elastic{errAny, 504},
			twirp("unavailable"), status.Error(codes.Unavailable, "down"),
			driver.ErrBadConn, postgres("08006"), postgres("53300"), postgres("57P01"), postgres("57P03"), &mysql{errAny, 1040, [5]byte([]byte("08004"))},
			aws{errAny, "ThrottlingException", 400}, aws{errAny, "RequestTimeout", 400}, minio{errAny, "RequestTimeout", 400},
		},
		errinfo.Failure: {
			postgres("53100"), postgres("57014"), postgres("XX000"), &mysql{errAny, 1114, [5]byte([]byte("HY000"))}, &mysql{errAny, 3024, [5]byte([]byte("HY000"))},
			twirp("internal"), status.Error(codes.DataLoss, "lost"), &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}},
		},
		errinfo.Unknown: {
			errAny, sql.ErrTxDone, postgres("40003"), postgres("42601"), sqlite{errAny, 19}, (*mysql)(nil),
			aws{errAny, "InternalError", 500}, minio{errAny, "NoSuchKey", 404}, &textproto.Error{Code: 503}, &net.DNSError{IsNotFound: true},
			twirp("not_found"), status.Error(codes.NotFound, "no"), &resil.Error{Err: errors.Join(resil.ErrOpen, status.Error(codes.Unavailable, "open"))},
		},
	} {
		for _, err := range errs {
			if got := errinfo.KindOf(errors.Join(io.EOF, wrapped{err})); got != want {
				t.Errorf("%#v is of kind %d, want %d", err, got, want)
			}
		}
	}
}

func TestUnreachableIsTransient(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Winsock has its own numbers")
	}
	for _, errno := range []error{syscall.EHOSTUNREACH, syscall.ENETUNREACH} {
		if err := (&net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}); !resil.Transient(err) {
			t.Errorf("%v is not transient", err)
		}
	}
}

type batch []error

func (batch) Error() string { return "some failed" }

func TestPartsOfABatchAreSeen(t *testing.T) {
	if err := errinfo.WithParts(wrapped{batch{nil, io.EOF}}); !errors.Is(err, io.EOF) || !errors.As(err, new(batch)) {
		t.Errorf("got %#v, want the batch and its part", err)
	}
}

type wrapped struct{ error }

func (w wrapped) Unwrap() error { return w.error }

func TestStatus(t *testing.T) {
	notFound := &http.Response{StatusCode: http.StatusNotFound}
	for want, errs := range map[int][]error{
		404: {
			aws{errAny, "", 404}, minio{errAny, "", 404}, &stripe{errAny, 404}, &github{errAny, notFound}, embedding{errAny, notFound},
			google{errAny, 404, ""}, kubernetes{errAny, struct{ Code int32 }{404}}, elastic{errAny, 404},
		},
		0: {errAny, &textproto.Error{Code: 550}, &github{errAny, nil}, embedding{errAny, nil}, (*stripe)(nil), minio{errAny, "", 7}},
	} {
		for _, err := range errs {
			if got := errinfo.Status(wrapped{err}); got != want {
				t.Errorf("%#v has the status %d, want %d", err, got, want)
			}
		}
	}
}

func TestStreamResetIsAnInterruption(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	_, err := server.Client().Get(server.URL) //nolint:bodyclose // there is no response
	if err == nil || !errinfo.Interrupted(err) {
		t.Errorf("got %v, want an interruption", err)
	}
	if err := fmt.Errorf("get: %w", errors.New("http2: unsupported scheme")); errinfo.Interrupted(err) {
		t.Errorf("%v is taken for an interruption", err)
	}
}
