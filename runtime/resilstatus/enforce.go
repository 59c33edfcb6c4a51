package resilstatus

import (
	"fmt"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resil"
)

// Enforcement says how a method's observed timeout could be enforced. It is what resilgen tune would write.
type Enforcement struct {
	Client string `json:"client"`
	Method string `json:"method"`
	Line   string `json:"line,omitempty"` // the annotation for the interface; empty if none can be proposed yet
	Basis  string `json:"basis"`          // a sentence on the traffic that Line rests on, or on why there is none
}

func enforcements(s resil.Snapshot) (all []Enforcement) {
	for _, m := range s.Methods {
		if !m.TimeoutObserved || m.PeakCallsPerSecond == 0 {
			continue
		}
		e := Enforcement{Client: m.Client, Method: m.Method}
		timeout, unknown := m.SafeTimeout(resil.EnoughAttempts)
		if unknown == "" {
			e.Line = fmt.Sprintf("//resil:method %s timeout %s mode=enforce", m.Method, directive.FormatDuration(timeout))
			e.Basis = fmt.Sprintf("That rests on the traffic of %s.", span(s.Time.Sub(s.Since)))
		} else {
			e.Basis = "No timeout is proposed yet (" + unknown + ")."
		}
		all = append(all, e)
	}
	return all
}
