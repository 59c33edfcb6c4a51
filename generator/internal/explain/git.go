package explain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/library"
)

// OverlayAt returns the overlay that makes the work tree around dir look as it
// did at a git ref. Unlike a checkout elsewhere, it keeps relative replace
// directives and workspaces working.
func OverlayAt(ctx context.Context, dir, ref string) (map[string][]byte, error) {
	up, err := git(ctx, dir, "rev-parse", "--show-cdup")
	if err != nil {
		return nil, err
	}
	top := filepath.Join(dir, strings.TrimSpace(up))
	commit, err := git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%q is not a commit of this repository; in a shallow clone, fetch it first", ref)
	}
	commit = strings.TrimSpace(commit)

	overlay := make(map[string][]byte)
	for _, listing := range []struct {
		args    []string
		existed bool
	}{
		{[]string{"ls-files", "-z", "--others", "--exclude-standard"}, false},
		{[]string{"diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=A", commit, "--"}, false},
		{[]string{"diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=a", commit, "--"}, true},
	} {
		names, err := git(ctx, top, listing.args...)
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(names, "\x00") {
			isModuleFile := slices.Contains([]string{"go.mod", "go.sum", "modules.txt"}, path.Base(name))
			// A module that is new still has to be one, for its packages to be found empty.
			if path.Ext(name) != ".go" && path.Ext(name) != library.Extension && (!isModuleFile || !listing.existed) {
				continue
			}
			file := filepath.Join(top, filepath.FromSlash(name))
			overlay[file] = nil
			if listing.existed {
				content, err := git(ctx, top, "cat-file", "blob", commit+":"+name)
				if err != nil {
					return nil, err
				}
				overlay[file] = append([]byte{}, content...)
			}
		}
	}
	return overlay, nil
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return string(out), err
}
