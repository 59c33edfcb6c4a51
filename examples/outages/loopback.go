package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"
)

// dependencyFlag makes this program the dependency.
const dependencyFlag = "dependency"

// loopback is the real [network]. Each dependency is another process of this program.
type loopback struct{}

func (loopback) transport() http.RoundTripper {
	// Enough idle connections that no contender is slowed by dialling.
	return &http.Transport{MaxIdleConnsPerHost: 1000}
}

func (loopback) serve(handler http.Handler) (port string, stop func(), _ error) {
	return listen("0", handler)
}

func (loopback) spawn(ctx context.Context, port string) (_ string, kill func(), _ error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	cmd := exec.CommandContext(ctx, self, "-"+dependencyFlag, port)
	cmd.Stderr = os.Stderr
	if _, err := cmd.StdinPipe(); err != nil {
		return "", nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()         // reports the kill
	})
	if _, err := fmt.Fscanln(out, &port); err != nil {
		kill()
		return "", nil, fmt.Errorf("the dependency did not start: %w", err)
	}
	return port, kill, nil
}

// serveDependency prints its port, and serves until its input ends, so that it never outlives the scenarios.
func serveDependency(port string) error {
	port, stop, err := listen(port, newDependency())
	if err != nil {
		return err
	}
	defer stop()
	fmt.Println(port)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func listen(port string, handler http.Handler) (_ string, stop func(), _ error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with ErrServerClosed
	_, port, err = net.SplitHostPort(listener.Addr().String())
	return port, func() { _ = server.Close() }, err
}
