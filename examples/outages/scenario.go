package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

// A scenario is one outage, played once by each contender. The report reads its exported fields.
type scenario struct {
	name         string
	Title, SetUp string
	length       time.Duration
	outage       span // shaded in the charts
	oneByOne     bool // the contenders would take each other's processor time
	lengthy      bool // it mostly waits, so it runs beside the other scenarios of its kind
	inMemory     bool // it needs no process and no socket

	Contenders []contender
	Figures    []*metric // one number for each contender
	Charts     []*metric // one series for each contender
	targets    []target
}

// A contender is one way to write the calls.
type contender struct {
	Name, How string
	kind      kind
	play      func(*stage) result
}

type kind string

const (
	naive        kind = "naive"
	otherLibrary kind = "other"
	failsafeGo   kind = "failsafe-go"
	resilgen     kind = "resilgen"
)

func (k kind) plays(how string, play func(*stage) result) contender {
	return contender{Name: string(k), How: how, kind: k, play: play}
}

type span struct{ from, to time.Duration }

func (s span) holds(t time.Duration) bool { return s.from <= t && t < s.to }

// A metric is something that a scenario measures.
type metric struct {
	Name   string
	format string
}

// text shows NaN, which stands for "did not happen", as a dash.
func (m *metric) text(value float64) string {
	if math.IsNaN(value) {
		return "–"
	}
	return fmt.Sprintf(m.format, value)
}

// A result is what one contender's run has measured.
type result struct {
	figures map[*metric]float64
	series  map[*metric]series
}

// A target is a bound that a figure of resilgen's must keep.
type target struct {
	figure  *metric
	bound   float64
	isFloor bool
}

func atMost(m *metric, bound float64) target  { return target{m, bound, false} }
func atLeast(m *metric, bound float64) target { return target{m, bound, true} }

func (t target) metBy(r result) bool {
	if t.isFloor {
		return r.figures[t.figure] >= t.bound
	}
	return r.figures[t.figure] <= t.bound
}

func (t target) String() string {
	if t.isFloor {
		return "≥ " + t.figure.text(t.bound)
	}
	return "≤ " + t.figure.text(t.bound)
}

// An outcome is a scenario with a result for each contender.
type outcome struct {
	scenario
	results []result
}

func (d scenario) run(ctx context.Context, net network) (outcome, error) {
	if d.inMemory {
		net = newMemory()
	}
	o, errs := outcome{d, make([]result, len(d.Contenders))}, make([]error, len(d.Contenders))
	var running sync.WaitGroup
	for i, c := range d.Contenders {
		running.Go(func() { o.results[i], errs[i] = perform(ctx, net, d.length, c.play) })
		if d.oneByOne {
			running.Wait()
		}
	}
	running.Wait()
	if ctx.Err() != nil {
		return o, context.Cause(ctx)
	}
	return o, errors.Join(errs...)
}

// A row is one figure across the contenders.
type row struct {
	Name   string
	Values []string
	Best   []bool // for each of Values; a figure without a target has no best
	Target string // empty if there is none
	Missed bool
}

// Rows returns the outcome as a table.
func (o outcome) Rows() []row {
	rows := make([]row, len(o.Figures))
	for i, figure := range o.Figures {
		rows[i].Name = figure.Name
		t := slices.IndexFunc(o.targets, func(t target) bool { return t.figure == figure })
		rows[i].Best = make([]bool, len(o.results))
		if t >= 0 {
			rows[i].Best = o.best(o.targets[t])
		}
		for j, r := range o.results {
			rows[i].Values = append(rows[i].Values, figure.text(r.figures[figure]))
			if t >= 0 && o.Contenders[j].kind == resilgen {
				rows[i].Target = o.targets[t].String()
				rows[i].Missed = rows[i].Missed || !o.targets[t].metBy(r)
			}
		}
	}
	return rows
}

// best reports, for each contender, whether it did best on t's figure. Those within a fiftieth of the best share the win.
func (o outcome) best(t target) []bool {
	sign := 1.0
	if t.isFloor {
		sign = -1
	}
	best := math.Inf(1)
	for _, r := range o.results {
		if value := sign * r.figures[t.figure]; value < best { // NaN is never best
			best = value
		}
	}
	won := make([]bool, len(o.results))
	for i, r := range o.results {
		won[i] = sign*r.figures[t.figure] <= best+math.Abs(best)/50
	}
	return won
}

// Winners says, for each figure that has a target, who did best.
func (o outcome) Winners() (lines []string) {
	for _, t := range o.targets {
		var names []string
		for i, won := range o.best(t) {
			if won {
				names = append(names, o.Contenders[i].Name)
			}
		}
		switch len(names) {
		case 0:
		case 1:
			lines = append(lines, fmt.Sprintf("%s: %s wins.", t.figure.Name, names[0]))
		case len(o.results):
			lines = append(lines, t.figure.Name+": all tie.")
		default:
			lines = append(lines, fmt.Sprintf("%s: %s and %s tie.", t.figure.Name, strings.Join(names[:len(names)-1], ", "), names[len(names)-1]))
		}
	}
	return lines
}

// Met reports whether resilgen has kept all its targets.
func (o outcome) Met() bool {
	return !slices.ContainsFunc(o.Rows(), func(r row) bool { return r.Missed })
}
