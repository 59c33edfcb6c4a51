//go:build go1.26

package resilconfig_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilconfig"
)

// giveUpAfter is only ever used up by a failing test.
const giveUpAfter = 30 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeSize(t *testing.T, path string, size int) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, fmt.Appendf(nil, "pools: {inventory: size=%d}\n", size), 0o644))
}

func swapLink(t *testing.T, target, link string) {
	t.Helper()
	must(t, os.Symlink(target, link+"_tmp"))
	must(t, os.Rename(link+"_tmp", link))
}

type watched struct {
	*testing.T
	reg    *resil.Registry
	errors chan string
}

func (w watched) Write(line []byte) (int, error) {
	w.errors <- string(line)
	return len(line), nil
}

// watch returns once the file, which says size=1, has been applied.
func watch(t *testing.T, path string) watched {
	w := watched{T: t, errors: make(chan string, 100)}
	w.reg, _ = newRegistry(t, resil.WithLogger(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelError}))))
	done := make(chan error)
	go func() { done <- resilconfig.Watch(t.Context(), w.reg, path) }()
	t.Cleanup(func() { must(t, <-done) })
	w.awaitSize(1)
	return w
}

func (w watched) size() int { return w.reg.Snapshot().Pools[0].Size }

func (w watched) awaitSize(want int) {
	w.Helper()
	for deadline := time.Now().Add(giveUpAfter); w.size() != want; time.Sleep(5 * ms) {
		if time.Now().After(deadline) {
			w.Fatalf("size = %d, want %d", w.size(), want)
		}
	}
}

func (w watched) awaitError(want string) {
	w.Helper()
	for timeout := time.After(giveUpAfter); ; {
		select {
		case line := <-w.errors:
			if strings.Contains(line, want) {
				return
			}
		case <-timeout:
			w.Fatalf("no error with %q was logged", want)
		}
	}
}

func TestWatchSeesEveryKindOfSave(t *testing.T) {
	for name, save := range map[string]func(t *testing.T, path string, size int){
		"in place": writeSize,
		"rename over it": func(t *testing.T, path string, size int) {
			writeSize(t, path+".tmp", size)
			must(t, os.Rename(path+".tmp", path))
		},
		"rename it away": func(t *testing.T, path string, size int) {
			_ = os.Rename(path, path+"~")
			writeSize(t, path, size)
		},
		"ConfigMap": func(t *testing.T, path string, size int) {
			dir, name := filepath.Split(path)
			writeSize(t, filepath.Join(dir, fmt.Sprint("..", size), name), size)
			swapLink(t, fmt.Sprint("..", size), filepath.Join(dir, "..data"))
			if size == 1 {
				swapLink(t, filepath.Join("..data", name), path)
			}
			must(t, os.RemoveAll(filepath.Join(dir, fmt.Sprint("..", size-1))))
		},
		"behind a link": func(t *testing.T, path string, size int) {
			if size == 1 {
				must(t, os.Mkdir(filepath.Dir(path), 0o755))
				swapLink(t, filepath.Join(t.TempDir(), "real.yaml"), path)
			}
			writeSize(t, path, size)
		},
		"through a hard link": func(t *testing.T, path string, size int) {
			other := filepath.Join(filepath.Dir(path)+"-other", "resil.yaml")
			writeSize(t, other, size)
			if size == 1 {
				must(t, os.Mkdir(filepath.Dir(path), 0o755))
				must(t, os.Link(other, path))
			}
		},
		"a link to the directory": func(t *testing.T, path string, size int) {
			release := t.TempDir()
			writeSize(t, filepath.Join(release, filepath.Base(path)), size)
			swapLink(t, release, filepath.Dir(path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "config", "resil.yaml")
			save(t, path, 1)
			w := watch(t, path)
			for size := 2; size <= 4; size++ {
				save(t, path, size)
				w.awaitSize(size)
			}
		})
	}
}

func TestWatchKeepsTheLastGoodSettings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config", "resil.yaml")
	writeSize(t, path, 1)
	w := watch(t, path)
	for _, step := range []struct {
		do   func() error
		want string
	}{
		{func() error { return os.WriteFile(path, []byte("pools:\n  inventory: sise=2"), 0o644) }, "resil.yaml: line 2: pool has no key"},
		{func() error { return os.Truncate(path, 0) }, "the settings are empty"},
		{func() error { return os.Truncate(path, 1<<32) }, "larger than 1 MiB"},
		{func() error { return os.RemoveAll(filepath.Dir(path)) }, "open " + path},
	} {
		must(t, step.do())
		w.awaitError(step.want)
		if w.size() != 1 {
			t.Fatalf("after %q, size = %d", step.want, w.size())
		}
	}
	writeSize(t, path, 2)
	w.awaitSize(2)
}

func TestWatchReturnsTheFirstError(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), giveUpAfter)
	defer cancel()
	reg, _ := newRegistry(t)
	path := filepath.Join(t.TempDir(), "missing", "resil.yaml")
	if err := resilconfig.Watch(ctx, reg, path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for a missing file: %v", err)
	}
	writeSize(t, path, 0)
	if err, ok := errors.AsType[*resilconfig.Error](resilconfig.Watch(ctx, reg, path)); !ok || err.File != path || err.Line != 1 {
		t.Errorf("for a bad value: %v", err)
	}
	swapLink(t, path, path)
	if err := resilconfig.Watch(ctx, reg, path); err == nil {
		t.Error("a link to itself was accepted")
	}
}
