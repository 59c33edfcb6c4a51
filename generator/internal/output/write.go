package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// Change is a file that is not as it should be.
type Change struct {
	Path string
	Old  []byte // nil if the file does not exist
	New  []byte // nil to delete it
}

// Apply makes the changes, each atomically. If one fails, it undoes the others.
func Apply(changes []Change) error {
	for i, change := range changes {
		if i == 0 || filepath.Dir(change.Path) != filepath.Dir(changes[i-1].Path) {
			Sweep(filepath.Dir(change.Path))
		}
		if err := put(change.Path, change.New); err != nil {
			for _, done := range changes[:i] {
				err = errors.Join(err, put(done.Path, done.Old))
			}
			return err
		}
	}
	return nil
}

// The libraries for atomic writes choose names that cannot be told from a user's backup, so none could be swept.
var temporary = regexp.MustCompile(`^\.resilgen-[A-Z2-7]{26,}\.tmp$`)

func temporaryName() string { return ".resilgen-" + rand.Text() + ".tmp" }

// Sweep removes the temporary files that killed runs have left in dir.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir) // what cannot be read or removed stays, and harms no build
	for _, entry := range entries {
		if temporary.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// maxSweeps is how often a write is made again because another run swept its temporary file away.
const maxSweeps = 50

func put(path string, content []byte) (err error) {
	if content == nil {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) { // another run may have been first
			return err
		}
		return nil
	}
	for range maxSweeps {
		err = replace(path, content)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// replace gives path its content in one step, and keeps its mode. A symbolic link stays one, and the file that it leads to changes.
func replace(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil { // a new file has none
		path = target
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), temporaryName()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if old, statErr := os.Stat(path); statErr == nil {
		err = errors.Join(err, file.Chmod(old.Mode()))
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
