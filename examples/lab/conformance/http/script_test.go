package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

// site is a client, and where it sends its requests.
type site struct {
	Client
	url string
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[site]{
		Serve: serve,
		Dial: func(t *testing.T, addr string, own time.Duration) site {
			return site{suite.Client(t, own), "http://" + addr}
		},
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain site) site {
			return site{suite.Must(NewResilientClient(reg, plain.Client)), plain.url}
		},
		Work: work,
		Held: func(ctx context.Context, s site) []string {
			return strings.Fields(suite.Must(s.send(ctx, "GET", "/notes", "")))
		},
		Write: func(ctx context.Context, s site, text string) error {
			return suite.Err(s.send(ctx, "POST", "/notes", text))
		},
		Read:  func(ctx context.Context, s site) error { return suite.Err(s.send(ctx, "GET", "/notes", "")) },
		Fault: suite.HTTPFault,
		Open: func(ctx context.Context, s site) func() error {
			return suite.Drain(suite.Must(s.Do(suite.Must(http.NewRequestWithContext(ctx, "GET", s.url+"/large", nil)))).Body) //nolint:bodyclose // Drain does
		},
	})
}

func serve(t *testing.T) string {
	var notes suite.Store
	mux := http.NewServeMux()
	mux.Handle("POST /moved", http.RedirectHandler("/notes", http.StatusTemporaryRedirect))
	mux.HandleFunc("GET /notes", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Join(notes.All(), " ")) })
	mux.HandleFunc("GET /large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 20<<20)) })
	mux.HandleFunc("POST /notes", func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 {
			w.WriteHeader(http.StatusLengthRequired)
			return
		}
		fmt.Fprint(w, notes.Add(string(suite.Must(io.ReadAll(r.Body)))))
	})
	return suite.ServeHTTP(t, mux)
}

func (s site) send(ctx context.Context, method, path, body string) (string, error) {
	return text(s.Do(suite.Must(http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body)))))
}

func text(resp *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = errors.New(resp.Status)
	}
	return string(body), err
}

func work(ctx context.Context, s site, log *suite.Log) {
	id, err := s.send(ctx, "POST", "/moved", "one")
	log.OK("Do, redirected", err, id)
	id, err = text(s.Post(s.url+"/moved", "text/plain", strings.NewReader("two")))
	log.OK("Post, redirected", err, id)
	large, err := s.send(ctx, "GET", "/large", "")
	log.OK("a download", err, len(large))
	log.Answer("404", suite.Err(s.send(ctx, "GET", "/missing", "")))
}
