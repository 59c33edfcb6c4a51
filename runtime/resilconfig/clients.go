package resilconfig

import (
	"errors"
	"maps"
	"slices"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

type methodName struct{ client, method string }

// changes lists the settings that have reached each method, the most specific last.
type changes map[methodName][]setting

// layClients lays the timeouts, retries, hedges and fallbacks of doc over
// settings. Only the end result has to be consistent, and Configure checks that.
func layClients(doc document, settings resilimpl.Settings, refused *refusals) changes {
	changed := make(changes)
	for _, section := range doc.clients {
		client := settings.Clients[section.name]
		for _, s := range section.settings {
			if isUnit(s.Name) {
				continue
			}
			if s.Has("budget") {
				client.Budget = s.Keys["budget"].Share
				if !anyMethod(client, func(m resilimpl.MethodSettings) bool { return m.Retry != nil || m.Hedge != nil }) {
					refused.addf(s.line, "remove it", "budget= has no effect: no method of %s has a retry or a hedge", section.name)
				}
				if len(s.Keys) == 1 {
					continue
				}
			}
			changed.inherit(section.name, client, s, refused)
		}
		for _, name := range sortedKeys(section.methods) {
			for _, s := range section.methods[name] {
				changed.give(methodName{section.name, name}, client.Methods[name], s, refused)
			}
		}
		for name, m := range client.Methods {
			client.Methods[name] = layMethod(m, changed[methodName{section.name, name}], section.methods[name])
		}
		settings.Clients[section.name] = client
	}
	return changed
}

// inherit gives a client's setting to its methods, less what each has set itself.
func (c changes) inherit(name string, client resilimpl.ClientSettings, s setting, refused *refusals) {
	reached := false
	for method, m := range client.Methods {
		if part, ok := inheritedPart(s, m); ok && has(m, s.Name) {
			at := methodName{name, method}
			c[at], reached = append(c[at], part), true
		}
	}
	if !reached {
		refuseUnreached(name, client, s, refused)
	}
}

func (c changes) give(to methodName, m resilimpl.MethodSettings, s setting, refused *refusals) {
	switch {
	case s.Has("budget"):
		refused.addf(s.line, "move it to the client's retry", "budget= belongs to the client, which has one retry budget")
	case !has(m, s.Name) && !s.Off:
		refused.addf(s.line, "change the annotations", "%s.%s has no %s, and live settings cannot add one", to.client, to.method, s.Name)
	case !isUnit(s.Name):
		c[to] = append(c[to], s)
	}
}

func refuseUnreached(name string, client resilimpl.ClientSettings, s setting, refused *refusals) {
	if anyMethod(client, func(m resilimpl.MethodSettings) bool { return has(m, s.Name) }) {
		refused.addf(s.line, "set it for each method", "%s reaches no method of %s, because each has its own", s.Name, name)
	} else {
		refused.addf(s.line, "remove it, or change the annotations", "no method of %s has a %s, and live settings cannot add one", name, s.Name)
	}
}

// inheritedPart returns what is left of a client's setting beside m's own
// annotations, and reports whether anything is.
func inheritedPart(s setting, m resilimpl.MethodSettings) (setting, bool) {
	if s.Name != directive.Timeout && s.Name != directive.Retry {
		return s, !owns(m, s.Name)
	}
	if owns(m, s.Name) {
		s.Value = nil
	}
	s.Keys = maps.Clone(s.Keys)
	maps.DeleteFunc(s.Keys, func(key string, _ directive.Value) bool {
		return key == "budget" || slices.Contains(m.Own, string(s.Name)+"."+key)
	})
	return s, s.Off || s.Value != nil || len(s.Keys) > 0
}

// layMethod applies all the settings that reach m, of which own were written under the method.
func layMethod(m resilimpl.MethodSettings, all, own []setting) resilimpl.MethodSettings {
	off := make(map[directive.Name]bool)
	for _, s := range all {
		if off[s.Name] = s.Off; s.Off {
			continue
		}
		switch s.Name {
		case directive.Timeout:
			m.Timeout, _ = s.Timeout(m.Timeout)
		case directive.Retry:
			*m.Retry, _ = s.Retry(*m.Retry)
		case directive.Hedge:
			*m.Hedge, _ = s.Hedge(*m.Hedge)
		case directive.Fallback:
			*m.FallbackTimeout = s.Keys["timeout"].Duration
		}
	}
	// As in annotations, the client's total does not come along with a method's timeout.
	if s, ok := find(own, directive.Timeout); ok && !s.Has("total") && !slices.Contains(m.Own, "timeout.total") {
		m.Timeout.Total = 0
	}
	if off[directive.Retry] {
		m.Retry = nil
	}
	if off[directive.Hedge] {
		m.Hedge = nil
	}
	return m
}

// blame gives each error of Configure the line of the setting that caused it.
func (c changes) blame(err error, refused *refusals) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			c.blame(err, refused)
		}
		return
	}
	if err == nil {
		return
	}
	line, problem := 1, directive.AsProblem(err)
	var cause *resilimpl.SettingError
	var value *resilimpl.ValueError
	if errors.As(err, &cause) && errors.As(err, &value) {
		// Only a timeout can put another directive's numbers at fault.
		for _, s := range c[methodName{cause.Name, cause.Method}] {
			if s.Name == directive.Name(value.Directive) || s.Name == directive.Timeout && conflictsWithTimeout(value) {
				line = s.line
			}
		}
		problem.Message = cause.Name + "." + cause.Method + ": " + problem.Message
	}
	refused.add(line, problem)
}

// conflictsWithTimeout reports whether the number is one that has to fit into the timeout.
func conflictsWithTimeout(e *resilimpl.ValueError) bool {
	return e.Key == "backoff" || e.Key == "hedge"
}

func has(m resilimpl.MethodSettings, name directive.Name) bool {
	switch name {
	case directive.Timeout:
		return m.Timeout.Attempt > 0
	case directive.Retry:
		return m.Retry != nil
	case directive.Hedge:
		return m.Hedge != nil
	case directive.Fallback:
		return m.FallbackTimeout != nil
	default:
		return *unitOf(&m, name) != ""
	}
}

func owns(m resilimpl.MethodSettings, name directive.Name) bool {
	return slices.Contains(m.Own, string(name))
}

func anyMethod(client resilimpl.ClientSettings, holds func(resilimpl.MethodSettings) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(client.Methods)), holds)
}

func find(settings []setting, name directive.Name) (setting, bool) {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.Name == name }); i >= 0 {
		return settings[i], true
	}
	return setting{}, false
}
