//go:build go1.26

package resilhttp_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// vanish has the kernel drop all that comes to a connection, as if its host had gone.
func vanish(t *testing.T, conn *net.TCPConn) {
	raw, err := conn.SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	dropAll := []syscall.SockFilter{{Code: syscall.BPF_RET | syscall.BPF_K}}
	_ = raw.Control(func(fd uintptr) { err = syscall.AttachLsf(int(fd), dropAll) }) //nolint:staticcheck // its successor is in another module
	if err != nil {
		t.Skip("this kernel has no socket filters:", err)
	}
}

// acceptedConns passes on each connection that it accepts.
type acceptedConns struct {
	net.Listener
	conns chan *net.TCPConn
}

func (l acceptedConns) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.conns <- conn.(*net.TCPConn)
	}
	return conn, err
}

func TestTransportReplacesADeadHTTP2Connection(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	accepted := acceptedConns{server.Listener, make(chan *net.TCPConn, 100)}
	server.Listener, server.EnableHTTP2 = accepted, true
	server.StartTLS()
	defer server.Close()
	transport := transportFor(t, resilimpl.Policy{Timeout: resilimpl.Timeout{Attempt: 2 * time.Second}})
	defer transport.CloseIdleConnections()
	transport.TLSClientConfig, transport.TLSHandshakeTimeout = server.Client().Transport.(*http.Transport).TLSClientConfig.Clone(), 0
	get := func() error {
		resp, err := transport.RoundTrip(requestTo(t, http.MethodGet, server.URL, nil))
		if err == nil {
			resp.Body.Close()
		}
		return err
	}
	if err := get(); err != nil {
		t.Fatal(err)
	}
	vanish(t, <-accepted.conns)
	for range 10 {
		err := get()
		if err == nil {
			return
		}
		if !resil.Transient(err) {
			t.Errorf("%v is not transient", err)
		}
	}
	t.Error("the dead connection is still in use")
}
