package load

import (
	"context"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// Command runs the go command with the tags and the overlay of a [Config], for
// the work that needs the user's packages compiled as they are.
type Command struct{ tool *goTool }

// NewCommand returns a command that must be closed.
func NewCommand(ctx context.Context, config Config) (Command, error) {
	tool, err := newGoTool(ctx, config)
	if err != nil {
		return Command{}, err
	}
	if err := tool.addOverlay(config.Overlay); err != nil {
		tool.close()
		return Command{}, err
	}
	return Command{tool}, nil
}

// Close removes the overlay's files.
func (c Command) Close() { c.tool.close() }

// Run runs a subcommand that takes build flags, such as list or test, and returns its output.
func (c Command) Run(subcommand string, args ...string) ([]byte, error) {
	flags := c.tool.flags
	if c.tool.scratch != "" {
		flags = append(slices.Clip(flags), "-overlay="+c.tool.overlayFile())
	}
	return c.tool.run(slices.Concat([]string{subcommand}, flags, args)...)
}

// Broken builds the packages and their tests without linking them, and returns the first error of each that fails.
func (c Command) Broken(patterns []string) (map[string]string, error) {
	const errorsOnly = `{{with .Error}}{{printf "%s %s\x00" $.ImportPath .Err}}{{end}}`
	out, err := c.Run("list", append([]string{"-e", "-export", "-deps", "-test", "-f", errorsOnly, "--"}, patterns...)...)
	broken := make(map[string]string)
	for entry := range strings.SplitSeq(string(out), "\x00") {
		pkg, text, _ := strings.Cut(strings.TrimSpace(entry), " ")
		_, compiled, hasMore := strings.Cut(text, "\n")
		if hasMore && strings.Contains(text, "# ") {
			text = compiled // the compiler starts with the package's name
		}
		if pkg != "" {
			broken[pkg], _, _ = strings.Cut(c.Original(text), "\n")
		}
	}
	return broken, err
}

// Original returns a compiler's message with the names of the overlay's files in place of those of their copies.
func (c Command) Original(message string) string {
	for path, backing := range c.tool.replaced {
		if backing != "" {
			tail := regexp.QuoteMeta(filepath.Join(filepath.Base(c.tool.scratch), filepath.Base(backing)))
			message = regexp.MustCompile(`\S*`+tail+`:`).ReplaceAllLiteralString(message, diag.Relative(c.tool.dir, path)+":")
		}
	}
	return message
}

// Packages loads packages with their tests.
func (c Command) Packages(mode packages.LoadMode, fset *token.FileSet, patterns []string) ([]*packages.Package, error) {
	return c.tool.load(mode, true, fset, patterns)
}

// OwnRuntime returns the version of the runtime that this tool generates for. It is empty if the tool was built from a clone.
func OwnRuntime() (module, version string) { return runtimeModule, ownRuntime().version }
