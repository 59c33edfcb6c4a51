package library

import (
	"go/types"
	"strings"
)

// unwrapped is one unwrapped line: functions that read some of a client's
// settings only from the library's own types, and take any other for one without them.
type unwrapped struct {
	functions []string // patterns of Q.F
	settings  []string // the fields and methods by which a program sets them
}

func (l *Library) readUnwrapped(args []string) error {
	line := unwrapped{settings: strings.Split(args[1], ",")}
	err := addPatterns(&line.functions, args[0])
	l.unwrapped = append(l.unwrapped, line)
	return err
}

// SettingsLost returns the fields and methods of fn's package whose effect fn does not see through a wrapper.
func SettingsLost(fn *types.Func) (settings []string) {
	if fn.Pkg() == nil || fn.Signature().Recv() != nil {
		return nil
	}
	l := Declaring(fn.Pkg().Path())
	if l == nil {
		return nil
	}
	for _, line := range l.unwrapped {
		if listed(line.functions, l.qualifier(fn.Pkg().Path())+"."+fn.Name()) {
			settings = append(settings, line.settings...)
		}
	}
	return settings
}
