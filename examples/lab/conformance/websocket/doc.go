// Package websocketclient is coder/websocket's connection, as resilgen init wraps it.
//
//	conn.go: resilgen init github.com/coder/websocket.Conn
package websocketclient
