package main

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var pasteAdvice = regexp.MustCompile(`(?m)^(\S+\.go):(\d+):\d+: .*\nIn place of (.*), write:\n\n((?:\t.*\n)+)\n(?:That needs the imports? (.*)\.\n)?`)

// pasteLines is "paste": it does what the last run of init --wire has told a person to do.
func pasteLines(ts *testscript.TestScript, _ bool, _ []string) {
	advice := pasteAdvice.FindAllStringSubmatch(ts.ReadFile("stdout"), -1)
	files, imports := make(map[string][]string), make(map[string][]string)
	for _, match := range advice {
		path, old, replacement := match[1], match[3], strings.TrimSpace(match[4])
		if files[path] == nil {
			files[path] = strings.Split(ts.ReadFile(path), "\n")
		}
		line, _ := strconv.Atoi(match[2])
		files[path][line-1] = strings.Replace(files[path][line-1], old, replacement, 1)
		imports[path] = append(imports[path], strings.Split(match[5], ", ")...)
	}
	for path, lines := range files {
		specs := strings.Join(slices.Compact(slices.Sorted(slices.Values(imports[path]))), "\n")
		ts.Check(os.WriteFile(ts.MkAbs(path), []byte(strings.Replace(strings.Join(lines, "\n"), "import (", "import (\n"+specs, 1)), 0o644))
	}
}
