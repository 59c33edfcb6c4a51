package servers

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Redis starts an empty redis-server with no password. What it has acknowledged
// survives [Server.Kill]. The arguments are added to its command line.
func Redis(t testing.TB, args ...string) *Server {
	t.Helper()
	path, port := Program(t, "redis-server"), FreePort(t)
	args = append([]string{
		"--bind", loopback, "--port", port, "--dir", t.TempDir(),
		"--save", "", "--appendonly", "yes", "--appendfsync", "no",
	}, args...)
	addr := net.JoinHostPort(loopback, port)
	server := &Server{
		Addr: addr,
		URL:  "redis://" + addr,
		t:    t,
		command: func() *exec.Cmd {
			cmd := exec.Command(path, args...)
			cmd.SysProcAttr = boundToTest(syscall.SIGKILL)
			return cmd
		},
		ready: redisReady,
		stop:  os.Kill,
	}
	return server.run()
}

// redisReady sends a PING, which Redis refuses while it loads its data.
func redisReady(conn net.Conn) error {
	if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return err
	}
	if reply != "+PONG\r\n" {
		return fmt.Errorf("PING was answered with %q", reply)
	}
	return nil
}
