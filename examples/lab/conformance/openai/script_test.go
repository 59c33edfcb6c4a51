package openaiclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilhttp"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[ChatCompletionService]{
		Serve:      serve,
		Dial:       dial(option.WithMaxRetries(0)),
		Defaults:   dial(),
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain ChatCompletionService) ChatCompletionService {
			return suite.Must(NewResilientChatCompletionService(reg, plain))
		},
		Work: work,
		Held: held,
		Write: func(ctx context.Context, c ChatCompletionService, text string) error {
			return suite.Err(c.New(ctx, ask(text)))
		},
		Read:  func(ctx context.Context, c ChatCompletionService) error { return suite.Err(stream(ctx, c)) },
		Fault: suite.HTTPFault,
		Open: func(ctx context.Context, c ChatCompletionService) func() error {
			chunks := c.NewStreaming(ctx, ask("any"))
			return func() error {
				for chunks.Next() {
				}
				return errors.Join(chunks.Err(), chunks.Close())
			}
		},
	})
}

func dial(retries ...option.RequestOption) func(*testing.T, string, time.Duration) ChatCompletionService {
	return func(t *testing.T, addr string, own time.Duration) ChatCompletionService {
		// Unlike openai.NewClient, this reads nothing from the environment.
		return new(openai.NewChatCompletionService(append([]option.RequestOption{option.WithBaseURL("http://" + addr), option.WithAPIKey("test"),
			option.WithHTTPClient(suite.Client(t, 0)), option.WithRequestTimeout(own)}, retries...)...))
	}
}

func serve(t *testing.T) string {
	var models suite.Store
	mux := http.NewServeMux()
	mux.HandleFunc("POST /chat/completions", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model  string
			Stream bool
		}
		suite.Check(json.NewDecoder(r.Body).Decode(&request))
		if !request.Stream {
			suite.Reply(w, http.StatusOK, suite.Object{"id": strconv.Itoa(models.Add(request.Model))})
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range []string{`{"id":"a"}`, `{"id":"b"}`, `{"id":"c"}`, "[DONE]"} {
			fmt.Fprintf(w, "data: %s\n\n", data)
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond)
		}
	})
	mux.HandleFunc("GET /chat/completions/missing", func(w http.ResponseWriter, _ *http.Request) {
		suite.Reply(w, http.StatusNotFound, suite.Object{"error": suite.Object{"message": "no"}})
	})
	mux.HandleFunc("GET /chat/completions", func(w http.ResponseWriter, r *http.Request) {
		i, all := suite.Must(strconv.Atoi(cmp.Or(r.FormValue("after"), "-1")))+1, models.All()
		suite.Reply(w, http.StatusOK, suite.Object{"data": []suite.Object{{"id": strconv.Itoa(i), "model": all[i]}}, "has_more": i+1 < len(all)})
	})
	return suite.ServeHTTP(t, mux)
}

func ask(model string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: model}
}

func stream(ctx context.Context, c ChatCompletionService) (ids []string, _ error) {
	chunks := c.NewStreaming(ctx, ask("any"))
	defer chunks.Close()
	for chunks.Next() {
		ids = append(ids, chunks.Current().ID)
	}
	return ids, chunks.Err()
}

func held(ctx context.Context, c ChatCompletionService) (models []string) {
	pager := c.ListAutoPaging(ctx, openai.ChatCompletionListParams{})
	for pager.Next() {
		models = append(models, pager.Current().Model)
	}
	suite.Check(pager.Err())
	return models
}

func work(ctx context.Context, c ChatCompletionService, log *suite.Log) {
	for _, model := range []string{"one", "two", "three"} {
		log.OK("New", suite.Err(c.New(ctx, ask(model))))
	}
	ids, err := stream(ctx, c)
	log.OK("NewStreaming", err, ids)
	log.Answer("404", suite.Err(c.Get(ctx, "missing")))

	page, err := c.List(ctx, openai.ChatCompletionListParams{})
	for ; page != nil; page, err = page.GetNextPage() {
		runtime.GC() // a page that has been dropped must not end the next one's context
		log.Note("a page", page.Data[0].Model)
	}
	log.OK("List", err, held(ctx, c))
}

func TestServersWordOnRetriesIsRead(t *testing.T) {
	addr := suite.ServeHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Should-Retry", "true")
		w.Header().Set("Retry-After-Ms", "250")
		suite.Reply(w, http.StatusConflict, suite.Object{"error": suite.Object{"message": "locked"}})
	}))
	_, err := dial(option.WithMaxRetries(0))(t, addr, 0).New(t.Context(), ask("hello"))
	if pause := resilhttp.Adapter.RetryAfter(err); !resilhttp.ShouldRetry(err) || pause != 250*time.Millisecond {
		t.Errorf("%v asks for a pause of %v", err, pause)
	}
}
