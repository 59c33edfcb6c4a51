package natsclient

import (
	"context"

	nats "github.com/nats-io/nats.go"
)

//go:generate go tool resilgen

// Conn is the methods of nats.Conn that are called through a wrapper.
//
//resil:client name=nats.Conn
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect nats.ErrKeyNotFound // and the library's other answers, which resilgen explain lists
type Conn interface {
	//resil:skip // it does not wait for the server
	LastError() error
	//resil:skip // it does not wait for the server
	Publish(subj string, data []byte) error
	//resil:timeout covers=open // limits getting the result, not reading it
	RequestWithContext(ctx context.Context, subj string, data []byte) (*nats.Msg, error)
	//resil:skip // it does not wait for the server
	Subscribe(subj string, cb nats.MsgHandler) (*nats.Subscription, error)
}

var _ Conn = (*nats.Conn)(nil)
