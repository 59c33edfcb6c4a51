package resilconfig

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/resilgen/resilgen/runtime/internal/state"
	"github.com/resilgen/resilgen/runtime/resil"
)

// pollInterval is the time between two readings of the file. Reading is the only way to see every
// change: the system reports none that is made through a hard link, a bind mount or a network file system.
const pollInterval = 200 * time.Millisecond

// Watch applies the file at path as [Apply] does, and again within half a second
// of any change to what that path holds.
//
// If the file cannot be applied at first, Watch returns that error. Otherwise it
// blocks until ctx ends, and returns nil. A later version that is refused, or a
// file that has gone, is logged once through [resil.Registry.Logger], and the
// last good settings stay. They also stay after Watch returns.
func Watch(ctx context.Context, reg *resil.Registry, path string) error {
	if reg == nil {
		return errNoRegistry
	}
	path, err := filepath.Abs(path) // the program may change its directory
	if err != nil {
		return fmt.Errorf("resilconfig: %w", err)
	}
	tried := read(path)
	if err := tried.apply(reg, path); err != nil {
		return err
	}
	for previous := tried; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollInterval):
		}
		// A version must be read twice, so that a save in several writes is seen whole.
		current := read(path)
		if current.equal(previous) && !current.equal(tried) {
			tried = current
			if err := tried.apply(reg, path); err != nil {
				reg.Logger().ErrorContext(ctx, "resil: settings refused, the last good ones stay", "path", path, "error", err)
			}
		}
		previous = current
	}
}

// version is one reading of the file.
type version struct {
	content []byte
	err     error
}

func read(path string) version {
	file, err := os.Open(path)
	if err != nil {
		return version{err: err}
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	return version{content, err}
}

func (v version) equal(other version) bool {
	return string(v.content) == string(other.content) && fmt.Sprint(v.err) == fmt.Sprint(other.err)
}

func (v version) apply(reg *resil.Registry, path string) error {
	if v.err != nil {
		r := state.Of(reg)
		r.Lock()
		defer r.Unlock()
		return fmt.Errorf("resilconfig: %w", noteRefusal(r, v.err))
	}
	return apply(reg, path, v.content)
}
