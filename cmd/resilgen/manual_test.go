package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestManual follows each page that has console blocks, as its reader would,
// in a folder beside a clone.
func TestManual(t *testing.T) {
	checkout := checkoutDir(t)
	for page, hasService := range map[string]bool{"tutorial.md": false, "install.md": true} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			home, bin := t.TempDir(), t.TempDir()
			reader := shell{t, filepath.Join(home, "quotes"), []string{
				"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "GOWORK=", "GOFLAGS=-buildvcs=false",
			}}
			check(t, os.Symlink(checkout, filepath.Join(home, "resilgen")))
			check(t, os.Mkdir(reader.dir, 0o755))
			if hasService {
				check(t, os.CopyFS(reader.dir, os.DirFS(filepath.Join(checkout, "examples", "tutorial"))))
			}
			text, err := os.ReadFile(filepath.Join(checkout, "docs", page))
			check(t, err)
			steps := manualStep.FindAllStringSubmatch(string(text), -1)
			if steps == nil {
				t.Fatal("the page has nothing to run")
			}
			for _, step := range steps {
				if step[1] == "diff" {
					reader.applyDiff(step[2])
					continue
				}
				for _, entry := range strings.Split("\n"+step[2], "\n$ ")[1:] {
					command, shown, _ := strings.Cut(entry, "\n")
					reader.runAsShown(command, shown)
				}
			}
		})
	}
}

var (
	manualStep = regexp.MustCompile("(?s)```(console|diff)\n(.*?)\n```")
	downloads  = regexp.MustCompile(`(?m)^go: downloading .*\n`)
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runAsShown compares a command's output with what the page shows, in which a line
// of "…" stands for any lines. A command of which nothing is shown has to succeed.
func (s shell) runAsShown(command, shown string) {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	out, err := cmd.CombinedOutput()
	if shown == "" || shown == "…" {
		if err != nil {
			s.t.Fatalf("%s: %v\n%s", command, err, out)
		}
		return
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(shown+"\n"), "…\n", `(.*\n)*`) + "$"
	if !regexp.MustCompile(pattern).Match(downloads.ReplaceAll(out, nil)) {
		s.t.Fatalf("%s printed\n%s\nbut the page shows\n%s", command, out, shown)
	}
}

// applyDiff makes the edit that one hunk shows, under a line that names its file.
func (s shell) applyDiff(diff string) {
	header, hunk, _ := strings.Cut(diff, "\n")
	name := strings.TrimPrefix(header, "--- ")
	var before, after string
	for line := range strings.Lines(hunk + "\n") {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	check(s.t, err)
	if !strings.Contains(string(content), before) {
		s.t.Fatalf("%s does not have\n%s", name, before)
	}
	s.write(name, strings.Replace(string(content), before, after, 1))
}
