// Package explain shows the effective policies of annotated interfaces.
//
// It takes resolved clients and gives a [Report], from which every format is written. It resolves
// nothing itself, so it shows the policy that is generated. [Diff] compares what two reports mean, and
// not where or how that was written. [OverlayAt] reads an earlier commit without touching the working
// tree.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Report is what explain shows, and its JSON form.
type Report struct {
	Methods []Method `json:"methods"`
	Pools   []Pool   `json:"pools"`
}

// Method is one row.
type Method struct {
	Client    string `json:"client"`
	Method    string `json:"method"`
	Package   string `json:"package"`
	Position  string `json:"position"`
	Forwarded string `json:"forwarded,omitempty"`      // why it is not guarded
	Partly    string `json:"partly_guarded,omitempty"` // why some of its work is not

	Timeout   string   `json:"timeout,omitempty"`
	Retry     string   `json:"retry,omitempty"` // or its hedge
	Breaker   string   `json:"breaker,omitempty"`
	Pool      string   `json:"pool,omitempty"`
	Limit     string   `json:"limit,omitempty"`
	Fallback  []string `json:"fallback,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	Answers   []string `json:"answers,omitempty"` // the errors that are no failures
	Forgets   string   `json:"forgets,omitempty"` // the answers kept by stale that a call removes
	// Exceptions are the departures from an enforced profile.
	Exceptions []Exception `json:"exceptions,omitempty"`
	// WorstCase is "unbounded" under timeout off.
	WorstCase   string  `json:"worst_case,omitempty"`
	MaxRequests int     `json:"max_requests,omitempty"`
	Values      []Value `json:"values,omitempty"`

	iface string
}

// Exception is a directive that gives a method less than an enforced profile does, and why.
type Exception struct {
	Profile   string `json:"profile"`
	Directive string `json:"directive"`
	Reason    string `json:"reason"`
}

// Pool is a pool and the methods that share it.
type Pool struct {
	Name    string   `json:"name"`
	Numbers string   `json:"numbers"`
	Methods []string `json:"methods"`
}

// FullName returns "shop.Inventory.Stock".
func (m Method) FullName() string { return m.Client + "." + m.Method }

// New describes clients, with paths as seen from dir.
func New(dir string, clients []*model.Client) Report {
	report := Report{Methods: []Method{}, Pools: []Pool{}}
	for _, client := range clients {
		for _, m := range client.Methods {
			report.Methods = append(report.Methods, describe(dir, m))
			if m.Policy.Pool == nil {
				continue
			}
			// Two packages may give one name different numbers, which only a constructor can refuse.
			pool := Pool{Name: m.UnitName(directive.Pool), Numbers: directive.Format(&m.Policy, directive.Pool)}
			i := slices.IndexFunc(report.Pools, func(p Pool) bool { return p.Name == pool.Name && p.Numbers == pool.Numbers })
			if i < 0 {
				i, report.Pools = len(report.Pools), append(report.Pools, pool)
			}
			report.Pools[i].Methods = append(report.Pools[i].Methods, m.FullName())
		}
	}
	slices.SortStableFunc(report.Pools, func(a, b Pool) int { return cmp.Compare(a.Name, b.Name) })
	return report
}

func describe(dir string, m *model.Method) Method {
	row := Method{
		Client: m.Client.Name, Method: m.Name, Package: m.Client.Package.Path, Position: diag.Place(dir, m.Pos),
		Forwarded: m.Forwarded, Partly: m.Shape.WhyPartlyGuarded(), Values: values(dir, m), iface: m.Client.Interface.Name(),
		Forgets: m.DescribeForgetting(),
	}
	for _, e := range m.Exceptions {
		row.Exceptions = append(row.Exceptions, Exception{e.Profile, e.String(), e.Remark})
	}
	if !m.Guarded() {
		return row
	}
	p := m.Policy
	row.Timeout = annotation.FormatTimes(resilimpl.Timeout{Attempt: p.Timeout.Attempt})
	if p.Total() > p.Timeout.Attempt {
		row.Timeout += " total=" + directive.FormatDuration(p.Total())
	}
	if p.Lasting && p.Timeout.Attempt > 0 {
		row.Timeout += " covers=" + p.Timeout.Covers.String()
	}
	if p.Timeout.Detach {
		row.Timeout += " detach"
	}
	if p.Timeout.Mode == resilimpl.TimeoutObserve {
		row.Timeout += " mode=observe"
	}
	if p.Retry != nil {
		row.Retry = fmt.Sprint("attempts=", p.Retry.Attempts)
	}
	if p.Hedge != nil {
		row.Retry = strings.TrimSpace(row.Retry + " hedge " + directive.Format(&m.Policy, directive.Hedge))
	}
	per := func(kind directive.Name) string {
		if key := m.Per[kind]; key != nil {
			return " per=" + key.Text
		}
		return ""
	}
	if p.Breaker != nil {
		kind := "automatic"
		if !p.Breaker.Automatic() {
			kind = p.Breaker.Failures.String()
		}
		if p.Hold() > 0 {
			kind += " wait=" + directive.FormatDuration(p.Hold())
		}
		if p.Breaker.Mode != resil.ModeAuto {
			kind += " mode=" + p.Breaker.Mode.String()
		}
		row.Breaker = fmt.Sprintf("%s %s%s", m.UnitName(directive.Breaker), kind, per(directive.Breaker))
	}
	if p.Pool != nil {
		row.Pool = m.UnitName(directive.Pool) + per(directive.Pool)
		if p.Pool.Adaptive {
			row.Pool += " adaptive"
		}
		if p.Priority != resil.Normal {
			row.Pool += " priority=" + p.Priority.String()
		}
	}
	if p.Limit != nil {
		rate := "adaptive"
		if !p.Limit.Adaptive {
			rate = directive.FormatRate(p.Limit.Rate, p.Limit.Per)
		}
		row.Limit = strings.TrimSpace(p.Limit.Name+" "+rate) + per(directive.Limit)
	}
	if p.Stale != nil {
		row.Fallback = append(row.Fallback, "stale "+directive.FormatDuration(p.Stale.Age))
	}
	for _, f := range m.Fallbacks {
		row.Fallback = append(row.Fallback, f.Text)
	}
	row.Libraries, row.Answers = library.Names(m.Libraries), model.Texts(slices.Concat(m.Expect, m.Answers))
	row.WorstCase, row.MaxRequests = "unbounded", m.MaxRequests()
	if m.WorstTime() > 0 {
		row.WorstCase = directive.FormatDuration(m.WorstTime())
	}
	return row
}

func (m Method) isCalled(name string) bool {
	return name == m.Method || name == m.iface+"."+m.Method || strings.HasSuffix("."+m.FullName(), "."+name)
}

// Only returns the report for the methods called name, which may be "Stock",
// "Inventory.Stock" or "shop.Inventory.Stock".
func (r Report) Only(name string) (Report, error) {
	only := Report{Pools: []Pool{}}
	var known []string
	for _, m := range r.Methods {
		known = append(known, m.Method, m.iface+"."+m.Method, m.FullName())
		if m.isCalled(name) {
			only.Methods = append(only.Methods, m)
		}
	}
	if only.Methods == nil {
		return only, directive.Unknown("no annotated interface has a method "+name, name, known, "run resilgen explain to list them")
	}
	for _, pool := range r.Pools {
		if slices.ContainsFunc(only.Methods, func(m Method) bool { return slices.Contains(pool.Methods, m.FullName()) }) {
			only.Pools = append(only.Pools, pool)
		}
	}
	return only, nil
}
