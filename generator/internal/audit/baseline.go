package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"hash/crc32"
	"slices"

	"github.com/resilgen/resilgen/generator/internal/diag"
	"github.com/resilgen/resilgen/generator/internal/output"
)

// Baseline is the findings that a team has yet to deal with. It holds no positions, so lines and files may move.
type Baseline struct {
	Version  int     `json:"version"`
	Findings []known `json:"findings"`
}

const baselineVersion = 1

type known struct {
	Package  string `json:"package"`
	Function string `json:"function,omitempty"`
	Call     string `json:"call"`
	Text     string `json:"text,omitempty"`
}

func (f Finding) known() known { return known{f.Package, f.Function, f.Call, f.text} }

func digest(e ast.Expr) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(types.ExprString(e))))
}

// ParseBaseline reads what [Report.Baseline] wrote.
func ParseBaseline(content []byte) (b Baseline, _ error) {
	if err := json.Unmarshal(output.Normalize(content), &b); err != nil {
		return b, err
	}
	switch {
	case b.Version > baselineVersion:
		return b, fmt.Errorf("it has version %d, and this resilgen reads %d", b.Version, baselineVersion)
	case b.Version < 1 || b.Findings == nil:
		return b, errors.New("it lacks a version or findings")
	}
	return b, nil
}

// Baseline returns the findings that fail the run, as a file.
func (r *Report) Baseline() (content []byte, count int, _ error) {
	b := Baseline{Version: baselineVersion, Findings: []known{}}
	for _, f := range r.Findings {
		if f.Kind.fails() {
			b.Findings = append(b.Findings, f.known())
		}
	}
	slices.SortFunc(b.Findings, func(a, b known) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Call, b.Call), cmp.Compare(a.Text, b.Text))
	})
	var out bytes.Buffer
	err := diag.WriteIndented(&out, b)
	return out.Bytes(), len(b.Findings), err
}

// Subtract takes out one finding for each in the baseline: the same call in the same function,
// or else one whose arguments have been edited, or else one that has moved within its package.
func (r *Report) Subtract(b Baseline) {
	left := slices.Clone(b.Findings)
	for _, blur := range []func(known) known{
		func(k known) known { return k },
		func(k known) known { k.Text = ""; return k },
		func(k known) known { k.Function = ""; return k },
	} {
		offered, taken := make(map[known]int), make(map[known]int)
		for _, k := range left {
			offered[blur(k)]++
		}
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
			k := blur(f.known())
			if !f.Kind.fails() || taken[k] == offered[k] {
				return false
			}
			taken[k]++
			r.Known++
			return true
		})
		left = slices.DeleteFunc(left, func(k known) bool {
			taken[blur(k)]--
			return taken[blur(k)] >= 0
		})
	}
}
