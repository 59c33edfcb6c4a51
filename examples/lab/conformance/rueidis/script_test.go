package rueidisclient

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Client]{
		Serve:      func(t *testing.T) string { return servers.Redis(t).Addr },
		Dial:       dial(false),
		Defaults:   dial(true),
		OwnTimeout: suite.ShorterWins,
		Wrap:       func(reg *resil.Registry, plain Client) Client { return suite.Must(NewResilientClient(reg, plain)) },
		Work:       work,
		Held: func(ctx context.Context, c Client) []string {
			return suite.Must(c.Do(ctx, c.B().Lrange().Key("notes").Start(0).Stop(-1).Build()).AsStrSlice())
		},
		Write: push,
		Read:  func(ctx context.Context, c Client) error { return c.Do(ctx, c.B().Llen().Key("notes").Build()).Error() },
		Await: func(ctx context.Context, c Client, _ string) error {
			suite.Check(c.Do(ctx, c.B().Del().Key("notes").Build()).Error())
			return c.Do(ctx, c.B().Blpop().Key("notes").Timeout(0).Build()).Error()
		},
		Fault: suite.RedisFault("LLEN"),
	})
}

func dial(retries bool) func(*testing.T, string, time.Duration) Client {
	return func(t *testing.T, addr string, own time.Duration) Client {
		client := suite.Must(rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}, ForceSingleClient: true, DisableRetry: !retries, ConnWriteTimeout: own}))
		t.Cleanup(client.Close)
		return client
	}
}

func push(ctx context.Context, c Client, text string) error {
	return c.Do(ctx, c.B().Rpush().Key("notes").Element(text).Build()).Error()
}

func work(ctx context.Context, c Client, log *suite.Log) {
	log.OK("RPUSH", push(ctx, c, "one"))
	log.Answer("a miss", c.Do(ctx, c.B().Get().Key("missing").Build()).Error())
	log.Answer("WRONGTYPE", c.Do(ctx, c.B().Incr().Key("notes").Build()).Error())
	log.Answer("NOSCRIPT", c.Do(ctx, c.B().Evalsha().Sha1(strings.Repeat("0", 40)).Numkeys(0).Build()).Error())
	results := c.DoMulti(ctx, c.B().Incr().Key("n").Build(), c.B().Incr().Key("n").Build())
	log.OK("DoMulti", errors.Join(results[0].Error(), results[1].Error()))
	for range 2 {
		cached := c.DoCache(ctx, c.B().Get().Key("n").Cache(), time.Minute)
		log.OK("DoCache", cached.Error(), cached.IsCacheHit())
	}
	var streamed strings.Builder
	stream := c.DoStream(ctx, c.B().Get().Key("n").Build())
	log.OK("DoStream", suite.Err(stream.WriteTo(&streamed)))
	log.Note("the stream", streamed.String())
	log.OK("a script", c.Do(ctx, c.B().Eval().Script("return 1").Numkeys(0).Build()).Error())
}

// Helpers such as MSetNX would take a wrapper for a cluster, and write one key at a time.
func TestWrapperCannotBeGivenToHelpers(t *testing.T) {
	if _, ok := any(new(ResilientClient)).(rueidis.Client); ok {
		t.Error("the wrapper is a rueidis.Client")
	}
}
