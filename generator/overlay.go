package generator

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/gomod"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/wiring"
)

// This file has the last steps of both kinds of init, from an overlay of edited files to the disk.

// generateInto returns the overlay with the generated files, and with the requirements that those have.
func generateInto(ctx context.Context, loading load.Config, overlay wiring.Overlay, module *gomod.Module) (wiring.Overlay, error) {
	loading.Overlay = overlay
	run, err := analyze(ctx, loading)
	if err != nil {
		return nil, err
	}
	overlay = maps.Clone(overlay)
	for _, change := range run.Changes() {
		overlay[change.Path] = change.New
	}
	if run.Findings != nil {
		return nil, &SourceError{Findings: run.Findings}
	}
	return module.Complete(overlay)
}

// describeRequirements says in sentences what has happened to go.mod, and to the files that had to be mended for that.
func describeRequirements(dir string, module *gomod.Module, overlay wiring.Overlay, mended []string) []string {
	lines := module.Describe(overlay)
	for _, path := range mended {
		lines = append(lines, fmt.Sprintf("A format in %s is a constant now, as go test demands under that go line.", diag.Relative(dir, path)))
	}
	return lines
}

// commit writes the overlay, unless this is a dry run, and returns its diff.
func commit(dir string, module *gomod.Module, overlay wiring.Overlay, dryRun bool) (diff string, _ error) {
	changes := changesOf(overlay)
	diff = diffOf(dir, changes)
	if dryRun || changes == nil {
		return diff, nil
	}
	for _, change := range changes {
		if err := os.MkdirAll(filepath.Dir(change.Path), 0o755); err != nil {
			return "", err
		}
	}
	if err := output.Apply(changes); err != nil {
		return "", err
	}
	return diff, module.Vendor()
}

func changesOf(overlay wiring.Overlay) (changes []output.Change) {
	for _, path := range slices.Sorted(maps.Keys(overlay)) {
		old, _ := os.ReadFile(path) // a new file has none
		if !bytes.Equal(old, overlay[path]) {
			changes = append(changes, output.Change{Path: path, Old: old, New: overlay[path]})
		}
	}
	return changes
}

// diffOf returns the changes that a person would review.
func diffOf(dir string, changes []output.Change) string {
	var diff strings.Builder
	for _, change := range changes {
		if _, isOutput := output.SourceOf(change.Path); isOutput || filepath.Ext(change.Path) == ".sum" {
			continue
		}
		path := diag.Relative(dir, change.Path)
		before := "a/" + path
		if change.Old == nil {
			before = "/dev/null"
		}
		diff.WriteString(udiff.Unified(before, "b/"+path, string(change.Old), string(change.New)))
	}
	return diff.String()
}
