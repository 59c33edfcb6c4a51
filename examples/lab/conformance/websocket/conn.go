package websocketclient

import (
	"context"
	"io"

	"github.com/coder/websocket"
)

//go:generate go tool resilgen

// Conn is the methods of websocket.Conn that are called through a wrapper.
//
//resil:client name=websocket.Conn preset=websocket
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
type Conn interface {
	//resil:skip // clean-up must never be refused
	Close(code websocket.StatusCode, reason string) error
	CloseNow() error
	CloseRead(ctx context.Context) context.Context
	Ping(ctx context.Context) error
	//resil:timeout off // it waits for a message
	Read(ctx context.Context) (websocket.MessageType, []byte, error)
	//resil:timeout off // it waits for a message
	Reader(ctx context.Context) (websocket.MessageType, io.Reader, error)
	SetReadLimit(n int64)
	Subprotocol() string
	Write(ctx context.Context, typ websocket.MessageType, p []byte) error
	//resil:timeout off // it waits for the previous writer, and its context lasts for the whole message
	Writer(ctx context.Context, typ websocket.MessageType) (io.WriteCloser, error)
}

var _ Conn = (*websocket.Conn)(nil)
