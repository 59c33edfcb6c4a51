package servers

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Memcached starts an empty memcached.
func Memcached(t testing.TB) *Server {
	t.Helper()
	port := FreePort(t)
	// Root has to name a user. For anybody else --user is ignored.
	return Listening(t, "memcached", port, "--listen", loopback, "--port", port, "--udp-port", "0", "--user", "root")
}

// NATS starts an empty NATS server with JetStream.
func NATS(t testing.TB) *Server {
	t.Helper()
	port := FreePort(t)
	return Listening(t, "nats-server", port, "--addr", loopback, "--port", port, "--jetstream", "--store_dir", t.TempDir())
}

// Etcd starts an empty etcd cluster of one member.
func Etcd(t testing.TB) *Server {
	t.Helper()
	port := FreePort(t)
	client, peer := "http://"+net.JoinHostPort(loopback, port), "http://"+net.JoinHostPort(loopback, FreePort(t))
	return Listening(t, "etcd", port, "--name", "only", "--data-dir", t.TempDir(), "--initial-cluster", "only="+peer,
		"--listen-client-urls", client, "--advertise-client-urls", client, "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)
}

// MongoDB starts an empty standalone mongod with no password. The arguments are added to its command line.
func MongoDB(t testing.TB, args ...string) *Server {
	t.Helper()
	port := FreePort(t)
	return Listening(t, "mongod", port,
		append(args, "--bind_ip", loopback, "--port", port, "--nounixsocket", "--dbpath", t.TempDir(), "--wiredTigerCacheSizeGB", "0.25")...)
}

// Listening starts a program that answers whatever connects to its port.
func Listening(t testing.TB, name, port string, args ...string) *Server {
	t.Helper()
	path := Program(t, name)
	server := &Server{
		Addr: net.JoinHostPort(loopback, port),
		t:    t,
		command: func() *exec.Cmd {
			cmd := exec.Command(path, args...)
			cmd.SysProcAttr = boundToTest(syscall.SIGKILL)
			return cmd
		},
		ready: func(net.Conn) error { return nil },
		stop:  os.Kill,
	}
	return server.run()
}
