package kafkaclient

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

type client struct {
	Writer
	reader func() Reader
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve:      serve,
		Dial:       dial(1),
		Defaults:   dial(0),
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientWriter(reg, plain.Writer)), func() Reader {
				return suite.Must(NewResilientReader(reg, plain.reader(), resil.Shared()))
			}}
		},
		Work:  work,
		Held:  held,
		Write: func(ctx context.Context, c client, text string) error { return c.WriteMessages(ctx, message(text)) },
		Read:  func(ctx context.Context, c client) error { return c.WriteMessages(ctx, message("a"), message("b")) },
		Await: func(ctx context.Context, c client, text string) error {
			reader := c.reader()
			defer reader.Close()
			for {
				if m, err := reader.FetchMessage(ctx); err != nil || string(m.Value) == text {
					return err
				}
			}
		},
	})
}

func dial(attempts int) func(*testing.T, string, time.Duration) client {
	return func(t *testing.T, addr string, own time.Duration) client {
		// Whatever address the broker gives for itself, the client comes this way.
		dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, addr)
		}
		transport := &kafka.Transport{Dial: dial}
		writer := &kafka.Writer{Addr: kafka.TCP(addr), Topic: topic, Transport: transport, RequiredAcks: kafka.RequireAll, MaxAttempts: attempts, BatchSize: 2, WriteTimeout: own}
		t.Cleanup(func() {
			_ = writer.Close()
			transport.CloseIdleConnections()
		})
		return client{writer, func() Reader {
			return kafka.NewReader(kafka.ReaderConfig{Brokers: []string{addr}, Topic: topic, Dialer: &kafka.Dialer{DialFunc: dial}})
		}}
	}
}

func message(text string) kafka.Message { return kafka.Message{Value: []byte(text)} }

func held(ctx context.Context, c client) (texts []string) {
	reader := c.reader()
	defer reader.Close()
	for {
		m := suite.Must(reader.FetchMessage(ctx))
		texts = append(texts, string(m.Value))
		if m.Offset+1 == m.HighWaterMark {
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

// failingWriter returns what a writer does when the broker has refused a message of the call.
type failingWriter struct {
	Writer
	refusal kafka.Error
}

func (w failingWriter) WriteMessages(context.Context, ...kafka.Message) error {
	return kafka.WriteErrors{nil, w.refusal}
}

func TestWriteErrorsAreJudgedByWhatTheyHold(t *testing.T) {
	for refusal, outcome := range map[kafka.Error]string{kafka.MessageSizeTooLarge: "expected", kafka.NotEnoughReplicas: "failed"} {
		reg := resil.NewRegistry()
		err := suite.Must(NewResilientWriter(reg, failingWriter{refusal: refusal})).WriteMessages(t.Context())
		if _, same := err.(kafka.WriteErrors); !same || suite.Outcomes(reg)[outcome] != 1 { //nolint:errorlint // the library's manual tests it so
			t.Errorf("%v was counted as %v", err, suite.Outcomes(reg))
		}
	}
}
