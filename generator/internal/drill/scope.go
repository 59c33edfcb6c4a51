package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/load"
)

// Scope is the packages of a drill.
type Scope struct {
	// Config is how to load them. Its patterns are Dirs.
	Config load.Config
	// Tested are the matched packages that have tests.
	Tested []Tested
	// Dirs are the directories of those, and of the user's packages that their tests link.
	Dirs []string

	toolchain toolchain
	imports   map[string][]string // of the user's packages, with all beneath them
}

// Tested is a package with tests.
type Tested struct {
	Path, Dir string
	links     []string
}

// NewScope lists the packages that match config's patterns.
func NewScope(ctx context.Context, config load.Config) (*Scope, error) {
	tools, err := findToolchain(ctx, config)
	if err != nil {
		return nil, err
	}
	config.Env = append(slices.Clip(config.Env), tools.buildEnv())
	command, err := load.NewCommand(ctx, config)
	if err != nil {
		return nil, err
	}
	defer command.Close()
	const own = `{{if and .Module .Module.Main}}{{.ImportPath}}{{"\t"}}{{.Dir}}{{"\t"}}{{join .Deps "\t"}}{{end}}`
	out, err := command.Run("list", append([]string{"-e", "-deps", "-test", "-f", own, "--"}, config.Patterns...)...)
	if err != nil {
		return nil, err
	}
	s := &Scope{Config: config, toolchain: tools, imports: make(map[string][]string)}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		// In a workspace the runtime may be a main module too.
		if len(fields) < 3 || fields[1] == "" || strings.HasPrefix(fields[0], load.RuntimeRoot) {
			continue
		}
		var deps []string
		for _, dep := range fields[2:] {
			path, _, _ := strings.Cut(dep, " ") // a variant that is compiled for a test says so after its path
			deps = append(deps, path)
		}
		if path, isTest := strings.CutSuffix(fields[0], ".test"); isTest {
			s.Tested = append(s.Tested, Tested{path, fields[1], deps})
		}
		s.imports[fields[0]] = deps
		if !slices.Contains(s.Dirs, fields[1]) {
			s.Dirs = append(s.Dirs, fields[1])
		}
	}
	if s.Dirs == nil {
		return nil, fmt.Errorf("%s matches no package of this module", strings.Join(config.Patterns, " "))
	}
	s.Config.Patterns = s.Dirs
	return s, nil
}
