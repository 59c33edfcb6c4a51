package servers

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Postgres starts an empty PostgreSQL server whose user and database are both
// "postgres", with no password. What it has committed survives [Server.Kill].
// The arguments are added to its command line.
func Postgres(t testing.TB, args ...string) *Server {
	t.Helper()
	initdb, postgres, port := Program(t, "initdb"), Program(t, "postgres"), FreePort(t)

	// Not t.TempDir, whose parent another user may be unable to enter.
	dir, err := os.MkdirTemp("", "postgres")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	// SIGQUIT is PostgreSQL's "immediate shutdown": it drops every connection and
	// needs crash recovery afterwards. SIGKILL would leave the backends running.
	const stop = syscall.SIGQUIT
	attributes := boundToTest(stop)
	dropRoot(t, attributes, dir)
	command := func(path string, args ...string) *exec.Cmd {
		cmd := exec.Command(path, args...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}

	create := command(initdb, "--pgdata", dir, "--username", "postgres", "--auth", "trust",
		"--encoding", "UTF8", "--no-locale", "--no-sync")
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	args = append([]string{
		"-D", dir, "-h", loopback, "-p", port,
		"-c", "unix_socket_directories=", "-c", "fsync=off",
	}, args...)
	addr := net.JoinHostPort(loopback, port)
	server := &Server{
		Addr:    addr,
		URL:     "postgres://postgres@" + addr + "/postgres?sslmode=disable",
		t:       t,
		command: func() *exec.Cmd { return command(postgres, args...) },
		ready:   postgresReady,
		stop:    stop,
	}
	return server.run()
}

// postgresReady begins a session, as pg_isready does: the port is open already
// while the server recovers.
func postgresReady(conn net.Conn) error {
	const (
		protocol3      = "\x00\x03\x00\x00"
		startup        = protocol3 + "user\x00postgres\x00\x00"
		authentication = 'R'
	)
	message := binary.BigEndian.AppendUint32(nil, uint32(4+len(startup)))
	if _, err := conn.Write(append(message, startup...)); err != nil {
		return err
	}
	var kind [1]byte
	if _, err := io.ReadFull(conn, kind[:]); err != nil {
		return err
	}
	if kind[0] != authentication {
		return errors.New("the server refuses sessions")
	}
	return nil
}
