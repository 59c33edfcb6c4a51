package gomod

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// MendFormats adds to an overlay that raises the go line, and holds no source yet, the one edit that the new line
// asks for. From Go 1.24 on, go test refuses a call like Errorf(err.Error()), whose text would be taken for a format.
// It applies go vet's own fix, and returns the files that get it.
func (m *Module) MendFormats(overlay map[string][]byte, tags string) (paths []string, _ error) {
	before, err := parse(m.goMod, nil)
	if err != nil || overlay[m.goMod] == nil || !isOld(before.Go) {
		return nil, err
	}
	command, err := load.NewCommand(m.ctx, load.Config{Dir: filepath.Dir(m.goMod), Tags: tags, Env: m.Env(), Overlay: overlay})
	if err != nil {
		return nil, err
	}
	defer command.Close()
	// Under -trimpath, vet would replay its result for another copy of the module, with the paths of that.
	out, _ := command.Run("vet", "-trimpath=false", "-json", "-printf", "./...") // code that vet cannot read has no tests that pass today either

	edits := make(map[string][]edit.Edit)
	for decoder := json.NewDecoder(bytes.NewReader(out)); ; {
		var packages map[string]struct{ Printf []diagnostic }
		if decoder.Decode(&packages) != nil {
			break
		}
		for _, pkg := range packages {
			for _, d := range pkg.Printf {
				if !strings.HasPrefix(d.Message, "non-constant format string") || len(d.Fixes) == 0 {
					continue
				}
				for _, e := range d.Fixes[0].Edits {
					// A package is reported once more with its tests.
					if made := (edit.Edit{Start: e.Start, End: e.End, Text: e.New}); !slices.Contains(edits[e.Filename], made) {
						edits[e.Filename] = append(edits[e.Filename], made)
					}
				}
			}
		}
	}
	for path, list := range edits {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		overlay[path] = edit.Apply(content, list)
	}
	return slices.Sorted(maps.Keys(edits)), nil
}

// diagnostic is an entry of go vet -json.
type diagnostic struct {
	Message string
	Fixes   []struct {
		Edits []struct {
			Filename, New string
			Start, End    int
		}
	} `json:"suggested_fixes"`
}
