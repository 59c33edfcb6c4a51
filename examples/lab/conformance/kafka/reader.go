package kafkaclient

import (
	"context"
	"time"

	kafka "github.com/segmentio/kafka-go"
)

//go:generate go tool resilgen

// Reader is the methods of kafka.Reader that are called through a wrapper.
//
//resil:client name=kafka.Reader preset=kafka
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect kafka.MessageSizeTooLarge // and the library's other answers, which resilgen explain lists
type Reader interface {
	Close() error
	//resil:timeout off // it waits for a rebalance to end
	CommitMessages(ctx context.Context, msgs ...kafka.Message) error
	Config() kafka.ReaderConfig
	//resil:timeout off // it waits for a message
	FetchMessage(ctx context.Context) (kafka.Message, error)
	Lag() int64
	Offset() int64
	ReadLag(ctx context.Context) (int64, error)
	//resil:timeout off // it waits for a message
	ReadMessage(ctx context.Context) (kafka.Message, error)
	//resil:skip // it does not wait for the server
	SetOffset(offset int64) error
	SetOffsetAt(ctx context.Context, t time.Time) error
	Stats() kafka.ReaderStats
}

var _ Reader = (*kafka.Reader)(nil)
