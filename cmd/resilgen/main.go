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
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/resilgen/resilgen/generator/analyzer"
)

// The exit statuses.
const (
	exitFinding = 1
	exitUsage   = 2
)

// ballast is held but never touched, so that the collector, which goes by the size of
// the heap, leaves a short run alone. A higher GOGC would also multiply a large heap.
const ballast = 32 << 20

// failure is an error that came after the command line was accepted.
type failure struct{ error }

// errReported ends a run whose findings have been printed.
var errReported = errors.New("findings were reported")

func main() {
	if calledByVet(os.Args[1:]) {
		unitchecker.Main(analyzer.Analyzer, analyzer.Profiles)
	}
	os.Exit(run())
}

// calledByVet recognises the three ways in which go vet -vettool runs a tool.
func calledByVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	last := args[len(args)-1]
	return last == "-V=full" || last == "-flags" || filepath.Base(last) == "vet.cfg"
}

func run() int {
	defer runtime.KeepAlive(make([]byte, ballast))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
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
