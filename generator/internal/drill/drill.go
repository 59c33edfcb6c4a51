// Package drill runs a module's own tests with faults beneath its annotated
// interfaces, and reports what the code does then that it should not.
//
// Each package's tests are compiled once, with an overlay that adds a layer
// for each client. One healthy run says which tests reach which calls. Each
// call then meets each fault in a few of those tests, one process for each,
// unless the code under test cannot tell a fault from one that it has met.
package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/parallel"
)

// Faults are all the faults.
var Faults = []probe.Fault{probe.Refused, probe.Down, probe.Blip, probe.Lost}

// Options narrow a drill. The zero value drills everything, silently.
type Options struct {
	Run    string      // selects tests, as for go test
	Short  bool        // as for go test
	Method string      // Method, Interface.Method or import/path.Interface.Method
	Fault  probe.Fault // empty for all
	// Progress is told what is being done and, if Verbose is set, what each faulted test prints.
	Progress io.Writer
	Verbose  bool
}

const (
	// A call is drilled in its quickest test, and in up to testsPerSite while those stay within spare.
	testsPerSite = 3
	spare        = 100 * time.Millisecond
	// A test that takes longer is used only for a method that no quicker one has drilled, or if -run selects it.
	slowTest = 2 * time.Second
	// The survey gives up a test that has taken this long, unless -run selects it. A wrapper may have made it wait for ever.
	endlessTest = 30 * time.Second
)

type drill struct {
	config     load.Config
	options    Options
	source     *source
	methods    map[string]*model.Method // by key
	report     *Report
	scratch    string
	command    load.Command
	buildFlags []string

	printing sync.Mutex
}

// Run drills the clients in the tests of a scope. Their generated files must be up to date.
func Run(ctx context.Context, config load.Config, scope *Scope, clients []*model.Client, options Options) (_ *Report, err error) {
	d := &drill{config: config, options: options, methods: make(map[string]*model.Method), report: newReport(config.Dir)}
	// The tests of a package that is only imported are not built.
	clients = slices.DeleteFunc(slices.Clone(clients), func(c *model.Client) bool {
		return c.File.Test && !slices.ContainsFunc(scope.Tested, func(t Tested) bool { return t.Dir == c.Package.Dir.Path })
	})
	for _, client := range clients {
		for _, m := range client.Methods {
			if key := methodKey(m); m.Guarded() && (options.Method == "" || strings.HasSuffix("."+key, "."+options.Method)) {
				d.methods[key], d.report.methods = m, append(d.report.methods, m)
			}
		}
	}
	switch {
	case len(d.methods) == 0 && options.Method != "":
		return nil, fmt.Errorf("no guarded method is named %s: resilgen explain lists them", options.Method)
	case len(d.methods) == 0:
		return nil, errors.New("these packages use no annotated interface, so there is nothing to drill: start with resilgen init")
	}
	d.progress("This runs your tests many times, fails their calls and repeats some. A test that uses a real service will do that to it.")
	if d.source, err = instrument(ctx, config, scope, clients); err != nil {
		return nil, err
	}
	config.Overlay = d.source.overlay
	if d.command, err = load.NewCommand(ctx, config); err != nil {
		return nil, err
	}
	defer d.command.Close()
	d.buildFlags = buildFlags(ctx, config)
	if d.scratch, err = os.MkdirTemp("", "drill"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(d.scratch)

	// As under go test, packages run side by side, and the tests of one never overlap with each other.
	tested := slices.DeleteFunc(slices.Clone(scope.Tested), func(t Tested) bool {
		return !slices.ContainsFunc(d.report.methods, func(m *model.Method) bool { return slices.Contains(t.links, m.Client.Package.Path) })
	})
	errs := make([]error, len(tested))
	parallel.Each(tested, func(i int, t Tested) { errs[i] = d.drillPackage(ctx, i, t) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return d.report, errors.Join(errs...)
}

// buildFlags returns the flags that compile a test binary as go test does for itself:
// without the tables for a debugger, which take half of the time to link.
func buildFlags(ctx context.Context, config load.Config) []string {
	cmd := exec.CommandContext(ctx, "go", "env", "GOFLAGS")
	cmd.Dir, cmd.Env = config.Dir, append(os.Environ(), config.Env...)
	if own, err := cmd.Output(); err != nil || strings.Contains(string(own), "ldflags") {
		return []string{"-c", "-vet=off"} // ours would replace the user's
	}
	return []string{"-c", "-vet=off", "-ldflags=-s -w"}
}

func (d *drill) progress(format string, args ...any) {
	if d.options.Progress != nil {
		d.printing.Lock()
		defer d.printing.Unlock()
		fmt.Fprintf(d.options.Progress, format+"\n", args...)
	}
}

func (d *drill) drillPackage(ctx context.Context, index int, tested Tested) error {
	b := &binary{Tested: tested, env: d.config.Env, short: d.options.Short, scratch: filepath.Join(d.scratch, fmt.Sprint(index))}
	b.alone = make(map[string]*outcome)
	b.path = b.scratch + ".test.exe" // Windows needs the ending, and others do not mind it
	if err := os.Mkdir(b.scratch, 0o700); err != nil {
		return err
	}
	if _, err := d.command.Run("test", append(slices.Clip(d.buildFlags), "-o", b.path, tested.Path)...); err != nil {
		return fmt.Errorf("cannot build the tests of %s: %s", tested.Path, d.command.Original(err.Error()))
	}
	tests, err := d.survey(ctx, b)
	if err != nil {
		return err
	}
	b.tests = tests
	reaching := make(map[site][]string)
	for name, test := range tests {
		for at := range test.sites {
			if d.methods[at.method] != nil {
				reaching[at] = append(reaching[at], name)
			}
		}
	}
	sites := slices.SortedFunc(maps.Keys(reaching), func(a, b site) int { return cmp.Or(cmp.Compare(a.method, b.method), cmp.Compare(a.place, b.place)) })
	for _, at := range sites {
		// A test in which the call succeeds shows more, and of those the quickest cost least.
		rank := map[bool]int{false: 1}
		slices.SortFunc(reaching[at], func(x, y string) int {
			const noise = 50 * time.Millisecond
			return cmp.Or(rank[tests[x].sites[at].succeeded]-rank[tests[y].sites[at].succeeded], cmp.Compare(tests[x].took/noise, tests[y].took/noise), cmp.Compare(x, y))
		})
	}
	isSlow := func(at site) bool { return tests[reaching[at][0]].took > slowTest && d.options.Run == "" }
	sites = slices.Concat(slices.DeleteFunc(slices.Clone(sites), isSlow), slices.DeleteFunc(slices.Clone(sites), func(at site) bool { return !isSlow(at) }))
	for i, at := range sites {
		m := d.methods[at.method]
		if d.report.markReached(m, ""); isSlow(at) && d.report.isDrilled(m) {
			d.report.spare(b.Path, reaching[at][0])
			continue
		}
		d.progress("%s: %d/%d %s", b.Path, i+1, len(sites), nameOf(m))
		if err := d.drillSite(ctx, b, at, reaching[at]); err != nil {
			return err
		}
	}
	return nil
}

// survey returns the tests that pass without a fault.
func (d *drill) survey(ctx context.Context, b *binary) (map[string]*testOutcome, error) {
	passing := make(map[string]*testOutcome)
	var seen []string
	timeout := 2 * endlessTest
	if d.options.Run != "" {
		timeout = 10 * time.Minute // that of go test
	}
	for {
		o, err := b.run(ctx, probe.Plan{}, timeout, "-test.run="+d.options.Run, "-test.skip=^("+strings.Join(seen, "|")+")$")
		if err != nil {
			return nil, err
		}
		before, unfinished := len(seen), false
		b.overhead = o.took
		for name, test := range o.tests {
			b.overhead = max(0, b.overhead-test.took)
			switch test.verdict {
			case "PASS":
				passing[name] = test
			case "FAIL":
				d.report.drop(b.Path, name)
			case "":
				unfinished = true
				switch {
				case test == o.last && o.took < timeout:
					d.report.drop(b.Path, name)
				case test.took > timeout/2:
					d.report.spare(b.Path, name)
				default:
					continue // it was waiting for its turn, or the others have used its time
				}
			}
			seen = append(seen, name)
			for at := range test.sites {
				if m := d.methods[at.method]; m != nil && test.verdict != "PASS" {
					d.report.markReached(m, "the tests that reach it fail once wrapped, with no fault")
				}
			}
		}
		if !o.passed && len(o.tests) == 0 && before == 0 {
			d.report.drop(b.Path, "TestMain")
		}
		// A crash takes the later tests with it, so those get a run of their own.
		if crashed := unfinished || !o.passed && !strings.Contains(o.output, "\nFAIL\n"); !crashed || len(seen) == before {
			return passing, nil
		}
	}
}

// drillSite tries the faults in the first few of the tests.
func (d *drill) drillSite(ctx context.Context, b *binary, at site, names []string) error {
	var spent time.Duration
	used := 0
	for _, name := range names {
		if used == testsPerSite || used > 0 && spent+b.tests[name].took > spare {
			break
		}
		t := &trial{drill: d, binary: b, test: name, method: d.methods[at.method], at: at, surveyed: b.tests[name].sites[at]}
		hangs, err := t.meetAll(ctx)
		switch {
		case errors.Is(err, errUnfit):
		case err != nil || hangs: // the other tests would most likely wait as long, to show the same
			return err
		default:
			used, spent = used+1, spent+t.cost()
		}
	}
	return nil
}

// replay returns the command that runs one trial alone, and shows the test's output.
func (t *trial) replay(fault probe.Fault) string {
	words := []string{"resilgen", "drill", "-v", "--method", nameOf(t.method), "--fault", string(fault), "--run", only(t.test, t.options.Run)}
	if t.options.Short {
		words = append(words, "--short")
	}
	if t.config.Tags != "" {
		words = append(words, "--tags", t.config.Tags)
	}
	dir := diag.Relative(t.config.Dir, t.binary.Dir)
	if dir != "." && !strings.HasPrefix(dir+"/", "../") {
		dir = "./" + dir
	}
	words = append(words, dir)
	for i, word := range words {
		words[i] = diag.ShellWord(word)
	}
	return strings.Join(words, " ")
}
