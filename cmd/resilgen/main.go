// Resilgen generates resilient wrappers for Go interfaces from their //resil: annotations.
//
// Run resilgen --help for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
)

// The exit statuses.
const (
	exitFinding = 1
	exitUsage   = 2
)

// failure is an error that came after the command line was accepted.
type failure struct{ error }

// errReported ends a run whose findings have been printed.
var errReported = errors.New("findings were reported")

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	command, err := newRootCommand().ExecuteContextC(ctx)
	failed, isFailure := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case !isFailure:
		fmt.Fprintf(os.Stderr, "resilgen: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return exitUsage
	case !errors.Is(failed.error, errReported):
		fmt.Fprintf(os.Stderr, "resilgen: %v\n", err)
	}
	return exitFinding
}
