package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/output"
	"github.com/resilgen/resilgen/generator/internal/pipeline"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// maxRounds is far more than the depth to which interfaces are embedded.
const maxRounds = 10

// Changes returns the edits that put the plan into the annotations of run, and
// the generated files that follow from them. It writes nothing. If the edited
// annotations would not generate, it returns their findings and no changes.
//
// An interface that embeds another inherits the edits to its methods, although
// it was measured apart. So the edited source is analysed again, and whatever is
// off its target is edited again, until nothing is.
func (p *Plan) Changes(ctx context.Context, config load.Config, run *pipeline.Run) ([]output.Change, diag.List, error) {
	targets := p.targets(run.Clients)
	originals := make(map[string][]byte)
	config.Overlay = make(map[string][]byte)
	for range maxRounds {
		edits := targets.edits(run.Clients)
		if len(edits) == 0 {
			if err := targets.outOfReach(run); err != nil {
				return nil, nil, err
			}
			return finish(run, originals, config.Overlay), run.Findings, nil
		}
		for file, all := range edits {
			if originals[file.Path] == nil {
				originals[file.Path] = file.Content
			}
			config.Overlay[file.Path] = edit.Apply(file.Content, all)
		}
		var err error
		run, err = pipeline.Analyze(ctx, config)
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, run.Findings, errors.New("the annotations cannot be edited to give these numbers: edit them by hand, or use --format settings")
}

func finish(run *pipeline.Run, originals, edited map[string][]byte) []output.Change {
	if len(edited) == 0 {
		return nil
	}
	generated := run.Changes()
	if run.Findings.HasErrors() {
		return nil
	}
	var changes []output.Change
	for _, path := range slices.Sorted(maps.Keys(edited)) {
		changes = append(changes, output.Change{Path: path, Old: originals[path], New: edited[path]})
	}
	return append(changes, generated...)
}

// methodID identifies a method from one analysis to the next.
type methodID struct{ file, iface, method string }

func idOf(m *model.Method) methodID {
	return methodID{m.Client.File.Path, m.Client.Interface.Name(), m.Name}
}

// targets are the numbers that each guarded method must end up with: those
// proposed, or else those that it has.
type targets map[methodID]resilimpl.Policy

func (p *Plan) targets(clients []*model.Client) targets {
	timeouts, pools, named := make(map[*model.Method]resilimpl.Timeout), make(map[*model.Method]resilimpl.Pool), make(map[resilimpl.Pool]resilimpl.Pool)
	for _, t := range p.Timeouts {
		if t.changes() {
			timeouts[t.Users[0]] = t.Proposed
		}
	}
	for _, pool := range p.Pools {
		if !pool.changes() || pool.Unwritable != "" {
			continue
		}
		for _, m := range pool.Users {
			pools[m] = pool.Proposed
		}
		if pool.Current.Name != "" {
			named[pool.Current] = pool.Proposed
		}
	}
	all := make(targets)
	for _, client := range clients {
		for _, m := range client.Methods {
			target := m.Policy
			if timeout, ok := timeouts[m]; ok {
				target.Timeout = timeout
			}
			if pool, ok := pools[m]; ok {
				target.Pool = &pool
			} else if target.Pool != nil && named[*target.Pool].Name != "" {
				// It was not in the measured program, but may share a registry with one that was.
				target.Pool = new(named[*target.Pool])
			}
			all[idOf(m)] = target
		}
	}
	return all
}

// edits returns what brings the clients' methods nearer to their targets.
func (t targets) edits(clients []*model.Client) map[*load.File][]edit.Edit {
	e := &editor{edits: make(map[*load.File][]edit.Edit), done: make(map[*scan.Annotation]bool)}
	for _, client := range clients {
		timeouts, pools := make(map[*model.Method]values), make(map[*model.Method]values)
		for _, m := range client.Methods {
			target := t[idOf(m)]
			if m.Policy.Timeout != target.Timeout {
				timeouts[m] = timeoutValues(m.Policy.Timeout, target.Timeout)
			}
			if m.Policy.Pool == nil || target.Pool == nil {
				continue
			}
			switch v := poolValues(*m.Policy.Pool, *target.Pool); {
			case len(v) == 0:
			case target.Pool.Name == "":
				pools[m] = v
			default:
				e.setNamedPool(m, v)
			}
		}
		e.set(client, directive.Timeout, timeouts)
		e.set(client, directive.Pool, pools)
	}
	return e.edits
}

// outOfReach reports a pool that is off its target although nothing is left to edit.
func (t targets) outOfReach(run *pipeline.Run) error {
	for _, client := range run.Clients {
		for _, m := range client.Methods {
			if have, want := m.Policy.Pool, t[idOf(m)].Pool; have != nil && want != nil && len(poolValues(*have, *want)) > 0 {
				return fmt.Errorf("%s takes its pool from %s, which is not in these packages: name that package too",
					m.FullName(), diag.Place(run.Program.Dir, deciding(m, directive.Pool)[0].Pos))
			}
		}
	}
	return nil
}

func timeoutValues(have, want resilimpl.Timeout) values {
	if want.Attempt == 0 {
		return values{leading: "off", "total": "", "covers": "", "detach": "", "mode": ""}
	}
	v := values{leading: directive.FormatDuration(want.Attempt), "total": ""}
	if want.Total > 0 {
		v["total"] = directive.FormatDuration(want.Total)
	}
	if have.Mode != want.Mode {
		v["mode"] = want.Mode.String() // spelt out, since a method inherits its interface's
	}
	return v
}

func poolValues(have, want resilimpl.Pool) values {
	v := make(values)
	for key, n := range map[string][2]int{"size": {have.Size, want.Size}, "queue": {have.Queue, want.Queue}, "each": {have.Each, want.Each}} {
		if n[0] != n[1] {
			v[key] = strconv.Itoa(n[1])
		}
	}
	switch {
	case v["queue"] == "0":
		v["wait"] = "" // it would have no effect
	case have.Queue == 0 && want.Queue > 0:
		v["wait"] = directive.FormatDuration(want.Wait)
	}
	return v
}
