package elasticsearchclient

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v9/esapi"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

// The library's root package adds only a check of the product to this transport, and takes minutes to compile.
func Test(t *testing.T) {
	suite.Run(t, suite.Script[Transport]{
		Serve:      serve,
		Dial:       dial(elastictransport.WithDisableRetry()),
		Defaults:   dial(),
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain Transport) Transport {
			return suite.Must(NewResilientTransport(reg, plain))
		},
		Work: work,
		Held: func(ctx context.Context, c Transport) []string {
			return strings.Fields(suite.Must(send(ctx, c, esapi.SearchRequest{Index: []string{"notes"}})))
		},
		Write: index,
		Read: func(ctx context.Context, c Transport) error {
			return suite.Err(send(ctx, c, esapi.SearchRequest{Index: []string{"notes"}}))
		},
		Await: func(ctx context.Context, c Transport, _ string) error {
			return suite.Err(send(ctx, c, esapi.ClusterHealthRequest{WaitForStatus: "green"}))
		},
		Fault: suite.HTTPFault,
		Open: func(ctx context.Context, c Transport) func() error {
			return suite.Drain(suite.Must(esapi.SearchRequest{Index: []string{"notes"}}.Do(ctx, c)).Body)
		},
	})
}

func dial(retries ...elastictransport.Option) func(*testing.T, string, time.Duration) Transport {
	return func(t *testing.T, addr string, own time.Duration) Transport {
		transport := suite.Transport(t)
		transport.ResponseHeaderTimeout = own
		return suite.Must(elastictransport.NewClient(append(retries,
			elastictransport.WithURLs(&url.URL{Scheme: "http", Host: addr}), elastictransport.WithTransport(transport))...))
	}
}

func send(ctx context.Context, c Transport, request esapi.Request) (string, error) {
	response, err := request.Do(ctx, c)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.IsError() {
		return "", errors.New(response.Status())
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func index(ctx context.Context, c Transport, text string) error {
	return suite.Err(send(ctx, c, esapi.IndexRequest{Index: "notes", Body: strings.NewReader(text)}))
}

// serve has a cluster that turns green when a document comes.
func serve(t *testing.T) string {
	var store suite.Store
	green := make(chan struct{})
	mux := http.NewServeMux()
	mux.HandleFunc("POST /notes/_doc", func(_ http.ResponseWriter, r *http.Request) {
		store.Add(string(suite.Must(io.ReadAll(r.Body))))
		select {
		case green <- struct{}{}:
		default:
		}
	})
	mux.HandleFunc("/notes/_search", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Join(store.All(), " ")) // the client has gone
	})
	mux.HandleFunc("GET /_cluster/health", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-green:
		case <-r.Context().Done():
		}
	})
	return suite.ServeHTTP(t, mux)
}

func work(ctx context.Context, c Transport, log *suite.Log) {
	log.OK("Index", errors.Join(index(ctx, c, "one"), index(ctx, c, strings.Repeat("long", 1<<18))))
	log.Answer("no document", suite.Err(send(ctx, c, esapi.GetRequest{Index: "notes", DocumentID: "missing"})))
	found, err := send(ctx, c, esapi.SearchRequest{Index: []string{"notes"}})
	log.OK("Search", err, len(found))
	_, traced := any(c).(esapi.Instrumented)
	log.Note("the library finds its tracing", traced)
}
