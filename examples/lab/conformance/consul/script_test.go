package consulclient

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[KV]{
		Serve:      serve,
		Dial:       dial,
		OwnTimeout: suite.ShorterWins,
		Wrap:       func(reg *resil.Registry, plain KV) KV { return suite.Must(NewResilientKV(reg, plain)) },
		Work:       work,
		Held: func(_ context.Context, kv KV) (texts []string) {
			pairs, _, err := kv.List("notes/", nil)
			suite.Check(err)
			for _, pair := range pairs {
				text := string(pair.Value)
				if pair.ModifyIndex != pair.CreateIndex {
					text = strings.Repeat(text, 2)
				}
				texts = append(texts, text)
			}
			return texts
		},
		Write: put,
		Read: func(ctx context.Context, kv KV) error {
			_, _, err := kv.Get("notes/one", new(api.QueryOptions).WithContext(ctx))
			return err
		},
		Await: func(ctx context.Context, kv KV, _ string) error {
			_, before, err := kv.List("notes/", nil)
			suite.Check(err)
			_, _, err = kv.List("notes/", (&api.QueryOptions{WaitIndex: before.LastIndex}).WithContext(ctx))
			return err
		},
		Fault: suite.HTTPFault,
	})
}

// serve starts an agent that is its own server, and looks for no newer version.
func serve(t *testing.T) string {
	port := servers.FreePort(t)
	addr := servers.Listening(t, "consul", port, "agent", "-dev", "-node", "test", "-bind", "127.0.0.1", "-client", "127.0.0.1", "-http-port", port,
		"-server-port", servers.FreePort(t), "-serf-lan-port", servers.FreePort(t), "-serf-wan-port", "-1", "-dns-port", "-1", "-grpc-port", "-1",
		"-hcl", "disable_update_check = true", "-hcl", "connect { enabled = false }",
		// A server hangs up on a large body before it has been sent, so that its answer may be lost.
		"-hcl", "limits { kv_max_value_size = 1024 }").Addr
	// The agent holds a query until it has elected itself.
	_, _, err := dial(t, addr, 0).Get("any", nil)
	suite.Check(err)
	return addr
}

func dial(t *testing.T, addr string, own time.Duration) KV {
	return suite.Must(api.NewClient(&api.Config{Address: addr, Scheme: "http", Token: "test", HttpClient: suite.Client(t, own)})).KV()
}

func put(ctx context.Context, kv KV, text string) error {
	return suite.Err(kv.Put(&api.KVPair{Key: "notes/" + text, Value: []byte(text)}, new(api.WriteOptions).WithContext(ctx)))
}

func work(ctx context.Context, kv KV, log *suite.Log) {
	log.OK("Put", put(ctx, kv, "one"))
	log.OK("Put without options", suite.Err(kv.Put(&api.KVPair{Key: "other"}, nil)))
	log.Answer("too large", suite.Err(kv.Put(&api.KVPair{Key: "large", Value: make([]byte, 2048)}, nil)))
	missing, _, err := kv.Get("missing", nil)
	log.OK("no key", err, missing == nil)
	swapped, _, err := kv.CAS(&api.KVPair{Key: "notes/one"}, nil)
	log.OK("CAS", err, swapped)
	log.Answer("a value too large for a transaction", transact(kv, 1, 2048))
	log.Answer("too many operations", transact(kv, 200, 1))
}

func transact(kv KV, operations, size int) error {
	_, _, _, err := kv.Txn(slices.Repeat(api.KVTxnOps{{Verb: api.KVSet, Key: "other", Value: make([]byte, size)}}, operations), nil)
	return err
}

// Txn reports no status, and only the body.
func TestFailedTransactionsOpenTheBreaker(t *testing.T) {
	addr := suite.ServeHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "No cluster leader", http.StatusInternalServerError)
	}))
	kv := suite.Must(NewResilientKV(resil.NewRegistry(), dial(t, addr, 0)))
	for range 300 {
		if errors.Is(transact(kv, 1, 1), resil.ErrOpen) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Error("the breaker is still closed")
}

func TestCallersDeadlineIsNotTheServersFault(t *testing.T) {
	reg := resil.NewRegistry()
	kv := suite.Must(NewResilientKV(reg, dial(t, serve(t), 0)))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, _, err := kv.Get("key", (&api.QueryOptions{WaitIndex: 1 << 40}).WithContext(ctx))
	if !errors.Is(err, context.DeadlineExceeded) || suite.Outcomes(reg)["canceled"] != 1 {
		t.Errorf("%v was counted as %v", err, suite.Outcomes(reg))
	}
}
