package websocketclient

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

// client makes one exchange at a time on its connection, and can open another.
type client struct {
	Conn
	turn    *sync.Mutex
	another func(path string) Conn
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[client]{
		Serve: serve,
		Dial: func(t *testing.T, addr string, _ time.Duration) client {
			dial := func(path string) Conn {
				conn, _, err := websocket.Dial(t.Context(), "ws://"+addr+path, &websocket.DialOptions{HTTPClient: &http.Client{Transport: suite.Transport(t)}}) //nolint:bodyclose // the library closes it
				suite.Check(err)
				t.Cleanup(func() { _ = conn.CloseNow() })
				return conn
			}
			return client{dial("/"), new(sync.Mutex), dial}
		},
		Wrap: func(reg *resil.Registry, plain client) client {
			return client{suite.Must(NewResilientConn(reg, plain.Conn)), plain.turn, func(path string) Conn {
				return suite.Must(NewResilientConn(reg, plain.another(path), resil.Shared()))
			}}
		},
		Work:    work,
		Held:    func(ctx context.Context, c client) []string { return strings.Fields(suite.Must(c.ask(ctx, "?"))) },
		Write:   func(ctx context.Context, c client, text string) error { return suite.Err(c.ask(ctx, text)) },
		Untimed: true,
		Read:    func(ctx context.Context, c client) error { return suite.Err(c.ask(ctx, "?")) },
		Await: func(ctx context.Context, c client, _ string) error {
			_, _, err := c.another("/news").Read(ctx)
			return err
		},
		Decode: unmask,
	})
}

// unmask returns the text of a short frame from a client, which sends it masked.
func unmask(frame []byte) []byte {
	const header, mask = 2, 4
	var text []byte
	for i := header + mask; i < len(frame); i++ {
		text = append(text, frame[i]^frame[header+(i-header-mask)%mask])
	}
	return text
}

func (c client) ask(ctx context.Context, text string) (string, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if err := c.Write(ctx, websocket.MessageText, []byte(text)); err != nil {
		return "", err
	}
	_, reply, err := c.Read(ctx)
	return string(reply), err
}

// serve keeps each message but "?", and replies with all that it has. At /news it sends the next one, and closes.
func serve(t *testing.T) string {
	var store suite.Store
	news := make(chan []byte)
	return suite.ServeHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := suite.Must(websocket.Accept(w, r, nil))
		defer conn.Close(websocket.StatusNormalClosure, "")
		switch r.URL.Path {
		case "/news":
			_ = conn.Write(r.Context(), websocket.MessageText, <-news) // the client would show it
			return
		case "/bye":
			return
		}
		for _, text, err := conn.Read(r.Context()); err == nil; _, text, err = conn.Read(r.Context()) {
			if string(text) != "?" {
				store.Add(string(text))
				select {
				case news <- text:
				default:
				}
			}
			_ = conn.Write(r.Context(), websocket.MessageText, []byte(strings.Join(store.All(), " "))) // the next read fails too
		}
	}))
}

func work(ctx context.Context, c client, log *suite.Log) {
	reply, err := c.ask(ctx, "one")
	log.OK("Write and Read", err, reply)

	writer, err := c.Writer(ctx, websocket.MessageText)
	log.OK("Writer", err)
	log.OK("a message in parts", errors.Join(suite.Err(io.WriteString(writer, "t")), suite.Err(io.WriteString(writer, "wo")), writer.Close()))
	_, reader, err := c.Reader(ctx)
	log.OK("Reader", err)
	log.Note("its reply", string(suite.Must(io.ReadAll(reader))))

	pinged := c.another("/")
	pinged.CloseRead(ctx)
	log.OK("Ping", errors.Join(pinged.Ping(ctx), pinged.Close(websocket.StatusNormalClosure, "")))
	_, _, err = c.another("/bye").Read(ctx)
	log.Answer("a normal closure", err)
}
