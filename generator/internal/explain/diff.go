package explain

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/runtime/directive"
)

// Diff returns how the policies differ between two reports, as Markdown. Where
// a policy was written, and how, makes no difference.
func Diff(before, after Report) []byte {
	type identity struct{ pkg, iface, method string }
	old := make(map[identity]Method)
	for _, m := range before.Methods {
		old[identity{m.Package, m.iface, m.Method}] = m
	}
	changes := table{title: "Policy changes", columns: []string{"method", "setting", "before", "after"}}
	for _, m := range after.Methods {
		id := identity{m.Package, m.iface, m.Method}
		if was, ok := old[id]; ok {
			changes.rows = append(changes.rows, compare(was, m)...)
		} else {
			changes.rows = append(changes.rows, []string{m.FullName(), "added", "", m.summary()})
		}
		delete(old, id)
	}
	for _, m := range before.Methods {
		if _, gone := old[identity{m.Package, m.iface, m.Method}]; gone {
			changes.rows = append(changes.rows, []string{m.FullName(), "removed", m.summary(), ""})
		}
	}
	if changes.rows == nil {
		return []byte("No policy changes.\n")
	}
	var out bytes.Buffer
	changes.markdown(&out)
	return out.Bytes()
}

// summary returns the method's row in one line.
func (m Method) summary() string {
	if m.Forwarded != "" {
		return "forwarded: " + m.Forwarded
	}
	var parts []string
	for _, part := range [][2]string{
		{"timeout", m.Timeout}, {"retry", m.Retry}, {"breaker", m.Breaker}, {"pool", m.Pool}, {"limit", m.Limit},
		{"fallback", strings.Join(m.Fallback, ",")}, {"at worst", m.WorstCase},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return strings.Join(parts, "; ")
}

// setting is a directive's values, or a derived one, as compared.
type setting struct {
	name   string
	values []Value // named by key; the leading value has no name
}

func (m Method) settings() []setting {
	all := []setting{{"client", []Value{{Value: m.Client}}}}
	for _, v := range m.withTotals() {
		name, key, _ := strings.Cut(v.Name, " ")
		if v.Source == "derived" {
			name, key = v.Name, ""
		}
		i := slices.IndexFunc(all, func(s setting) bool { return s.name == name })
		if i < 0 {
			i, all = len(all), append(all, setting{name: name})
		}
		// The order of an error list, and how one that adds up is spread over lines, have no effect.
		addsUp := slices.Contains([]directive.Name{annotation.Expect, annotation.Transient, annotation.Failure}, directive.Name(name))
		if !addsUp && key != "on" {
			all[i].values = append(all[i].values, Value{Name: key, Value: v.Value})
			continue
		}
		entries := strings.Split(v.Value, ",")
		if addsUp && all[i].values != nil {
			entries, all[i].values = append(entries, strings.Split(all[i].values[0].Value, ",")...), nil
		}
		slices.Sort(entries)
		all[i].values = append(all[i].values, Value{Name: key, Value: strings.Join(slices.Compact(entries), ",")})
	}
	return all
}

// without writes the values that other does not have.
func (s setting) without(other setting) string {
	var words []string
	for _, v := range s.values {
		if !slices.Contains(other.values, v) {
			words = append(words, strings.TrimPrefix(v.Name+"="+v.Value, "="))
		}
	}
	return strings.Join(words, " ")
}

func compare(before, after Method) (rows [][]string) {
	if before.Forwarded != "" && after.Forwarded != "" {
		return nil
	}
	if before.Forwarded != "" || after.Forwarded != "" {
		return [][]string{{after.FullName(), "all", before.summary(), after.summary()}}
	}
	was, is := before.settings(), after.settings()
	find := func(all []setting, name string) setting {
		if i := slices.IndexFunc(all, func(s setting) bool { return s.name == name }); i >= 0 {
			return all[i]
		}
		return setting{}
	}
	seen := make(map[string]bool)
	for _, s := range slices.Concat(is, was) {
		a, b := find(was, s.name), find(is, s.name)
		if from, to := a.without(b), b.without(a); !seen[s.name] && cmp.Or(from, to) != "" {
			rows = append(rows, []string{after.FullName(), s.name, from, to})
		}
		seen[s.name] = true
	}
	return rows
}
