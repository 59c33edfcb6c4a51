package load

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/resilgen/resilgen/generator/internal/output"
)

func (t *goTool) overlayFile() string { return filepath.Join(t.scratch, "overlay.json") }

// addOverlay shows the go command other content for some files, or hides those whose content is nil.
func (t *goTool) addOverlay(files map[string][]byte) (err error) {
	if len(files) == 0 {
		return nil
	}
	if t.scratch == "" {
		t.scratch, err = newScratch()
		if err != nil {
			return err
		}
		t.replaced = make(map[string]string)
	}
	for path, content := range files {
		backing := ""
		if content != nil {
			// cgo needs the ending. The underscore keeps the copy out of any package, should the directory be inside a module.
			backing = filepath.Join(t.scratch, "_"+strconv.Itoa(len(t.replaced))+filepath.Ext(path))
			if err := os.WriteFile(backing, content, 0o600); err != nil {
				return err
			}
		}
		t.replaced[path] = backing
	}
	index, err := json.Marshal(map[string]any{"Replace": t.replaced})
	if err != nil {
		return err
	}
	return os.WriteFile(t.overlayFile(), index, 0o600)
}

// hideOutput hides the module's generated files from the go command, and
// reports whether that makes a difference. It walks the whole module, so it is
// kept for when old output stops the go command itself.
func (t *goTool) hideOutput() (bool, error) {
	if t.hidOutput || t.goMod == "" || t.goMod == os.DevNull {
		return false, nil
	}
	t.hidOutput = true
	hidden := make(map[string][]byte)
	_ = filepath.WalkDir(filepath.Dir(t.goMod), func(path string, _ fs.DirEntry, _ error) error {
		if _, ok := output.SourceOf(path); ok {
			if content, err := os.ReadFile(path); err == nil && output.IsReplaceable(content) {
				hidden[path] = nil
			}
		}
		return nil // what cannot be read is not in the build either
	})
	return len(hidden) > 0, t.addOverlay(hidden)
}

func (t *goTool) close() {
	if t.scratch != "" {
		_ = os.RemoveAll(t.scratch) // a later run sweeps what is left
	}
}

// goFiles returns the Go files of a directory, as the overlay leaves them.
func (c *fileCache) goFiles(dir string) (map[string]bool, error) {
	paths := make(map[string]bool)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		paths[filepath.Join(dir, entry.Name())] = !entry.IsDir()
	}
	for path, content := range c.overlay {
		if filepath.Dir(path) == dir {
			paths[path], err = content != nil, nil
		}
	}
	for path, isFile := range paths {
		if name := filepath.Base(path); !isFile || filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			delete(paths, path)
		}
	}
	return paths, err
}
