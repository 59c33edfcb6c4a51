package adopt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/resilgen/resilgen/generator/internal/load"
)

func TestTheGenerateLineFitsHowTheToolIsKept(t *testing.T) {
	t.Setenv("PATH", "")
	for _, c := range []struct {
		inGoMod          bool
		file, self, want string
	}{
		{inGoMod: true, file: "service/tools.mod", want: "go tool resilgen"},
		{file: "service/tools.mod", want: "go tool -modfile=../tools.mod resilgen"},
		{file: "service/tools/go.mod", want: "go tool -modfile=../tools/go.mod resilgen"},
		{file: "our tools.mod", want: `go tool "-modfile=../../our tools.mod" resilgen`},
		{file: "service/tools.txt", self: "service/bin/resilgen", want: "../bin/resilgen"},
		{file: "service/tools.txt", self: "elsewhere/resilgen", want: "resilgen"},
	} {
		repo := t.TempDir()
		path := filepath.Join(repo, c.file)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.Mkdir(filepath.Join(repo, ".git"), 0o755) != nil ||
			os.WriteFile(path, []byte("module m\ntool "+load.ToolPath+"\n"), 0o644) != nil {
			t.Fatal("cannot make the repository")
		}
		module := load.Module{Dir: filepath.Join(repo, "service"), HasTool: c.inGoMod}
		if got := toolCommand(filepath.Join(module.Dir, "store"), module, filepath.Join(repo, c.self)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
