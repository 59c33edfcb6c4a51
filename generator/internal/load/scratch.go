package load

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// scratchPrefix has the host's name, because containers may share a temporary directory but not their process IDs.
func scratchPrefix() string {
	host, _ := os.Hostname() // without one, the name is still usable
	return "resilgen-" + url.PathEscape(host) + "+"
}

// newScratch makes a temporary directory that is named after this process.
func newScratch() (string, error) {
	return os.MkdirTemp("", fmt.Sprintf("%s%d-", scratchPrefix(), os.Getpid()))
}

// sweepScratch removes the temporary directories of runs that were killed.
func sweepScratch() {
	entries, _ := os.ReadDir(os.TempDir()) // what cannot be read or removed stays, and harms no build
	prefix := scratchPrefix()
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		owner, _, _ := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(owner); ours && err == nil && !isRunning(pid) {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid) // fails only on Windows, for one that has ended
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // there is nothing to do about it
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
