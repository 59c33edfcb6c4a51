//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
)

// These tests stop a real process, as a long garbage collection or a frozen virtual machine does.
// The plain client rides that out, and so must one with what init writes.

const clientVariable = "OUTAGES_PAUSED_CLIENT"

// pause stops a process for d.
func pause(t *testing.T, p *os.Process, d time.Duration) {
	stopErr := p.Signal(syscall.SIGSTOP)
	time.Sleep(d)
	if err := errors.Join(stopErr, p.Signal(syscall.SIGCONT)); err != nil {
		t.Error(err)
	}
}

// start runs this test binary again, and returns once it has printed a line.
func start(t *testing.T, env string, args ...string) (*exec.Cmd, *bufio.Scanner) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), env)
	must(cmd.StdinPipe())
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	if !lines.Scan() {
		t.Fatal("the process printed nothing")
	}
	return cmd, lines
}

// patientFailures makes 200 calls a second for 6s, of which three in ten allow only 100ms. It returns the errors of the others.
func patientFailures(ctx context.Context, port string) (errs []string) {
	s := &stage{ctx: ctx, abort: func(err error) { panic(err) }, port: port, length: 6 * time.Second, start: time.Now(), client: &http.Client{Transport: loopback{}.transport()}}
	defer s.client.CloseIdleConnections()
	s.set("read", behaviour{Latency: storeLatency})
	client := must(NewResilientStore(resil.NewRegistry(), store{read: s.route("read")}))
	hasty := func(number int) bool { return number%10 < 3 }
	all := s.loadFrom(callers{}, 200, func(ctx context.Context, number int) error {
		if hasty(number) {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
		}
		return client.Read(ctx)
	})
	for _, c := range all.where(func(c call) bool { return c.err != nil && !hasty(c.number) }) {
		errs = append(errs, c.err.Error())
	}
	return errs
}

func TestAPausedServerCostsNoPatientCall(t *testing.T) {
	t.Parallel()
	server, port := start(t, "", "-"+dependencyFlag, "0")
	failures := make(chan []string)
	go func() { failures <- patientFailures(t.Context(), port.Text()) }()
	time.Sleep(time.Second)
	pause(t, server.Process, 3*time.Second)
	if errs := <-failures; len(errs) > 0 {
		t.Errorf("calls failed: %q", errs)
	}
}

func TestAPausedClientCostsNoPatientCall(t *testing.T) {
	if port := os.Getenv(clientVariable); port != "" {
		fmt.Println("calling")
		fmt.Printf("failed: %q\n", patientFailures(t.Context(), port))
		return
	}
	t.Parallel()
	_, port := start(t, "", "-"+dependencyFlag, "0")
	client, lines := start(t, clientVariable+"="+port.Text(), "-test.run=^"+t.Name()+"$")
	time.Sleep(time.Second)
	pause(t, client.Process, 4*time.Second)
	if !lines.Scan() || lines.Text() != "failed: []" {
		t.Errorf("the client says %s", lines.Text())
	}
}
