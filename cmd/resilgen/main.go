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
	"time"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/resilgen/resilgen/generator/analyzer"
)

// The exit statuses.
const (
	exitFinding     = 1
	exitUsage       = 2
	exitInterrupted = 130 // as a shell reports Ctrl-C
)

// grace is the time that an interrupted command has to end its processes and remove its temporary files.
const grace = 3 * time.Second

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

// interruptible returns a context that the first signal ends. In case the command
// does not look at it, a second signal or the end of the grace period calls exit.
func interruptible(signals <-chan os.Signal, exit func()) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		select {
		case <-signals:
		case <-time.After(grace):
		}
		exit()
	}()
	return ctx
}

func run() int {
	defer runtime.KeepAlive(make([]byte, ballast))
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx := interruptible(signals, func() { os.Exit(exitInterrupted) })
	root := newRootCommand()
	root.SetArgs(withGoFlags(os.Args[1:]))
	command, err := root.ExecuteContextC(ctx)
	failed, isFailure := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "resilgen: interrupted")
		return exitInterrupted
	case !isFailure:
		fmt.Fprintf(os.Stderr, "resilgen: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return exitUsage
	case !errors.Is(failed.error, errReported):
		fmt.Fprintf(os.Stderr, "resilgen: %v\n", err)
	}
	return exitFinding
}
