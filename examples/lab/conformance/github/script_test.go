package githubclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[GistsService]{
		Serve:      serve,
		Dial:       dial,
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain GistsService) GistsService {
			return suite.Must(NewResilientGistsService(reg, plain))
		},
		Work:  work,
		Held:  func(ctx context.Context, gists GistsService) []string { return suite.Must(list(ctx, gists)) },
		Write: comment,
		Read:  func(ctx context.Context, gists GistsService) error { return get(ctx, gists, "one") },
		Fault: suite.HTTPFault,
	})
}

func dial(t *testing.T, addr string, own time.Duration) GistsService {
	url := "http://" + addr + "/"
	return suite.Must(github.NewClient(github.WithURLs(&url, &url), github.WithAuthToken("test"), github.WithHTTPClient(suite.Client(t, own)))).Gists
}

func serve(t *testing.T) string {
	var comments suite.Store
	mux := http.NewServeMux()
	mux.HandleFunc("GET /gists/one", func(w http.ResponseWriter, _ *http.Request) { suite.Reply(w, http.StatusOK, suite.Object{"id": "one"}) })
	mux.HandleFunc("GET /gists/pending", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	mux.HandleFunc("GET /gists/limited", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Ratelimit-Remaining", "0")
		suite.Reply(w, http.StatusForbidden, suite.Object{})
	})
	mux.HandleFunc("POST /gists/one/comments", func(w http.ResponseWriter, r *http.Request) {
		suite.Reply(w, http.StatusCreated, suite.Object{"id": comments.Add(string(suite.Must(io.ReadAll(r.Body))))})
	})
	mux.HandleFunc("GET /gists/one/comments", func(w http.ResponseWriter, r *http.Request) {
		page, all := suite.Must(strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))), comments.All()
		if page < len(all) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, page+1))
		}
		suite.Reply(w, http.StatusOK, []suite.Object{{"body": all[page-1]}})
	})
	return suite.ServeHTTP(t, mux)
}

func get(ctx context.Context, gists GistsService, id string) error {
	_, _, err := gists.Get(ctx, id)
	return err
}

func comment(ctx context.Context, gists GistsService, text string) error {
	_, _, err := gists.CreateComment(ctx, "one", github.CreateGistCommentRequest{Body: text})
	return err
}

func list(ctx context.Context, gists GistsService) (texts []string, _ error) {
	for comment, err := range gists.ListCommentsIter(ctx, "one", nil) {
		if err != nil {
			return nil, err
		}
		texts = append(texts, comment.GetBody())
	}
	return texts, nil
}

func work(ctx context.Context, gists GistsService, log *suite.Log) {
	log.OK("CreateComment", errors.Join(comment(ctx, gists, "one"), comment(ctx, gists, "two"), comment(ctx, gists, "three")))
	texts, err := list(ctx, gists)
	log.OK("three pages", err, texts)
	log.Answer("202", get(ctx, gists, "pending"))
	_, resp, err := gists.Get(ctx, "missing")
	log.Answer("404", err)
	log.Note("its response", resp.StatusCode, string(suite.Must(io.ReadAll(resp.Body))))
}

func TestRateLimitIsNoAnswer(t *testing.T) {
	reg := resil.NewRegistry()
	err := get(t.Context(), suite.Must(NewResilientGistsService(reg, dial(t, serve(t), 0))), "limited")
	if got := suite.Outcomes(reg); got["failed"] != 1 {
		t.Errorf("%v was counted as %v", err, got)
	}
}
