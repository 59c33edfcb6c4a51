package amqpclient

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

const queue = "notes"

// client opens a channel for each use, since every error closes one.
type client struct {
	Channel
	another func() Channel
}

func Test(t *testing.T) {
	addr := rabbitMQ(t) // it takes seconds to start, so both runs use it
	suite.Run(t, suite.Script[client]{
		Serve: func(*testing.T) string {
			conn := suite.Must(amqp.Dial("amqp://" + addr))
			defer conn.Close()
			suite.Must(suite.Must(conn.Channel()).QueueDelete(queue, false, false, false))
			return addr
		},
		Dial: func(t *testing.T, addr string, _ time.Duration) client {
			conn := suite.Must(amqp.Dial("amqp://" + addr))
			t.Cleanup(func() { _ = conn.Close() })
			channel := suite.Must(conn.Channel())
			suite.Check(channel.Tx())
			return client{channel, func() Channel { return suite.Must(conn.Channel()) }}
		},
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientChannel(reg, plain.Channel)), func() Channel {
				return suite.Must(NewResilientChannel(reg, plain.another(), resil.Shared()))
			}}
		},
		Work:    work,
		Held:    held,
		Write:   publish,
		Untimed: true,
		Read: func(_ context.Context, c client) error {
			return suite.Err(c.QueueDeclarePassive(queue, true, false, false, false, nil))
		},
		Await: func(ctx context.Context, c client, text string) error {
			channel := c.another()
			defer channel.Close()
			for delivery := range suite.Must(channel.ConsumeWithContext(ctx, queue, "", true, false, false, false, nil)) {
				if string(delivery.Body) == text {
					return nil
				}
			}
			return errors.New("the consumer was cancelled")
		},
	})
}

// rabbitMQ starts a broker, and the port mapper that Erlang would otherwise leave running.
func rabbitMQ(t *testing.T) string {
	dir, mapper, port := t.TempDir(), servers.FreePort(t), servers.FreePort(t)
	servers.Listening(t, "epmd", mapper, "-address", "127.0.0.1", "-port", mapper)
	suite.Check(os.WriteFile(filepath.Join(dir, "plugins"), []byte("[]."), 0o600))
	return servers.Listening(t, "env", port, "HOME="+dir, "RUNNING_UNDER_SYSTEMD=true", // so that its script leaves no shell in between
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+mapper, "RABBITMQ_NODENAME=test@localhost", "RABBITMQ_DIST_PORT="+servers.FreePort(t),
		"RABBITMQ_NODE_IP_ADDRESS=127.0.0.1", "RABBITMQ_NODE_PORT="+port, "RABBITMQ_MNESIA_BASE="+dir, "RABBITMQ_LOG_BASE="+dir,
		"RABBITMQ_ENABLED_PLUGINS_FILE="+filepath.Join(dir, "plugins"), "ERL_AFLAGS=-kernel inet_dist_use_interface {127,0,0,1} +sbwt none",
		servers.Program(t, "rabbitmq-server")).Addr
}

// publish commits, because only then does the client wait for the broker.
func publish(ctx context.Context, c client, text string) error {
	if err := c.PublishWithContext(ctx, "", queue, false, false, amqp.Publishing{Body: []byte(text)}); err != nil {
		return err
	}
	return c.TxCommit()
}

// held takes the messages without settling them, so closing the channel puts them back.
func held(_ context.Context, c client) (texts []string) {
	channel := c.another()
	defer channel.Close()
	for {
		delivery, ok, err := channel.Get(queue, false)
		suite.Check(err)
		if !ok {
			return texts
		}
		texts = append(texts, string(delivery.Body))
	}
}

func work(ctx context.Context, c client, log *suite.Log) {
	log.OK("QueueDeclare", suite.Err(c.QueueDeclare(queue, true, false, false, false, nil)))
	log.Answer("no queue", suite.Err(c.another().QueueDeclarePassive("missing", true, false, false, false, nil)))
	log.Answer("another kind of queue", suite.Err(c.another().QueueDeclare(queue, false, true, false, false, nil)))
	for i := range 3 {
		log.OK("Publish", publish(ctx, c, fmt.Sprint("note", i)))
	}

	channel := c.another()
	deliveries, err := channel.ConsumeWithContext(ctx, queue, "reader", false, false, false, false, nil)
	log.OK("ConsumeWithContext", err)
	first := <-deliveries
	log.OK("Ack", channel.Ack(first.DeliveryTag, false), string(first.Body), string((<-deliveries).Body))
	log.OK("Cancel", errors.Join(channel.Cancel("reader", false), channel.Close()))
}
