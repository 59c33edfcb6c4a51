package adopt

import "strings"

// grouped holds the names of methods under their keys, in the order in which those came up. The zero value is ready.
type grouped[K comparable] struct {
	keys  []K
	names map[K][]string
}

func (g *grouped[K]) add(key K, name string) {
	if g.names == nil {
		g.names = make(map[K][]string)
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = append(g.names[key], name)
}

// methodLines returns a method line for each key, with the directive that goes with it.
func (g *grouped[K]) methodLines(directive func(K) string) (lines []string) {
	for _, key := range g.keys {
		lines = append(lines, methodLine(g.names[key], directive(key)))
	}
	return lines
}

// methodLine gives a directive to some methods from above their interface.
func methodLine(names []string, directive string) string {
	return "//resil:method " + strings.Join(names, ",") + " " + directive
}
