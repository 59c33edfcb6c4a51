// Package resilience holds the policy of each dependency that the program connects to.
// Edit the annotations, and then run go generate.
package resilience

import (
	"context"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilenv"
)

//go:generate go tool resilgen

// Registry holds the breakers and the statistics of every dependency. Give it to typed wrappers too.
var Registry = resil.NewRegistry()

func init() {
	// This serves the status page on RESIL_LISTEN, and watches the file in RESIL_SETTINGS, each only if it is set.
	resilenv.Start(context.Background(), Registry)
}
