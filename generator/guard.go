package generator

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/resilgen/resilgen/generator/internal/adopt"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/gomod"
	"github.com/resilgen/resilgen/generator/internal/guarding"
	"github.com/resilgen/resilgen/generator/internal/load"
)

// GuardOptions says what [GuardConnections] writes.
type GuardOptions struct {
	In      string        // the directory of the policies' package; the default is internal/resilience
	Timeout time.Duration // enforced; zero for one that is only observed
	// Profile, unless it is nil, is embedded in each policy in place of a timeout and a breaker of its own.
	Profile *Target
	Wire    bool // also edit the places where the connections are made
	DryRun  bool // write nothing
}

// Guarding is what [GuardConnections] did, or in a dry run would do. Its paths are as seen from the configured directory.
type Guarding struct {
	ConnectionReport
	Diff string // without generated files and sums; empty if nothing changes
	// Requirements says in sentences what has happened to go.mod.
	Requirements []string
}

// ConnectionReport says which connections have been given a guard, and which have not.
type ConnectionReport = guarding.Report

// Dependency is what some connections lead to, with its policy and their places.
type Dependency = guarding.Dependency

// Left is a connection that has not been given a guard, with the reason.
type Left = guarding.Left

// GuardConnections writes a policy for each dependency that the configured packages
// connect to, and puts its guard on those connections. It changes nothing unless the result compiles.
func GuardConnections(ctx context.Context, config Config, options GuardOptions) (result Guarding, _ error) {
	module, err := gomod.Open(ctx, config.loading())
	if err != nil {
		return Guarding{}, err
	}
	config.Env = module.Env()
	loading := config.loading()
	loading.Overlay, err = module.RequireRuntime()
	if err != nil {
		return Guarding{}, err
	}
	mended, err := module.MendFormats(loading.Overlay, config.Tags)
	if err != nil {
		return Guarding{}, err
	}
	plan, err := options.plan(ctx, config, loading)
	if err != nil {
		return Guarding{}, err
	}
	result.ConnectionReport = plan.Report
	result.relativeTo(config.Dir)
	if plan.Dependencies == nil {
		return result, nil
	}

	overlay := maps.Clone(loading.Overlay)
	maps.Copy(overlay, plan.Policies)
	if options.Wire {
		maps.Copy(overlay, plan.Edits)
	}
	// The policies import parts of the runtime that go.sum may know nothing of yet.
	overlay, err = module.Complete(overlay)
	if err != nil {
		return Guarding{}, err
	}
	policies := loading
	policies.Patterns = []string{plan.Dir}
	overlay, err = generateInto(ctx, policies, overlay, module)
	if err != nil {
		return Guarding{}, err
	}
	broken, err := load.NewlyBroken(ctx, loading, overlay, plan.Dir)
	if err != nil {
		return Guarding{}, err
	}
	if broken != "" {
		return Guarding{}, fmt.Errorf("the module would not build with the guards, so nothing was changed: %s", broken)
	}
	result.Requirements = describeRequirements(config.Dir, module, overlay, mended)
	result.Diff, err = commit(config.Dir, module, overlay, options.DryRun)
	return result, err
}

func (o GuardOptions) plan(ctx context.Context, config Config, loading load.Config) (guarding.Plan, error) {
	finder, err := load.NewFinder(ctx, loading)
	if err != nil {
		return guarding.Plan{}, err
	}
	module, err := finder.Module()
	if err != nil {
		return guarding.Plan{}, err
	}
	options := guarding.Options{Timeout: o.Timeout, Generate: func(dir string) string { return adopt.GenerateLine(dir, module) }}
	if o.In != "" {
		options.In = filepath.Clean(config.path(o.In))
	}
	if o.Profile != nil {
		options.Profile, err = adopt.FindProfile(ctx, loading, *o.Profile)
	}
	if err != nil {
		return guarding.Plan{}, err
	}
	return guarding.New(ctx, loading, module, options)
}

func (g *Guarding) relativeTo(dir string) {
	for _, d := range g.Dependencies {
		d.Path = diag.Relative(dir, d.Path)
		for i, pos := range d.Places {
			d.Places[i].Filename = diag.Relative(dir, pos.Filename)
		}
	}
	for i, left := range g.Left {
		g.Left[i].Pos.Filename = diag.Relative(dir, left.Pos.Filename)
	}
}
