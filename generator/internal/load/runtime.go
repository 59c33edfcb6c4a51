package load

import (
	"cmp"
	"go/token"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
	"golang.org/x/tools/go/packages"

	"github.com/resilgen/resilgen/templates"
)

const (
	toolModule    = "github.com/resilgen/resilgen"
	runtimeModule = toolModule + "/runtime"
	// ToolPath is the import path of the command.
	ToolPath = toolModule + "/cmd/resilgen"

	updateTool = "run go get -tool " + ToolPath + "@latest, with -modfile=tools.mod if the tool is listed there, or install the binary again"
)

// release is what tells one runtime from another.
type release struct {
	format  int    // of the generated code that it serves
	version string // of its module; empty for a directory
}

// ownRuntime returns the runtime that this tool was built with, which is the one that it generates for.
func ownRuntime() release {
	own := release{format: templates.Format}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == runtimeModule && dep.Replace == nil && semver.IsValid(dep.Version) {
				own.version = dep.Version
			}
		}
	}
	return own
}

var formatMarker = regexp.MustCompile(`const ` + templates.FormatMarker + `(\d+)`)

// releaseOf reads the source, so that a run need not build the runtime.
func (c *fileCache) releaseOf(pkg *packages.Package) (r release) {
	for _, f := range c.dir(pkg.Dir).Files {
		if marker := formatMarker.FindSubmatch(f.Content); marker != nil && !f.Test {
			r.format, _ = strconv.Atoi(string(marker[1])) // zero fits no tool
		}
	}
	if pkg.Module != nil && pkg.Module.Replace == nil {
		r.version = pkg.Module.Version
	}
	return r
}

// get returns the command that gives a module this runtime.
func (r release) get() string {
	if r.version == "" {
		return "run go mod edit -require " + runtimeModule + "@v0.0.0 -replace " + runtimeModule + "=<the tool's clone>/runtime, and go list -mod=mod " + RuntimeRoot + "resilimpl"
	}
	return "run go get " + RuntimePath + "@" + r.version
}

// misfit says how the module's runtime differs from the tool's, and the fix. A newer one of the same format fits.
func misfit(tool, module release) (how, fix string) {
	switch {
	case module.format > tool.format:
		return "newer", updateTool
	case module.format < tool.format, module.version != "" && semver.Compare(module.version, tool.version) < 0:
		return "older", tool.get()
	}
	return "", ""
}

// requireRuntime reports a runtime that the generated code would not compile with.
func (l *loader) requireRuntime() {
	const vendor = " (and then go mod vendor, if you vendor)"
	pkg := cmp.Or(l.listed[RuntimePath], l.exported[RuntimePath])
	if err := l.whyUnusable(RuntimePath, pkg); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "; to add")
		l.Findings.Errorf(token.Position{}, ownRuntime().get()+vendor, "the generated code needs resilgen's runtime, which this module cannot import: %s", cause)
	} else if how, fix := misfit(ownRuntime(), l.releaseOf(pkg)); how != "" {
		l.Findings.Errorf(token.Position{}, fix+vendor, "this module's resilgen runtime is %s than the one that this tool generates for", how)
	}
}
