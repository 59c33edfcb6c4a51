// Package servers runs real databases, caches and brokers for tests, on loopback,
// so that a test can kill and restart them.
//
// The programs are found on PATH. A test that asks for one is skipped unless
// RESILGEN_TEST_PROGRAMS is 1, and then a missing program fails it.
package servers

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	programsVariable = "RESILGEN_TEST_PROGRAMS"

	startTimeout = time.Minute // generous: CI machines are slow and busy
	probeTimeout = time.Second
	probePause   = 20 * time.Millisecond
)

// Server is a running program. It is killed when its test ends.
// Its methods are for the test's own goroutine.
type Server struct {
	// Addr is the server's host and port. It stays the same across restarts.
	Addr string
	// URL is the server's connection string.
	URL string

	t       testing.TB
	command func() *exec.Cmd
	ready   func(net.Conn) error // nil once the server answers queries
	stop    os.Signal            // ends the program and its children at once

	process *os.Process // nil while the server is down
	exited  chan struct{}
	log     string // the file that has the process's output
}

// Start starts a killed server again, with the data it had, and returns once it
// answers. It does nothing to a running server.
func (s *Server) Start() {
	s.t.Helper()
	s.Launch()
	if err := s.awaitReady(); err != nil {
		output, _ := os.ReadFile(s.log)
		s.t.Fatalf("starting the server on %s: %v\n%s", s.Addr, err, output)
	}
}

// Launch is [Server.Start] without the wait, for a test of a server that is not ready.
func (s *Server) Launch() {
	s.t.Helper()
	if s.process != nil {
		return
	}
	s.log = filepath.Join(s.t.TempDir(), "log")
	log, err := os.Create(s.log)
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()

	cmd := s.command()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // The log says more than the status does.
	}()
	s.process, s.exited = cmd.Process, exited
}

// Kill ends the server as a crash would, with no orderly shutdown, and returns
// once it is gone. It does nothing to a server that is down.
func (s *Server) Kill() {
	s.t.Helper()
	if s.process == nil {
		return
	}
	if err := s.process.Signal(s.stop); err != nil && !errors.Is(err, os.ErrProcessDone) {
		s.t.Fatal(err)
	}
	<-s.exited
	s.process = nil
}

func (s *Server) run() *Server {
	s.t.Helper()
	s.t.Cleanup(s.Kill)
	s.Start()
	return s
}

func (s *Server) awaitReady() error {
	deadline := time.Now().Add(startTimeout)
	for {
		err := s.probe()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("not ready after %v: %w", startTimeout, err)
		}
		select {
		case <-s.exited:
			return errors.New("the program exited")
		case <-time.After(probePause):
		}
	}
}

func (s *Server) probe() error {
	conn, err := net.DialTimeout("tcp", s.Addr, probeTimeout)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(probeTimeout)); err != nil {
		return err
	}
	return s.ready(conn)
}

// Program returns the path of a program, or ends the test.
func Program(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv(programsVariable) != "1" {
		t.Skipf("needs %s: set %s=1", name, programsVariable)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%s=1, but: %v", programsVariable, err)
	}
	return path
}
