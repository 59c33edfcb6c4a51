package resilconfig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// settleTime is how long a file must be left alone before it is read, so that a
// save in several writes is seen whole.
const settleTime = 100 * time.Millisecond

// Watch applies the file at path as [Apply] does, and again whenever it changes:
// by a write, by an editor's rename, or by a swapped symbolic link, as in a
// Kubernetes ConfigMap.
//
// If the file cannot be applied at first, Watch returns that error. Otherwise it
// blocks until ctx ends, and returns nil. A later version that is refused, or a
// file that has gone, is logged once through [resil.Registry.Logger], and the
// last good settings stay. They also stay after Watch returns.
func Watch(ctx context.Context, reg *resil.Registry, path string) error {
	if reg == nil {
		return errNoRegistry
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return fmt.Errorf("resilconfig: %w", err)
	}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("resilconfig: cannot watch %s: %w", path, err)
	}
	defer events.Close()
	w := &watcher{reg: reg, path: absolute, events: events}
	// Watching starts before reading, so that no change falls between the two.
	if err := w.follow(); err != nil {
		return err
	}
	if err := w.load(); err != nil {
		return err
	}
	w.run(ctx)
	return nil
}

type watcher struct {
	reg    *resil.Registry
	path   string
	events *fsnotify.Watcher

	target    string // path, without symbolic links
	content   []byte // as last read; nil if that failed
	readError string // why it failed
}

func (w *watcher) run(ctx context.Context) {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.events.Events:
			// Any new or lost name could be a link on the way to the file, but
			// only the file itself may put the reading off.
			renamed := event.Has(fsnotify.Create) || event.Has(fsnotify.Rename) || event.Has(fsnotify.Remove)
			if event.Name == w.target || renamed && settled == nil {
				settled = time.After(settleTime)
			}
		case err := <-w.events.Errors:
			w.reg.Logger().WarnContext(ctx, "resil: the settings watch may have missed a change", "path", w.path, "error", err)
			settled = time.After(settleTime)
		case <-settled:
			settled = nil
			if err := w.follow(); err != nil {
				w.reg.Logger().WarnContext(ctx, "resil: the settings watch may miss a change", "path", w.path, "error", err)
			}
			if err := w.load(); err != nil {
				w.reg.Logger().ErrorContext(ctx, "resil: settings refused, the last good ones stay", "path", w.path, "error", err)
			}
		}
	}
}

// load applies the file, unless it is as it was the last time.
func (w *watcher) load() error {
	content, err := readAtMost(w.path, MaxSize+1)
	if err != nil {
		repeated := err.Error() == w.readError
		w.content, w.readError = nil, err.Error()
		if repeated {
			return nil
		}
		resilimpl.RefuseSettings(w.reg, err)
		return fmt.Errorf("resilconfig: %w", err)
	}
	if w.content != nil && bytes.Equal(content, w.content) {
		return nil
	}
	w.content, w.readError = content, ""
	return apply(w.reg, w.path, content)
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// follow watches the directories in which a change could give path other content.
// A watch on the file itself would be lost with the first rename.
func (w *watcher) follow() error {
	var dirs []string
	w.target, dirs = route(w.path)
	for _, dir := range w.events.WatchList() {
		if !slices.Contains(dirs, dir) {
			_ = w.events.Remove(dir) // it fails only if the directory has taken its watch with it
		}
	}
	var errs []error
	for _, dir := range dirs {
		if err := w.events.Add(dir); err != nil {
			errs = append(errs, fmt.Errorf("resilconfig: cannot watch %s: %w", dir, err))
		}
	}
	return errors.Join(errs...)
}

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// route follows an absolute path as far as it exists. It returns where it ends,
// and the directories that hold that end and each link on the way.
func route(path string) (end string, dirs []string) {
	var walk func(string) (string, bool)
	walk = func(path string) (string, bool) {
		if filepath.Dir(path) == path {
			return path, true
		}
		dir, exists := walk(filepath.Dir(path))
		if !exists {
			return dir, false
		}
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil || len(dirs) == maxLinks {
			return path, !errors.Is(err, fs.ErrNotExist)
		}
		dirs = append(dirs, dir)
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return walk(filepath.Clean(target))
	}
	end, _ = walk(path)
	return end, append(dirs, filepath.Dir(end))
}
