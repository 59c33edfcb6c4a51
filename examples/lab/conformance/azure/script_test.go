package azureclient

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue/queueerror"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[QueueClient]{
		Serve:      serve,
		Dial:       dial(-1),
		Defaults:   dial(0),
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain QueueClient) QueueClient {
			return suite.Must(NewResilientQueueClient(reg, plain))
		},
		Work: work,
		Held: func(ctx context.Context, c QueueClient) (texts []string) {
			for _, message := range suite.Must(c.PeekMessages(ctx, nil)).Messages {
				texts = append(texts, *message.MessageText)
			}
			return texts
		},
		Write: func(ctx context.Context, c QueueClient, text string) error {
			return suite.Err(c.EnqueueMessage(ctx, text, nil))
		},
		Read:  func(ctx context.Context, c QueueClient) error { return suite.Err(c.GetProperties(ctx, nil)) },
		Fault: suite.HTTPFault,
	})
}

func dial(retries int32) func(*testing.T, string, time.Duration) QueueClient {
	return func(t *testing.T, addr string, own time.Duration) QueueClient {
		options := azcore.ClientOptions{Transport: &http.Client{Transport: suite.Transport(t)}, Retry: policy.RetryOptions{MaxRetries: retries, TryTimeout: own}}
		return suite.Must(azqueue.NewQueueClientWithNoCredential("http://"+addr+"/account/notes", &azqueue.ClientOptions{ClientOptions: options}))
	}
}

func serve(t *testing.T) string {
	var store suite.Store
	reply := func(w http.ResponseWriter, status int, texts ...string) {
		w.WriteHeader(status)
		fmt.Fprint(w, "<QueueMessagesList>")
		for _, text := range texts {
			fmt.Fprintf(w, "<QueueMessage><MessageText>%s</MessageText></QueueMessage>", text)
		}
		fmt.Fprint(w, "</QueueMessagesList>")
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /account/notes", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Ms-Approximate-Messages-Count", fmt.Sprint(len(store.All())))
	})
	mux.HandleFunc("GET /account/notes/messages", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, store.All()...) })
	mux.HandleFunc("POST /account/notes/messages", func(w http.ResponseWriter, r *http.Request) {
		var message struct{ MessageText string }
		suite.Check(xml.NewDecoder(r.Body).Decode(&message))
		store.Add(message.MessageText)
		reply(w, http.StatusCreated, message.MessageText)
	})
	mux.HandleFunc("DELETE /account/notes/messages/{id}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Ms-Error-Code", "MessageNotFound")
		w.WriteHeader(http.StatusNotFound)
	})
	return suite.ServeHTTP(t, mux)
}

func work(ctx context.Context, c QueueClient, log *suite.Log) {
	log.OK("EnqueueMessage", suite.Err(c.EnqueueMessage(ctx, "one", nil)))
	properties, err := c.GetProperties(ctx, nil)
	log.OK("GetProperties", err, *properties.ApproximateMessagesCount)
	_, err = c.DeleteMessage(ctx, "missing", "receipt", nil)
	log.Answer("no message", err)
	log.Note("as the library's helpers see it", queueerror.HasCode(err, queueerror.MessageNotFound))
}
