package adopt

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/load"
)

var generateLine = regexp.MustCompile(`(?m)^//go:generate[ \t].*\bresilgen\b`)

// generateLine returns the go:generate line that a directory still needs, or "".
func (a *adoption) generateLine(dir *load.Dir) string {
	if a.generating[dir] || slices.ContainsFunc(dir.Files, func(f *load.File) bool { return generateLine.Match(f.Content) }) {
		return ""
	}
	a.generating[dir] = true
	return GenerateLine(dir.Path, a.module)
}

// GenerateLine returns the go:generate line for a directory of the module.
func GenerateLine(dir string, module load.Module) string {
	self, _ := os.Executable() // without it, the tool is taken to be installed
	return "//go:generate " + toolCommand(dir, module, self)
}

// toolCommand returns how to run the tool, whose executable is self, from dir.
// A version that the module pins comes first, since it is the same for everyone.
func toolCommand(dir string, module load.Module, self string) string {
	if module.HasTool {
		return "go tool resilgen"
	}
	if path := toolsFile(module.Dir); path != "" {
		return "go tool " + generateWord("-modfile="+diag.Relative(dir, path)) + " resilgen"
	}
	if _, err := exec.LookPath("resilgen"); err != nil && filepath.IsLocal(diag.Relative(module.Dir, self)) && self != "" {
		path := diag.Relative(dir, self)
		if !strings.HasPrefix(path, "../") {
			path = "./" + path
		}
		return generateWord(path)
	}
	return "resilgen"
}

// toolsFile returns a module file that lists the tool: one like tools.mod or
// tools/go.mod in the module's root or, in a repository of several modules, above it.
func toolsFile(root string) string {
	for dir := root; ; dir = filepath.Dir(dir) {
		for _, folder := range []string{dir, filepath.Join(dir, "tools"), filepath.Join(dir, "internal", "tools")} {
			entries, _ := os.ReadDir(folder) // most of these do not exist
			for _, entry := range entries {
				if path := filepath.Join(folder, entry.Name()); filepath.Ext(path) == ".mod" && listsTool(path) {
					return path
				}
			}
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func listsTool(path string) bool {
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	file, err := modfile.Parse(path, content, nil)
	return err == nil && slices.ContainsFunc(file.Tool, func(tool *modfile.Tool) bool { return tool.Path == load.ToolPath })
}

// generateWord quotes a word that go generate would split or expand.
func generateWord(word string) string {
	if strings.ContainsAny(word, " \t\r\n\"") {
		word = strconv.Quote(word)
	}
	return strings.ReplaceAll(word, "$", "${DOLLAR}")
}
