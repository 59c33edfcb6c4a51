package natsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

type client struct {
	conn Conn
	kv   KeyValue
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve: func(t *testing.T) string { return servers.NATS(t).Addr },
		Dial: func(t *testing.T, addr string, own time.Duration) client {
			conn := suite.Must(nats.Connect("nats://"+addr, nats.Timeout(time.Minute)))
			t.Cleanup(conn.Close)
			kv := suite.Must(suite.Must(jetstream.New(conn, jetstream.WithDefaultTimeout(cmp.Or(own, 5*time.Second)))).
				CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "notes", History: 10}))
			return client{conn, kv}
		},
		OwnTimeout: suite.Prevails,
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientConn(reg, plain.conn)), suite.Must(NewResilientKeyValue(reg, plain.kv))}
		},
		Work: work,
		Held: func(ctx context.Context, c client) (texts []string) {
			for _, entry := range suite.Must(c.kv.History(ctx, "note")) {
				texts = append(texts, string(entry.Value()))
			}
			return texts
		},
		Write: func(ctx context.Context, c client, text string) error {
			return suite.Err(c.kv.PutString(ctx, "note", text))
		},
		Read: func(ctx context.Context, c client) error { return suite.Err(c.kv.Get(ctx, "note")) },
		Await: func(ctx context.Context, c client, _ string) error {
			watcher := suite.Must(c.kv.Watch(ctx, "note", jetstream.UpdatesOnly()))
			if <-watcher.Updates() == nil {
				return errors.New("the watcher was stopped")
			}
			return watcher.Stop()
		},
	})
}

func work(ctx context.Context, c client, log *suite.Log) {
	log.Answer("no keys", suite.Err(c.kv.Keys(ctx)))
	watcher, err := c.kv.Watch(ctx, "note", jetstream.UpdatesOnly())
	log.OK("Watch", err)
	revision, err := c.kv.Create(ctx, "note", []byte("one"))
	log.OK("Create", err, revision)
	log.Note("the update", string((<-watcher.Updates()).Value()))
	log.OK("Stop", watcher.Stop())
	log.Answer("a key that exists", suite.Err(c.kv.Create(ctx, "note", nil)))
	log.Answer("an old revision", suite.Err(c.kv.Update(ctx, "note", nil, 7)))
	log.Answer("no key", suite.Err(c.kv.Get(ctx, "missing")))

	for i := range 499 {
		suite.Must(c.kv.Put(ctx, fmt.Sprint("key", i), nil))
	}
	lister, err := c.kv.ListKeys(ctx)
	log.OK("ListKeys", err)
	keys := 0
	for range lister.Keys() {
		keys++
	}
	log.Note("keys", keys)

	echo, err := c.conn.Subscribe("echo", func(m *nats.Msg) { _ = m.Respond(m.Data) })
	log.OK("Subscribe", err)
	reply, err := c.conn.RequestWithContext(ctx, "echo", []byte("hello"))
	log.OK("RequestWithContext", errors.Join(err, echo.Unsubscribe()))
	log.Note("the reply", string(reply.Data))
}

func TestKeysThatAreCutShortAreATimeout(t *testing.T) {
	const keys = 2500
	conn := suite.Must(nats.Connect("nats://" + servers.NATS(t).Addr))
	defer conn.Close()
	plain := suite.Must(suite.Must(jetstream.New(conn)).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "notes", Storage: jetstream.MemoryStorage}))
	for i := range keys {
		suite.Must(plain.Put(t.Context(), fmt.Sprint("key", i), nil))
	}
	reg := resil.NewRegistry()
	kv := suite.Must(NewResilientKeyValue(reg, plain))
	// On the way from too little time to enough, some calls are cut in the middle.
	for timeout := time.Millisecond; ; timeout += timeout / 2 {
		suite.SetTimeout(t, reg, timeout.Round(time.Millisecond))
		got, err := kv.Keys(t.Context())
		if err == nil && len(got) == keys {
			return
		}
		if !errors.Is(err, resil.ErrTimeout) {
			t.Fatalf("in %v it returned %d keys and %v", timeout, len(got), err)
		}
	}
}
