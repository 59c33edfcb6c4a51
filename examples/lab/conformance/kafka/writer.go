package kafkaclient

import (
	"context"

	kafka "github.com/segmentio/kafka-go"
)

// Writer is the methods of kafka.Writer that are called through a wrapper.
//
//resil:client name=kafka.Writer
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect kafka.MessageSizeTooLarge // and the library's other answers, which resilgen explain lists
type Writer interface {
	Close() error
	Stats() kafka.WriterStats
	WriteMessages(ctx context.Context, msgs ...kafka.Message) error
}

var _ Writer = (*kafka.Writer)(nil)
