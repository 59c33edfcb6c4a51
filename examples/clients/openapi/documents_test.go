package openapiclient

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/examples/clients/internal/clienttest"
	"github.com/resilgen/resilgen/examples/clients/openapi/api"
	"github.com/resilgen/resilgen/runtime/resil"
)

var (
	large     = api.Document{Text: hex.EncodeToString(clienttest.Payload(clienttest.MiB))}
	largeJSON = []byte(`{"text":"` + large.Text + `"}`)
	small     = api.Document{Text: "hello"}
)

type fixture struct {
	*clienttest.Server
	reg     *resil.Registry
	decoded Documents
	raw     RawDocuments
}

func start(t *testing.T) fixture {
	t.Helper()
	mux := http.NewServeMux()
	for id, document := range map[string]api.Document{"large": large, "small": small} {
		mux.HandleFunc("GET /documents/"+id, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(document)
		})
	}
	mux.HandleFunc("GET /documents/{id}", http.NotFound)
	mux.HandleFunc("PUT /documents/{id}", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("POST /documents", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) })

	f := fixture{Server: clienttest.Serve(t, mux), reg: clienttest.NewRegistry(t)}
	client, err := api.NewClientWithResponses(f.URL, api.WithHTTPClient(f.Client()))
	clienttest.Check(t, err)
	f.decoded, err = NewResilientDocuments(f.reg, client)
	clienttest.Check(t, err)
	f.raw, err = NewResilientRawDocuments(f.reg, client)
	clienttest.Check(t, err)
	return f
}

func TestStatusInsideADecodedResponseIsRetried(t *testing.T) {
	f := start(t)
	f.Next(clienttest.Fail, clienttest.Fail)
	res, err := f.decoded.GetDocumentWithResponse(t.Context(), "large")
	clienttest.Check(t, err)
	if res.JSON200 == nil || *res.JSON200 != large || f.Requests() != 3 {
		t.Errorf("got %s with %d bytes after %d requests", res.Status(), len(res.Body), f.Requests())
	}
}

func TestCreateIsSentOnceAndItsFailureIsReadable(t *testing.T) {
	f := start(t)
	f.Next(clienttest.Fail)
	res, err := f.decoded.CreateDocumentWithResponse(t.Context(), large)
	clienttest.Check(t, err)
	if res.StatusCode() != http.StatusServiceUnavailable || string(res.Body) != clienttest.FailurePage || f.Requests() != 1 {
		t.Errorf("got %s %q after %d requests", res.Status(), res.Body, f.Requests())
	}
}

func TestNotFoundIsAnAnswer(t *testing.T) {
	f := start(t)
	res, err := f.decoded.GetDocumentWithResponse(t.Context(), "missing")
	clienttest.Check(t, err)
	outcomes := clienttest.Stats(t, f.reg, "GetDocumentWithResponse").Outcomes
	if res.StatusCode() != http.StatusNotFound || outcomes["expected"] != 1 || f.Requests() != 1 {
		t.Errorf("got %s and the outcomes %v after %d requests", res.Status(), outcomes, f.Requests())
	}
}

func TestRawBodyOutlastsTheTimeout(t *testing.T) {
	f := start(t)
	resp, err := f.raw.GetDocument(t.Context(), "large")
	clienttest.Check(t, err)
	defer resp.Body.Close()
	clienttest.OutlastTimeout(t, f.reg, "GetDocument")
	body, err := io.ReadAll(resp.Body)
	clienttest.Check(t, err)
	clienttest.Same(t, "the body", bytes.TrimSpace(body), largeJSON)
}

func TestReaderIsSentWholeOrNotAgain(t *testing.T) {
	const preamble = "read before the call"
	partlyRead := io.NewSectionReader(strings.NewReader(preamble+string(largeJSON)), 0, int64(len(preamble)+len(largeJSON)))
	_, err := io.CopyN(io.Discard, partlyRead, int64(len(preamble)))
	clienttest.Check(t, err)

	for name, test := range map[string]struct {
		body             io.Reader
		status, requests int
	}{
		"in memory":       {bytes.NewReader(largeJSON), http.StatusNoContent, 2},
		"from the middle": {partlyRead, http.StatusNoContent, 2},
		"unable to seek":  {io.MultiReader(bytes.NewReader(largeJSON)), http.StatusServiceUnavailable, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.Next(clienttest.Fail)
			res, err := f.decoded.PutDocumentWithBodyWithResponse(t.Context(), "large", "application/json", test.body)
			clienttest.Check(t, err)
			if res.StatusCode() != test.status || f.Requests() != test.requests {
				t.Errorf("got %s after %d requests", res.Status(), f.Requests())
			}
			for _, received := range f.Received() {
				clienttest.Same(t, "the request's body", received.Body, largeJSON)
			}
		})
	}
}

// http.NewRequest finds the length by the reader's concrete type.
func TestReaderInMemoryKeepsItsContentLength(t *testing.T) {
	f := start(t)
	f.Next(clienttest.Fail)
	_, err := f.decoded.PutDocumentWithBodyWithResponse(t.Context(), "large", "application/json", bytes.NewReader(largeJSON))
	clienttest.Check(t, err)
	for i, received := range f.Received() {
		if received.ContentLength != int64(len(largeJSON)) {
			t.Errorf("request %d has the length %d, want %d", i+1, received.ContentLength, len(largeJSON))
		}
	}
}

func TestDocumentsLeaveNothingOver(t *testing.T) {
	f := start(t)
	f.Every(23, clienttest.Fail)
	judge := func(res interface{ StatusCode() int }, err error) error {
		if err == nil && res.StatusCode() >= http.StatusBadRequest {
			return errors.New(http.StatusText(res.StatusCode()))
		}
		return err
	}
	clienttest.Soak{Registry: f.reg, Connections: f.BusyConnections(f.Client()), Calls: []func(context.Context) error{
		func(ctx context.Context) error { return judge(f.decoded.GetDocumentWithResponse(ctx, "small")) },
		func(ctx context.Context) error { return judge(f.decoded.CreateDocumentWithResponse(ctx, small)) },
		func(ctx context.Context) error {
			return judge(f.decoded.PutDocumentWithBodyWithResponse(ctx, "small", "application/json", strings.NewReader(`{"text":""}`)))
		},
		func(ctx context.Context) error {
			resp, err := f.raw.GetDocument(ctx, "small") //nolint:bodyclose // the parser does
			if err != nil {
				return err
			}
			return judge(api.ParseGetDocumentResponse(resp))
		},
	}}.Run(t)
}
