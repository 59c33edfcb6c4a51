package load

import (
	"context"
	"slices"
)

// NewlyBroken returns the first error of a package or a test that builds as it is on disk, but not with the
// overlay, or "" if there is none. Those are config's packages, and the directories that the overlay adds.
func NewlyBroken(ctx context.Context, config Config, overlay map[string][]byte, added ...string) (string, error) {
	brokenWith := func(overlay map[string][]byte, patterns []string) (map[string]string, error) {
		config.Overlay = overlay
		command, err := NewCommand(ctx, config)
		if err != nil {
			return nil, err
		}
		defer command.Close()
		return command.Broken(patterns)
	}
	broken, err := brokenWith(overlay, slices.Concat(config.Patterns, added))
	if err != nil || len(broken) == 0 {
		return "", err
	}
	already, err := brokenWith(nil, config.Patterns)
	if err != nil {
		return "", err
	}
	for _, pkg := range sortedKeys(broken) {
		if already[pkg] == "" {
			return broken[pkg], nil
		}
	}
	return "", nil
}
