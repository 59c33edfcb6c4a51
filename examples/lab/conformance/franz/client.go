package franzclient

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

//go:generate go tool resilgen

// Client is the methods of kgo.Client that are called through a wrapper.
//
//resil:client name=kgo.Client preset=franz
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect kerr.MessageTooLarge // and the library's other answers, which resilgen explain lists
type Client interface {
	Close()
	//resil:timeout off // it waits for a rebalance to end
	CommitRecords(ctx context.Context, rs ...*kgo.Record) error
	//resil:timeout off // it takes as long as what is buffered needs
	Flush(ctx context.Context) error
	Ping(ctx context.Context) error
	//resil:skip // it only waits for what the client fetches in the background
	PollFetches(ctx context.Context) kgo.Fetches
	//resil:skip // it has no error result to report a failure with
	Produce(ctx context.Context, r *kgo.Record, promise func(*kgo.Record, error))
	//resil:timeout off // the library does not stop it when its context ends: limit it with kgo.RecordDeliveryTimeout
	ProduceSync(ctx context.Context, rs ...*kgo.Record) kgo.ProduceResults
}

var _ Client = (*kgo.Client)(nil)
