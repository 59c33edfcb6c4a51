package tune

import (
	"maps"
	"slices"

	"github.com/resilgen/resilgen/generator/annotation"
	"github.com/resilgen/resilgen/generator/internal/edit"
	"github.com/resilgen/resilgen/generator/internal/load"
	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/scan"
	"github.com/resilgen/resilgen/runtime/directive"
)

// editor chooses the annotations to change and the places for new ones.
type editor struct {
	edits map[*load.File][]edit.Edit
	done  map[*scan.Annotation]bool // the mentions of named pools that have been changed
}

func (e *editor) add(file *load.File, edits ...edit.Edit) {
	e.edits[file] = append(e.edits[file], edits...)
}

// set gives some of a client's methods new values for one directive. It changes
// an annotation of that interface where all that depend on it want the same,
// and otherwise gives each method its own.
func (e *editor) set(client *model.Client, name directive.Name, wanted map[*model.Method]values) {
	var annotations []*scan.Annotation
	dependents := make(map[*scan.Annotation][]*model.Method)
	for _, m := range client.Methods {
		for _, a := range deciding(m, name) {
			if dependents[a] == nil {
				annotations = append(annotations, a)
			}
			dependents[a] = append(dependents[a], m)
		}
	}
	written := client.Decl.All()
	for _, a := range annotations {
		changing := slices.DeleteFunc(slices.Clone(dependents[a]), func(m *model.Method) bool { return wanted[m] == nil || deciding(m, name)[0] != a })
		if len(changing) == 0 {
			continue
		}
		isLocal, first := slices.Contains(written, a), wanted[changing[0]]
		all := len(changing) == len(dependents[a])
		same := all && !slices.ContainsFunc(changing, func(m *model.Method) bool { return !maps.Equal(wanted[m], first) })
		if isLocal && same {
			e.add(client.File, setValues(client.File.Content, a, first)...)
			continue
		}
		// A profile is not edited for one client, and its pool must stay one that the methods share.
		if !isLocal && same && !a.OfMethod() && name == directive.Pool {
			e.addToInterface(client, "//resil:"+withValues(a.Name, a.Keys, first).String())
			continue
		}
		// A method may be named for a directive only once, and a list may not be left empty.
		if isLocal && all && a.Methods != nil {
			e.add(client.File, setValues(client.File.Content, a, first)...)
			changing = changing[1:]
		}
		if isLocal && a.Methods != nil {
			e.add(client.File, dropMethods(client.File.Content, a, changing)...)
		}
		for _, m := range changing {
			e.override(m, a, wanted[m])
		}
	}
}

// deciding returns the annotations that m's numbers come from, the one that wins first.
func deciding(m *model.Method, name directive.Name) []*scan.Annotation {
	sources := slices.Clone(m.Sources[name])
	slices.Reverse(sources)
	if len(sources) > 1 && (sources[0].Value != nil || sources[0].Off) {
		return sources[:1]
	}
	return sources
}

// override writes a new annotation that takes the place of a for m alone.
func (e *editor) override(m *model.Method, a *scan.Annotation, v values) {
	var keys map[string]directive.Value
	// The keys of the interface's timeout come along by themselves.
	if m.Owns(a.Name) {
		keys = a.Keys
	}
	d := withValues(a.Name, keys, v)
	if !m.Policy.Lasting {
		delete(d.Keys, "covers")
	}
	client, content := m.Client, m.Client.File.Content
	// A method line beats what is written on the method, so only another can beat a method line.
	if listed := m.Pos != client.Decl.Pos; listed && !m.Owns(a.Name) && edit.StartsLine(content, m.Pos.Offset) {
		e.add(client.File, edit.Above(content, m.Pos.Offset, "//resil:"+d.String()))
		return
	}
	e.addToInterface(client, "//resil:method "+m.Name+" "+d.String())
}

func withValues(name directive.Name, keys map[string]directive.Value, v values) annotation.Directive {
	d := annotation.Directive{Directive: directive.Directive{Name: name, Keys: make(map[string]directive.Value)}}
	maps.Copy(d.Keys, keys)
	for key, text := range v {
		switch {
		case key == leading:
			d.Value = &directive.Value{Text: text}
		case text == "":
			delete(d.Keys, key)
		default:
			d.Keys[key] = directive.Value{Text: text}
		}
	}
	return d
}

func (e *editor) addToInterface(client *model.Client, line string) {
	content := client.File.Content
	if n := len(client.Decl.Annotations); n > 0 {
		e.add(client.File, edit.Below(content, client.Decl.Annotations[n-1].Pos.Offset, line))
	} else {
		e.add(client.File, edit.Above(content, client.Decl.Pos.Offset, line))
	}
}

// setNamedPool changes the mentions in m's package that give the numbers of its
// pool, those that this build leaves out included. If the numbers are the
// defaults, the first mention gets them.
func (e *editor) setNamedPool(m *model.Method, v values) {
	mentions := slices.DeleteFunc(m.Client.Package.Mentions(m.Client.File.Test), func(at load.Mention) bool {
		return at.Name != directive.Pool || at.Label != m.Policy.Pool.Name
	})
	givers := slices.DeleteFunc(slices.Clone(mentions), func(at load.Mention) bool { return !at.GivesNumbers() })
	if len(givers) == 0 && len(mentions) > 0 {
		givers = mentions[:1]
	}
	for _, at := range givers {
		if !e.done[at.Annotation] {
			e.done[at.Annotation] = true
			e.add(at.In, setValues(at.In.Content, at.Annotation, v)...)
		}
	}
}
