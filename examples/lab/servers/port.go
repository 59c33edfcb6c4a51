package servers

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

const loopback = "127.0.0.1"

// Ports come from below the range that systems hand out by themselves. One from
// that range could go to another test's socket while the server is down.
const (
	firstPort = 20000
	portCount = 12000
)

// FreePort returns a port of loopback on which nothing listens.
func FreePort(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		port := strconv.Itoa(firstPort + rand.N(portCount))
		var listener net.Listener
		listener, err = net.Listen("tcp", net.JoinHostPort(loopback, port))
		if err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatalf("no free port: %v", err)
	return ""
}
