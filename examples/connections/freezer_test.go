package connections

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
)

// A freezer dials connections whose replies it can hold back, as a server that has been stopped would.
type freezer struct{ frozen sync.RWMutex }

// freeze lasts until thaw is called, or the test ends.
func (f *freezer) freeze(t *testing.T) (thaw func()) {
	f.frozen.Lock()
	thaw = sync.OnceFunc(f.frozen.Unlock)
	t.Cleanup(thaw)
	return thaw
}

func (f *freezer) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	server, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	replies, relay := net.Pipe() // which has deadlines
	go func() {
		defer relay.Close()
		_, _ = io.Copy(thawed{relay, f}, server) // the client sees the end
	}()
	return frozenConn{replies, server}, nil
}

type thawed struct {
	io.Writer
	*freezer
}

func (w thawed) Write(p []byte) (int, error) {
	w.frozen.RLock()
	w.frozen.RUnlock() //nolint:staticcheck // it only waits for the thaw
	return w.Writer.Write(p)
}

// frozenConn reads through the freezer, and writes straight to the server.
type frozenConn struct {
	net.Conn
	server net.Conn
}

func (c frozenConn) Write(p []byte) (int, error) { return c.server.Write(p) }
func (c frozenConn) RemoteAddr() net.Addr        { return c.server.RemoteAddr() }

func (c frozenConn) Close() error {
	_ = c.Conn.Close() // a pipe has no error
	return c.server.Close()
}
