package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/resilgen/resilgen/generator/internal/diag"
)

// Format is a way to show a report.
type Format string

// The formats.
const (
	Table    Format = "table"
	Markdown Format = "markdown"
	JSON     Format = "json"
	Mermaid  Format = "mermaid"
)

// Render returns the report as text. Sources asks for each value with its line
// in place of one row a method; JSON always has those.
func (r Report) Render(format Format, sources bool) ([]byte, error) {
	var out bytes.Buffer
	switch format {
	case JSON:
		err := diag.WriteIndented(&out, r)
		return out.Bytes(), err
	case Mermaid:
		r.draw(&out)
		return out.Bytes(), nil
	}
	tables := r.overview()
	if sources {
		tables = r.origins()
	}
	if exceptions := r.exceptions(); exceptions.rows != nil {
		tables = append(tables, exceptions)
	}
	if len(r.Methods) == 0 {
		out.WriteString("No annotated interfaces.\n")
	}
	for i, t := range tables {
		if i > 0 {
			out.WriteByte('\n')
		}
		if format == Markdown {
			t.markdown(&out)
		} else {
			t.plain(&out)
		}
	}
	return out.Bytes(), nil
}

type table struct {
	title   string
	columns []string
	rows    [][]string
}

// overview has a table for each client, and one each of the answers, the writes and the pools.
func (r Report) overview() (tables []table) {
	for i, m := range r.Methods {
		if i == 0 || m.Client != r.Methods[i-1].Client || m.iface != r.Methods[i-1].iface || m.Package != r.Methods[i-1].Package {
			tables = append(tables, table{
				title:   m.Client,
				columns: []string{"method", "timeout", "retry", "breaker", "pool", "limit", "fallback", "library", "at worst", "requests", "forwarded"},
			})
		}
		requests := ""
		if m.MaxRequests > 0 {
			requests = strconv.Itoa(m.MaxRequests)
		}
		last := &tables[len(tables)-1]
		last.rows = append(last.rows, []string{
			m.Method, m.Timeout, m.Retry, m.Breaker, m.Pool, m.Limit, strings.Join(m.Fallback, ","), strings.Join(m.Libraries, ","), m.WorstCase, requests, cmp.Or(m.Forwarded, m.Partly),
		})
	}
	if answers := r.answers(); answers.rows != nil {
		tables = append(tables, answers)
	}
	if writes := r.writes(); writes.rows != nil {
		tables = append(tables, writes)
	}
	if len(r.Pools) > 0 {
		pools := table{title: "Pools", columns: []string{"pool", "numbers", "shared by"}}
		for _, p := range r.Pools {
			pools.rows = append(pools.rows, []string{p.Name, p.Numbers, strings.Join(p.Methods, ", ")})
		}
		tables = append(tables, pools)
	}
	return tables
}

// answers has a row for the methods of a client that have the same answers.
func (r Report) answers() table {
	type group struct{ client, answers string }
	var groups []group
	methods, guarded := make(map[group][]string), make(map[string]int)
	for _, m := range r.Methods {
		if m.Forwarded == "" {
			guarded[m.Client]++
		}
		if g := (group{m.Client, strings.Join(m.Answers, ", ")}); g.answers != "" {
			methods[g] = append(methods[g], m.Method)
			if len(methods[g]) == 1 {
				groups = append(groups, g)
			}
		}
	}
	t := table{title: "Answers", columns: []string{"client", "methods", "errors that are no failures"}}
	for _, g := range groups {
		names := strings.Join(methods[g], ", ")
		if n := len(methods[g]); n > 1 && n == guarded[g.client] {
			names = "all"
		}
		t.rows = append(t.rows, []string{g.client, names, g.answers})
	}
	return t
}

func (r Report) writes() table {
	t := table{title: "Writes", columns: []string{"method", "forgets what stale has kept of"}}
	for _, m := range r.Methods {
		if m.Forgets != "" {
			t.rows = append(t.rows, []string{m.FullName(), m.Forgets})
		}
	}
	return t
}

func (r Report) exceptions() table {
	t := table{title: "Exceptions", columns: []string{"method", "profile", "directive", "reason"}}
	for _, m := range r.Methods {
		for _, e := range m.Exceptions {
			t.rows = append(t.rows, []string{m.FullName(), e.Profile, e.Directive, e.Reason})
		}
	}
	return t
}

// origins has a table for each method.
func (r Report) origins() (tables []table) {
	for _, m := range r.Methods {
		t := table{title: m.FullName() + " (" + m.Position + ")", columns: []string{"setting", "value", "from"}}
		for _, v := range m.withTotals() {
			t.rows = append(t.rows, []string{v.Name, v.Value, v.Source})
		}
		tables = append(tables, t)
	}
	return tables
}

// withTotals returns the method's values and what follows from them.
func (m Method) withTotals() []Value {
	if m.Forwarded != "" {
		return m.Values
	}
	return append(slices.Clip(m.Values), Value{"at worst", m.WorstCase, "derived"}, Value{"requests", strconv.Itoa(m.MaxRequests), "derived"})
}

// cells returns the heading and the rows, without the columns that are empty throughout.
func (t table) cells() (heading []string, rows [][]string) {
	rows = make([][]string, len(t.rows))
	for column, name := range t.columns {
		if !slices.ContainsFunc(t.rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		heading = append(heading, name)
		for i, row := range t.rows {
			rows[i] = append(rows[i], cmp.Or(row[column], "-"))
		}
	}
	return heading, rows
}

func (t table) plain(out *bytes.Buffer) {
	heading, rows := t.cells()
	fmt.Fprintln(out, t.title)
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, "  "+strings.ToUpper(strings.Join(heading, "\t")))
	for _, row := range rows {
		fmt.Fprintln(aligned, "  "+strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // a buffer takes everything
}

func (t table) markdown(out *bytes.Buffer) {
	heading, rows := t.cells()
	fmt.Fprintf(out, "### %s\n\n| %s |\n|%s\n", diag.EscapeMarkdown(t.title), strings.Join(heading, " | "), strings.Repeat(" --- |", len(heading)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(out, "| %s ", diag.EscapeMarkdown(cell))
		}
		out.WriteString("|\n")
	}
}

var mermaidSpecial = regexp.MustCompile(`[^\pL\pN .,=/%-]`)

func mermaidLabel(text string) string {
	return `"` + mermaidSpecial.ReplaceAllStringFunc(text, func(special string) string { return fmt.Sprintf("#%d;", []rune(special)[0]) }) + `"`
}

// draw writes a flowchart of the clients' guarded methods, their pools and their fallbacks.
func (r Report) draw(out *bytes.Buffer) {
	out.WriteString("flowchart LR\n")
	guarded := slices.DeleteFunc(slices.Clone(r.Methods), func(m Method) bool { return m.Forwarded != "" })
	for i, m := range guarded {
		if i == 0 || m.Client != guarded[i-1].Client {
			fmt.Fprintf(out, "  subgraph c%d[%s]\n", i, mermaidLabel(m.Client))
		}
		fmt.Fprintf(out, "    m%d[%s]\n", i, mermaidLabel(m.Method+", "+m.WorstCase))
		if i == len(guarded)-1 || m.Client != guarded[i+1].Client {
			out.WriteString("  end\n")
		}
	}
	for n, pool := range r.Pools {
		fmt.Fprintf(out, "  p%d[(%s)]\n", n, mermaidLabel("pool "+pool.Name+", "+pool.Numbers))
		for i, m := range guarded {
			if slices.Contains(pool.Methods, m.FullName()) {
				fmt.Fprintf(out, "  m%d --> p%d\n", i, n)
			}
		}
	}
	for i, m := range guarded {
		from := fmt.Sprint("m", i)
		for n, fallback := range m.Fallback {
			to := fmt.Sprintf("f%d_%d", i, n)
			fmt.Fprintf(out, "  %s -. fallback .-> %s([%s])\n", from, to, mermaidLabel(fallback))
			from = to
		}
	}
}
