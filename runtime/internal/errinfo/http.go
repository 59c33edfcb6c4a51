package errinfo

import (
	"errors"
	"reflect"
	"slices"
	"strings"
)

// Status returns the HTTP status of an error in err's tree, or zero. It reads a
// method or field called StatusCode or HTTPStatusCode, the fields that statusFields lists,
// and the texts in which clients report a proxy's answer.
func Status(err error) int {
	var plain interface{ StatusCode() int }
	if errors.As(err, &plain) {
		return plain.StatusCode()
	}
	var aws interface{ HTTPStatusCode() int }
	if errors.As(err, &aws) {
		return aws.HTTPStatusCode()
	}
	status, found := find(err, statusInField)
	if !found {
		status, _ = find(err, statusInText)
	}
	return status
}

// statusKind leaves out the statuses that say less: a 404 from a proxy is no answer.
func statusKind(err error) Kind {
	switch Status(err) {
	case tooManyRequests, 502, 503, 504:
		return Transient
	}
	return Unknown
}

const tooManyRequests = 429

var statusFields = [][]string{{"StatusCode"}, {"HTTPStatusCode"}, {"HTTPStatus"}, {"Status"}, {"Response", "StatusCode"}, {"ErrStatus", "Code"}, {"Code"}}

func statusInField(err error) (int, bool) {
	for _, names := range statusFields {
		// SMTP and AMQP have codes of three digits too. Only HTTP's come with a body.
		if v := field(err, names...); v.CanInt() && v.Int() >= 100 && v.Int() < 600 && (names[0] != "Code" || field(err, "Body").IsValid()) {
			return int(v.Int()), true
		}
	}
	return 0, false
}

// headerFields are where clients keep a response's header.
var headerFields = [][]string{{"Response", "Header"}, {"LastResponse", "Header"}, {"RawResponse", "Header"}, {"Header"}}

// Header returns the header of the response that an error in err's tree holds, or nil.
func Header(err error) map[string][]string {
	header, _ := find(err, func(err error) (header map[string][]string, ok bool) {
		for _, names := range headerFields {
			if v := field(err, names...); v.IsValid() && v.CanInterface() && v.CanConvert(reflect.TypeOf(header)) {
				return v.Convert(reflect.TypeOf(header)).Interface().(map[string][]string), true
			}
		}
		return nil, false
	})
	return header
}

// lostTexts start the errors of net/http and x/net/http2 that have neither a type nor an exported name.
var lostTexts = []string{
	"http: server closed idle connection",
	"http2: client conn is closed",
	"http2: client conn not usable",
	"http2: client conn could not be established",
	"http2: client connection lost",
	"http2: Transport received Server's graceful shutdown GOAWAY",
	"http2: Transport received GOAWAY",
	"http2: Transport: cannot retry err",
	"Connection closed by foreign host", // what minio-go puts in place of io.EOF
}

// Interrupted reports whether an HTTP request lost its connection or its stream:
// a GOAWAY, a stream reset, or a connection that was found dead.
func Interrupted(err error) bool {
	return Has(err, isReset) || hasText(err, func(text string) bool {
		return slices.ContainsFunc(lostTexts, func(start string) bool { return strings.HasPrefix(text, start) })
	})
}

func isReset(err error) bool {
	pkg, name := typeName(err)
	return (pkg == "net/http" || strings.HasSuffix(pkg, "/http2")) && (strings.HasSuffix(name, "StreamError") || strings.HasSuffix(name, "GoAwayError"))
}
