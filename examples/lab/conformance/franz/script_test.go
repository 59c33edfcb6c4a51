package franzclient

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

const topic = "notes"

type client struct {
	Client
	consumer func() Client
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve: func(t *testing.T) string {
			cluster := suite.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic)))
			t.Cleanup(cluster.Close)
			return cluster.ListenAddrs()[0]
		},
		Dial:       dial(kgo.RequestRetries(0), kgo.RecordRetries(0), kgo.DisableIdempotentWrite()),
		Defaults:   dial(),
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientClient(reg, plain.Client)), func() Client {
				return suite.Must(NewResilientClient(reg, plain.consumer(), resil.Shared()))
			}}
		},
		Work: work,
		Held: func(ctx context.Context, c client) []string {
			return suite.Must(consume(ctx, c, func(p kgo.FetchTopicPartition, r *kgo.Record) bool { return r.Offset+1 == p.HighWatermark }))
		},
		Write:   write,
		Untimed: true,
		Read:    func(ctx context.Context, c client) error { return write(ctx, c, "again") },
		Await: func(ctx context.Context, c client, text string) error {
			return suite.Err(consume(ctx, c, func(_ kgo.FetchTopicPartition, r *kgo.Record) bool { return string(r.Value) == text }))
		},
	})
}

func dial(retries ...kgo.Opt) func(*testing.T, string, time.Duration) client {
	return func(t *testing.T, addr string, own time.Duration) client {
		open := func(opts ...kgo.Opt) Client {
			// Whatever address the broker gives for itself, the client comes this way.
			dialer := kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, addr)
			})
			return suite.Must(kgo.NewClient(append(opts, dialer, kgo.SeedBrokers(addr), kgo.DefaultProduceTopic(topic), kgo.FetchMaxWait(100*time.Millisecond),
				kgo.ProducerBatchCompression(kgo.NoCompression()))...))
		}
		options := slices.Clip(retries)
		if own > 0 {
			options = append(options, kgo.ProduceRequestTimeout(own/2), kgo.RequestTimeoutOverhead(own/2))
		}
		producer := open(options...)
		t.Cleanup(producer.Close)
		return client{producer, func() Client { return open(kgo.ConsumeTopics(topic)) }}
	}
}

func write(ctx context.Context, c client, text string) error {
	return c.ProduceSync(ctx, kgo.StringRecord(text)).FirstErr()
}

// consume reads the topic from its start up to the last record.
func consume(ctx context.Context, c client, isLast func(kgo.FetchTopicPartition, *kgo.Record) bool) (texts []string, err error) {
	consumer := c.consumer()
	defer consumer.Close()
	for done := false; !done && err == nil; {
		fetches := consumer.PollFetches(ctx)
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			for _, r := range p.Records {
				texts, done = append(texts, string(r.Value)), done || isLast(p, r)
			}
		})
		err = fetches.Err()
	}
	return texts, err
}

func work(ctx context.Context, c client, log *suite.Log) {
	log.OK("Ping", c.Ping(ctx))
	record := kgo.StringRecord("one")
	log.OK("ProduceSync", c.ProduceSync(ctx, record).FirstErr())
	// The library leaves the first call's context in the record, and goes by that.
	log.OK("the same record again", c.ProduceSync(ctx, record).FirstErr())
	log.Answer("too large", c.ProduceSync(ctx, kgo.SliceRecord(make([]byte, 2<<20))).FirstErr())

	promised := make(chan error, 1)
	c.Produce(ctx, kgo.StringRecord("two"), func(_ *kgo.Record, err error) { promised <- err })
	log.OK("Produce", errors.Join(c.Flush(ctx), <-promised))
}
