package redisclient

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	redis8 "github.com/go-redis/redis/v8"
	"github.com/redis/go-redis/v9"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilredis"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Cmdable]{
		Serve: func(t *testing.T) string { return servers.Redis(t).Addr },
		Dial: func(t *testing.T, addr string, own time.Duration) Cmdable {
			client := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true, MaxRetries: -1, DialerRetries: 1, ReadTimeout: own})
			t.Cleanup(func() { _ = client.Close() })
			return client
		},
		OwnTimeout: suite.ShorterWins,
		Wrap:       func(reg *resil.Registry, plain Cmdable) Cmdable { return suite.Must(NewResilientCmdable(reg, plain)) },
		Work:       work,
		Held: func(ctx context.Context, c Cmdable) []string {
			return suite.Must(c.LRange(ctx, "notes", 0, -1).Result())
		},
		Write: func(ctx context.Context, c Cmdable, text string) error { return c.RPush(ctx, "notes", text).Err() },
		Read: func(ctx context.Context, c Cmdable) error {
			cmd := redis.NewStatusCmd(ctx, "ping")
			_ = c.Process(ctx, cmd) // the command carries it
			return cmd.Err()
		},
		Await: func(ctx context.Context, c Cmdable, _ string) error {
			suite.Check(c.Eval(ctx, "return redis.call('del', 'notes')", nil).Err())
			return c.BLPop(ctx, 0, "notes").Err()
		},
		Fault: suite.RedisFault("ping"),
	})
}

func work(ctx context.Context, c Cmdable, log *suite.Log) {
	log.OK("RPush", c.RPush(ctx, "notes", "one", "two").Err())
	log.Note("Incr", c.Incr(ctx, "n"), c.Get(ctx, "n"))
	log.Answer("a miss", c.Get(ctx, "missing").Err())
	log.Answer("WRONGTYPE", c.Incr(ctx, "notes").Err())
	log.Answer("NOSCRIPT", c.EvalSha(ctx, strings.Repeat("0", 40), nil).Err())
	log.Answer("a script's own error", c.Eval(ctx, "return redis.error_reply('out of stock')", nil).Err())
	log.OK("a group", c.XGroupCreateMkStream(ctx, "stream", "group", "$").Err())
	log.Answer("BUSYGROUP", c.XGroupCreateMkStream(ctx, "stream", "group", "$").Err())
	log.Answer("XRead", c.XRead(ctx, &redis.XReadArgs{Streams: []string{"stream", "$"}, Block: 50 * time.Millisecond}).Err())
	log.Note("BLPop", c.BLPop(ctx, time.Second, "notes"))

	cmds, err := c.Pipelined(ctx, func(p redis.Pipeliner) error {
		for i := range 500 {
			p.Set(ctx, fmt.Sprint("key", i), i, 0)
		}
		return nil
	})
	log.OK("Pipelined", err, len(cmds))
	keys, seen := c.Scan(ctx, 0, "key*", 10).Iterator(), make(map[string]bool)
	for key := range keys.Vals(ctx) {
		seen[key] = true
	}
	log.OK("Scan", keys.Err(), len(seen))
}

func TestClientThatWouldRepeatAWriteIsRefused(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:1", ContextTimeoutEnabled: true})
	defer client.Close()
	if _, err := NewResilientCmdable(resil.NewRegistry(), client); err == nil || !strings.Contains(err.Error(), "MaxRetries: -1") {
		t.Errorf("got %v, want an error that names the fix", err)
	}
}

func TestEveryKindOfClientIsChecked(t *testing.T) {
	addr := servers.Redis(t).Addr
	right := &redis.Options{Addr: addr, ContextTimeoutEnabled: true, MaxRetries: -1}
	multi := func(member *redis.Options, retries int) io.Closer {
		return suite.Must(redis.NewMultiDBClient(t.Context(), &redis.MultiDBOptions{Clients: []redis.MultiDBClientConfig{{Options: member}}, CommandRetries: retries}))
	}
	plain := redis.NewClient(right)
	defer plain.Close()
	for client, fix := range map[io.Closer]string{
		suite.Must(plain.AutoPipeline()):                              "wrap the client that it came from",
		multi(right, -1):                                              "",
		multi(right, 0):                                               "CommandRetries: -1",
		multi(&redis.Options{Addr: addr}, -1):                         "ContextTimeoutEnabled: true",
		redis8.NewClient(&redis8.Options{Addr: addr}):                 "MaxRetries: -1",
		redis8.NewClient(&redis8.Options{Addr: addr, MaxRetries: -1}): "",
	} {
		if err := resilredis.Check("cache", client, true); (err == nil) != (fix == "") || !strings.Contains(fmt.Sprint(err), fix) {
			t.Errorf("for a %T got %v, want the fix %q", client, err, fix)
		}
		suite.Check(client.Close())
	}
}
