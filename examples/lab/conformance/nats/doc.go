// Package natsclient is NATS's client, as resilgen init wraps it.
//
//	conn.go: resilgen init github.com/nats-io/nats.go.Conn --methods LastError,Publish,RequestWithContext,Subscribe
//	keyvalue.go: resilgen init github.com/nats-io/nats.go/jetstream.KeyValue
package natsclient
