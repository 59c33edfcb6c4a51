package recipes

import (
	"context"
	"errors"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// Message asks for an order. Its ID is the same each time that it is delivered.
type Message struct{ ID, SKU string }

// Queue is a broker's consumer.
//
//resil:timeout 5s
//resil:breaker
type Queue interface {
	//resil:timeout off // it waits for as long as the queue is empty
	Fetch(ctx context.Context) (Message, error)

	//resil:idempotent
	//resil:retry
	Commit(ctx context.Context, m Message) error
}

// Consume places an order for each message, until something fails for good.
func Consume(ctx context.Context, queue Queue, orders Orders) error {
	for {
		m, err := queue.Fetch(ctx)
		if err != nil {
			return err
		}
		if err := placeOrWait(ctx, orders, m); err != nil {
			return err
		}
		if err := queue.Commit(ctx, m); err != nil {
			return err
		}
	}
}

// placeOrWait holds on to the message for as long as the outage lasts.
func placeOrWait(ctx context.Context, orders Orders, m Message) error {
	for {
		err := orders.Place(ctx, m.ID, m.SKU)
		if !errors.Is(err, resil.ErrOpen) && !resil.Transient(err) {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
