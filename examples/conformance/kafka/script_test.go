package kafkaclient

import (
	"context"
	"net"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/resilgen/resilgen/examples/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

type client struct {
	Writer
	reader func() Reader
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve: serve,
		Dial: func(t *testing.T, addr string) client {
			// Whatever address the broker gives for itself, the client comes this way.
			dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, addr)
			}
			transport := &kafka.Transport{Dial: dial}
			writer := &kafka.Writer{Addr: kafka.TCP(addr), Topic: topic, Transport: transport, RequiredAcks: kafka.RequireAll, MaxAttempts: 1, BatchSize: 2}
			t.Cleanup(func() {
				_ = writer.Close()
				transport.CloseIdleConnections()
			})
			return client{writer, func() Reader {
				return kafka.NewReader(kafka.ReaderConfig{Brokers: []string{addr}, Topic: topic, Dialer: &kafka.Dialer{DialFunc: dial}})
			}}
		},
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientWriter(reg, plain.Writer)), func() Reader {
				return suite.Must(NewResilientReader(reg, plain.reader(), resil.Shared()))
			}}
		},
		Work:  work,
		Held:  held,
		Write: func(ctx context.Context, c client, text string) error { return c.WriteMessages(ctx, message(text)) },
		Read:  func(ctx context.Context, c client) error { return c.WriteMessages(ctx, message("a"), message("b")) },
	})
}

func message(text string) kafka.Message { return kafka.Message{Value: []byte(text)} }

func held(ctx context.Context, c client) (texts []string) {
	reader := c.reader()
	defer reader.Close()
	for {
		m := suite.Must(reader.FetchMessage(ctx))
		if texts = append(texts, string(m.Value)); m.Offset+1 == m.HighWaterMark {
			return texts
		}
	}
}

func work(ctx context.Context, c client, log *suite.Log) {
	log.OK("a full batch", c.WriteMessages(ctx, message("one"), message("two")))
	log.OK("one that waits a second for more", c.WriteMessages(ctx, message("three")))
	log.Answer("too large", c.WriteMessages(ctx, kafka.Message{Value: make([]byte, 2<<20)}))
	log.Note("FetchMessage", held(ctx, c))
	reader := c.reader()
	log.OK("Close", reader.Close())
	log.Answer("a closed reader", suite.Err(reader.FetchMessage(ctx)))
}
