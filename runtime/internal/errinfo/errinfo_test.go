package errinfo_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/resilgen/resilgen/runtime/internal/errinfo"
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
)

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
		},
		errinfo.Transient: {
			driver.ErrBadConn, postgres("08006"), postgres("53300"), postgres("57P01"), postgres("57P03"), &mysql{errAny, 1040, [5]byte([]byte("08004"))},
			aws{errAny, "ThrottlingException", 400}, aws{errAny, "RequestTimeout", 400}, minio{errAny, "RequestTimeout", 400},
		},
		errinfo.Failure: {postgres("53100"), postgres("57014"), postgres("XX000")},
		errinfo.Unknown: {
			errAny, sql.ErrTxDone, postgres("40003"), postgres("42601"), sqlite{errAny, 19}, (*mysql)(nil),
			aws{errAny, "Odd", 429}, aws{errAny, "InternalError", 500}, minio{errAny, "NoSuchKey", 404},
		},
	} {
		for _, err := range errs {
			if got := errinfo.KindOf(errors.Join(io.EOF, wrapped{err})); got != want {
				t.Errorf("%#v is of kind %d, want %d", err, got, want)
			}
		}
	}
}

type wrapped struct{ error }

func (w wrapped) Unwrap() error { return w.error }

func TestStatus(t *testing.T) {
	notFound := &http.Response{StatusCode: http.StatusNotFound}
	for want, errs := range map[int][]error{
		404: {aws{errAny, "", 404}, minio{errAny, "", 404}, &stripe{errAny, 404}, &github{errAny, notFound}, embedding{errAny, notFound}},
		0:   {errAny, &github{errAny, nil}, embedding{errAny, nil}, (*stripe)(nil), minio{errAny, "", 7}},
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
