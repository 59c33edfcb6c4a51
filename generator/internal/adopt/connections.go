package adopt

import (
	"context"
	"go/types"
	"os"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// This file has what resilgen init --all shares with the adoption of a named type.

// FindProfile returns the profile that a target names, as seen from config's directory.
func FindProfile(ctx context.Context, config load.Config, profile Target) (*types.TypeName, error) {
	b := new(batch)
	paths, err := b.load(ctx, config, []Request{{Target: profile, Dir: config.Dir}})
	if err != nil {
		return nil, err
	}
	err = b.lookUpProfile(paths[0], profile.Type)
	return b.profile, err
}

// GenerateLine returns the go:generate line for a directory of the module.
func GenerateLine(dir string, module load.Module) string {
	self, _ := os.Executable() // without it, the tool is taken to be installed
	return "//go:generate " + toolCommand(dir, module, self)
}
