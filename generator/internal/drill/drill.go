// Package drill runs a module's own tests with faults at its connections and beneath its
// annotated interfaces, and reports what the code does then that it should not.
//
// It takes a [Scope] and the resolved clients in it, and gives a [Report].
// Each package's tests are compiled once, with an overlay that adds the layers, so no file
// changes. One healthy run says which tests reach which calls. Each call then meets each
// fault in a few of those tests, one process for each. A run that has drilled nothing fails.
package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/resilgen/resilgen/generator/internal/drill/probe"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/parallel"
)

// Faults are all the faults.
var Faults = []probe.Fault{probe.Refused, probe.Down, probe.Blip, probe.Lost}

// Options narrow a drill. The zero value drills everything, silently.
type Options struct {
	Run, Skip string // select tests, as for go test
	Short     bool   // as for go test
	// Method is Method, Interface.Method or import/path.Interface.Method. For connections it is a protocol, with or without a verb: "SQL SELECT".
	Method string
	Fault  probe.Fault // empty for all
	// Progress is told what is being done.
	Progress io.Writer
	// Verbose shows the notes and, with Method, what each faulted test prints.
	Verbose bool
}

const (
	// A call is drilled in its quickest test, and in up to testsPerSite while those stay within spare.
	testsPerSite = 3
	spare        = 100 * time.Millisecond
	// maxUnfit is how many tests may turn out not to reach a site by themselves, as when a goroutine of an earlier test made the call.
	maxUnfit = 4
	// A test that takes longer is used only for a call that no quicker one has drilled, or if -run selects it.
	slowTest = 2 * time.Second
	// The survey gives up a test that has taken this long, unless -run selects it. A wrapper may have made it wait for ever.
	endlessTest = 30 * time.Second
)

type drill struct {
	config    load.Config
	options   Options
	toolchain toolchain
	source    *source
	methods   map[string]*model.Method // the guarded ones, by key
	report    *Report
	scratch   string
	command   load.Command

	printing sync.Mutex
}

// subject is what a drill counts: a guarded method, or one line's requests of one kind at a connection.
type subject struct {
	name   string        // Interface.Method, or the protocol and its verb
	method *model.Method // nil at a connection
	place  string        // at a connection, as the probe gives it
}

// Run drills the tests of a scope. The generated files of the clients must be up to date.
func Run(ctx context.Context, scope *Scope, clients []*model.Client, options Options) (_ *Report, err error) {
	config := scope.Config
	d := &drill{config: config, options: scope.toolchain.complete(options), toolchain: scope.toolchain, methods: make(map[string]*model.Method)}
	// A guard has no wrapper, and its connections are drilled like any others. The tests of a package that is only imported are not built.
	clients = slices.DeleteFunc(slices.Clone(clients), func(c *model.Client) bool {
		return c.Connection != nil || c.File.Test && !slices.ContainsFunc(scope.Tested, func(t Tested) bool { return t.Dir == c.Package.Dir.Path })
	})
	var methods []subject
	for _, client := range clients {
		for _, m := range client.Methods {
			if !m.Guarded() {
				continue
			}
			d.methods[methodKey(m)] = m
			if at := (site{method: methodKey(m)}); d.selects(at) {
				methods = append(methods, d.subjectAt(at))
			}
		}
	}
	if protocol, _, _ := strings.Cut(options.Method, " "); methods == nil && protocol != "" && !slices.Contains(protocols(), protocol) {
		return nil, fmt.Errorf("no guarded method is named %s: resilgen explain lists them, and requests go by one of %s", options.Method, protocols())
	}
	d.progress("This runs your tests many times, fails their calls and repeats some. A test that uses a real service will do that to it.")
	d.source, err = instrument(ctx, scope, clients)
	if err != nil {
		return nil, err
	}
	d.report = newReport(config.Dir, d.source, methods, options.Verbose)
	config.Overlay = d.source.overlay
	d.command, err = load.NewCommand(ctx, config)
	if err != nil {
		return nil, err
	}
	defer d.command.Close()
	d.scratch, err = os.MkdirTemp("", "drill")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(d.scratch)

	// As under go test, packages run side by side, and the tests of one never overlap with each other.
	tested := slices.DeleteFunc(slices.Clone(scope.Tested), func(t Tested) bool {
		return !t.connects() && !slices.ContainsFunc(methods, func(s subject) bool { return slices.Contains(t.links, s.method.Client.Package.Path) })
	})
	errs := make([]error, len(tested))
	parallel.Each(tested, func(i int, t Tested) { errs[i] = d.drillPackage(ctx, i, t) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return d.report, errors.Join(errs...)
}

// selects reports whether the calls from a site are to be drilled. A test's own requests are how it drives the code, so they are not.
func (d *drill) selects(at site) bool {
	wanted := d.options.Method
	if d.methods[at.method] != nil {
		return wanted == "" || strings.HasSuffix("."+at.method, "."+wanted)
	}
	return at.place != "" && (wanted == "" || strings.HasPrefix(at.method+" ", wanted+" "))
}

func (d *drill) subjectAt(at site) subject {
	if m := d.methods[at.method]; m != nil {
		return subject{name: m.Client.Interface.Name() + "." + m.Name, method: m}
	}
	innermost, _, _ := strings.Cut(at.place, "\t")
	return subject{name: at.method, place: innermost}
}

func (d *drill) progress(format string, args ...any) {
	if d.options.Progress != nil {
		d.printing.Lock()
		defer d.printing.Unlock()
		fmt.Fprintf(d.options.Progress, format+"\n", args...)
	}
}

func (d *drill) drillPackage(ctx context.Context, index int, tested Tested) error {
	b := &binary{
		Tested: tested, runner: d.toolchain.test2json, env: d.toolchain.testEnv, short: d.options.Short,
		scratch: filepath.Join(d.scratch, fmt.Sprint(index)), alone: make(map[string]*outcome),
	}
	b.path = b.scratch + ".test.exe" // Windows needs the ending, and others do not mind it
	if err := os.Mkdir(b.scratch, 0o700); err != nil {
		return err
	}
	defer os.Remove(b.path)
	if _, err := d.command.Run("test", append(d.toolchain.buildFlags(), "-o", b.path, tested.Path)...); err != nil {
		d.report.dropPackage(tested.Path, d.command.Original(err.Error()))
		return nil
	}
	if err := d.survey(ctx, b); err != nil {
		return err
	}
	reaching := b.testsBySite(d)
	sites := slices.SortedFunc(maps.Keys(reaching), func(a, b site) int { return cmp.Or(cmp.Compare(a.method, b.method), cmp.Compare(a.place, b.place)) })
	isSlow := func(at site) bool {
		best := b.tests[reaching[at][0]]
		return best.took > slowTest && d.options.Run == "" && d.source.focusOn(best.sites[at].frames) == ""
	}
	sites = slices.Concat(slices.DeleteFunc(slices.Clone(sites), isSlow), slices.DeleteFunc(slices.Clone(sites), func(at site) bool { return !isSlow(at) }))
	for i, at := range sites {
		s := d.subjectAt(at)
		d.report.markReached(s, "")
		if isSlow(at) && d.report.isDrilled(s) {
			d.report.spare(b.Path + "." + reaching[at][0])
			continue
		}
		d.progress("%s: %d/%d %s", b.Path, i+1, len(sites), d.report.label(s))
		if err := d.drillSite(ctx, b, at, reaching[at]); err != nil {
			return err
		}
	}
	return nil
}

// drillSite tries the faults in the first few of the tests.
func (d *drill) drillSite(ctx context.Context, b *binary, at site, names []string) error {
	var spent time.Duration
	used, unfit := 0, 0
	for _, name := range names {
		if used == testsPerSite || used > 0 && spent+b.tests[name].took > spare {
			break
		}
		// Subtests that cannot run alone give way to their parent.
		if isSubtest := strings.Contains(name, "/"); unfit >= maxUnfit || isSubtest && unfit >= maxUnfit/2 {
			continue
		}
		t := &trial{drill: d, binary: b, test: name, subject: d.subjectAt(at), at: at, surveyed: b.tests[name].sites[at]}
		if b.tests[name].took > spare {
			t.focus = d.source.focusOn(t.surveyed.frames)
		}
		hangs, err := t.meetAll(ctx)
		if errors.Is(err, errUnfit) && t.focus != "" {
			t.focus = ""
			hangs, err = t.meetAll(ctx)
		}
		switch {
		case errors.Is(err, errUnfit):
			unfit++
		case err != nil || hangs: // the other tests would most likely wait as long, to show the same
			return err
		default:
			used, spent = used+1, spent+t.cost()
		}
	}
	return nil
}
