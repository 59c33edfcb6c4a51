package resilenv_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/policytest"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilenv"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// start returns a started registry with one client, and what it has logged.
func start(t *testing.T) (*resil.Registry, string) {
	t.Helper()
	var logged log
	reg := resil.NewRegistry(resil.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
	_, err := resilimpl.Register(reg, "postgres", func(_ *struct{}, d *resilimpl.Declaration) { d.Method("Query", policytest.Of("timeout 10s")) })
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	resilenv.Start(ctx, reg)
	logged.mu.Lock()
	defer logged.mu.Unlock()
	return reg, logged.text.String()
}

func timeoutOf(reg *resil.Registry) resil.Seconds { return reg.Snapshot().Methods[0].Timeout }

func TestNothingIsSet(t *testing.T) {
	t.Setenv(resilenv.Listen, "")
	t.Setenv(resilenv.Settings, "")
	if _, logged := start(t); logged != "" {
		t.Errorf("it logged %s", logged)
	}
}

func TestListen(t *testing.T) {
	t.Setenv(resilenv.Listen, "127.0.0.1:0")
	_, logged := start(t)
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(logged)
	for path, want := range map[string]string{"/": "<html", "/snapshot": `"client":"postgres"`, "/metrics": `client="postgres"`} {
		resp, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body) // a part of it would fail below
		_ = resp.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %s", path, want)
		}
	}

	t.Setenv(resilenv.Listen, address)
	if _, logged := start(t); !strings.Contains(logged, "cannot serve the status page") {
		t.Errorf("with the port taken it logged %s", logged)
	}
}

func TestSettings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.yaml")
	t.Setenv(resilenv.Settings, path)
	early, logged := start(t)
	if !strings.Contains(logged, "is refused") || timeoutOf(early) != 10 {
		t.Errorf("without the file the timeout is %vs, and it logged %s", timeoutOf(early), logged)
	}

	if err := os.WriteFile(path, []byte("clients: {postgres: {timeout: 2s}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if reg, _ := start(t); timeoutOf(reg) != 2 {
		t.Errorf("at the start the timeout is %vs", timeoutOf(reg))
	}
	for patience := time.Now().Add(time.Minute); timeoutOf(early) != 2; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(patience) {
			t.Fatal("a file that came late was never applied")
		}
	}
}
