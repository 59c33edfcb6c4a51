package amqpclient

import (
	"context"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

//go:generate go tool resilgen

// Channel is the methods of amqp091.Channel that are called through a wrapper.
//
//resil:client name=amqp091.Channel preset=amqp
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
type Channel interface {
	//resil:skip // a message that is not settled is delivered again
	Ack(tag uint64, multiple bool) error
	//resil:skip // clean-up must never be refused
	Cancel(consumer string, noWait bool) error
	Close() error
	//resil:timeout covers=open // limits getting the result, not reading it
	ConsumeWithContext(ctx context.Context, queue string, consumer string, autoAck bool, exclusive bool, noLocal bool, noWait bool, args amqp091.Table) (<-chan amqp091.Delivery, error)
	//resil:timeout off // it has no context to carry a deadline
	Get(queue string, autoAck bool) (amqp091.Delivery, bool, error)
	//resil:timeout off // the library does not stop it when its context ends
	PublishWithContext(ctx context.Context, exchange string, key string, mandatory bool, immediate bool, msg amqp091.Publishing) error
	//resil:timeout off // it has no context to carry a deadline
	QueueDeclare(name string, durable bool, autoDelete bool, exclusive bool, noWait bool, args amqp091.Table) (amqp091.Queue, error)
	//resil:timeout off // it has no context to carry a deadline
	QueueDeclarePassive(name string, durable bool, autoDelete bool, exclusive bool, noWait bool, args amqp091.Table) (amqp091.Queue, error)
	//resil:timeout off // it has no context to carry a deadline
	TxCommit() error
}

var _ Channel = (*amqp091.Channel)(nil)
