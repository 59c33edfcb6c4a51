// Package policytest builds policies for the runtime's tests, as the generator would.
package policytest

import (
	"strings"

	"github.com/resilgen/resilgen/runtime/directive"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Of returns the policy that the directives give, without its error lists. It panics on a mistake.
func Of(directives ...string) resilimpl.Policy {
	var p resilimpl.Policy
	for _, text := range directives {
		words := strings.Fields(text)
		d, problems := directive.Lookup(directive.Name(words[0])).Parse(words[1:])
		if problems != nil {
			panic(problems[0])
		}
		if problem := d.Apply(&p); problem != nil {
			panic(problem)
		}
	}
	return p
}
