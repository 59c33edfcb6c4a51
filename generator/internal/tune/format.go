package tune

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Text returns the proposals with their arithmetic.
func (p *Plan) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Measured over %s.\n", directive.FormatDuration(p.Measured.Round(time.Second)))
	for _, t := range p.Timeouts {
		t.describe(&out, t.Name, timeoutText(t), "timeout ")
	}
	for _, pool := range p.Pools {
		pool.describe(&out, "pool "+pool.Name, poolText, "")
	}
	for _, m := range p.Unjudged {
		fmt.Fprintf(&out, "\n%s: errors that nothing lists\n", printable(fullName(m)))
		for _, e := range m.UnjudgedErrors {
			fmt.Fprintf(&out, "    %d × %s: add //resil:expect %s if it is an answer, or //resil:transient %[3]s if it is a passing fault\n",
				e.Count, printable(e.Type), printable(e.Entry))
		}
	}
	if p.Uncalled > 0 {
		fmt.Fprintf(&out, "\nMethods that were never called: %d.\n", p.Uncalled)
	}
	return out.String()
}

func (p *Proposal[T]) describe(out *strings.Builder, title string, text func(T) string, prefix string) {
	steps := p.Steps
	switch {
	case p.Unknown != "":
		fmt.Fprintf(out, "\n%s: no proposal\n", title)
		steps = []string{p.Unknown}
	case p.Proposed == p.Current:
		fmt.Fprintf(out, "\n%s: %s%s stays\n", title, prefix, text(p.Current))
	default:
		fmt.Fprintf(out, "\n%s: %s%s → %s\n", title, prefix, text(p.Current), text(p.Proposed))
	}
	for _, step := range steps {
		fmt.Fprintf(out, "    %s\n", step)
	}
}

// timeoutText returns how to write the timeouts of a proposal: with their modes, if it changes those.
func timeoutText(p Proposal[resilimpl.Timeout]) func(resilimpl.Timeout) string {
	if p.Current.Mode == p.Proposed.Mode {
		return annotation.FormatTimes
	}
	return func(t resilimpl.Timeout) string { return annotation.FormatTimes(t) + " mode=" + t.Mode.String() }
}

func poolText(p resilimpl.Pool) string {
	text := fmt.Sprintf("size=%d queue=%d", p.Size, p.Queue)
	if p.Each > 0 {
		text += fmt.Sprintf(" each=%d", p.Each)
	}
	return text
}

type settingsFile struct {
	Clients map[string]clientSettings `yaml:"clients,omitempty"`
	Pools   map[string]string         `yaml:"pools,omitempty"`
}

type clientSettings struct {
	Methods map[string]methodSettings `yaml:"methods"`
}

type methodSettings struct {
	Timeout string `yaml:"timeout"`
}

// Settings returns a document for resilconfig with the proposals that differ
// from the annotations, and the report as its opening comment.
func (p *Plan) Settings() (string, error) {
	file := settingsFile{Clients: make(map[string]clientSettings), Pools: make(map[string]string)}
	for _, t := range p.Timeouts {
		if !t.changes() {
			continue
		}
		m := t.Users[0]
		if _, ok := file.Clients[m.Client.Name]; !ok {
			file.Clients[m.Client.Name] = clientSettings{make(map[string]methodSettings)}
		}
		file.Clients[m.Client.Name].Methods[m.Name] = methodSettings{timeoutText(t)(t.Proposed)}
	}
	for _, pool := range p.Pools {
		if pool.changes() {
			file.Pools[pool.Name] = poolText(pool.Proposed)
		}
	}
	body, err := yaml.Dump(file, yaml.WithIndent(2))
	if err != nil {
		return "", err
	}

	comment := p.Text()
	if len(p.Overrides) > 0 {
		comment += "\nThis file replaces the overrides that were in force:\n"
	}
	for _, o := range p.Overrides {
		comment += fmt.Sprintf("    %s: %s\n", printable(o.Target), printable(o.Current))
	}
	var out strings.Builder
	for line := range strings.Lines(comment) {
		fmt.Fprintln(&out, strings.TrimSpace("# "+line))
	}
	return out.String() + string(body), nil
}
