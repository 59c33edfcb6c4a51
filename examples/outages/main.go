// Outages replays well-known outages over HTTP on loopback, against hand-written
// code, other libraries and resilgen. It prints a table for each, and
// writes a report.
//
//	go run ./examples/outages
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:generate go tool resilgen

// timeLimit ends a run on a machine that is too slow for it.
const timeLimit = 8 * time.Minute

func allScenarios(c callers) []scenario {
	all := []scenario{retryStorm(), slowDependency(), hang(), killAndRestart(), lostReplies(false), lostReplies(true), queueing(), stampede(), catalogueDown()}
	return slices.Concat(everydayScenarios(), all, breakerScenarios(c))
}

func main() {
	if err := command(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "outages:", err)
		os.Exit(1)
	}
}

func command(args []string) error {
	flags := flag.NewFlagSet("outages", flag.ExitOnError)
	report := flags.String("report", "outages.html", "the `file` to write the report to")
	only := flags.String("only", "", "run only these `scenarios`, of "+strings.Join(names(allScenarios(callers{})), ","))
	who := flags.String("callers", "deadline", "the `kind` of callers that the breakers meet: deadline, hangup or patient")
	serve := flags.String(dependencyFlag, "", "be the dependency, on this `port`; the scenarios start it themselves")
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: -only chooses scenarios", flags.Arg(0))
	}
	if *serve != "" {
		return serveDependency(*serve)
	}
	kind := slices.IndexFunc(kindsOfCallers, func(c callers) bool { return c.name == *who })
	if kind < 0 {
		return fmt.Errorf("no kind of callers is named %q; there are deadline, hangup and patient", *who)
	}
	scenarios, err := choose(allScenarios(kindsOfCallers[kind]), *only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("not finished after %v", timeLimit))
	defer cancel()
	return runAll(ctx, scenarios, *report, os.Stdout, os.Stderr)
}

func names(scenarios []scenario) (all []string) {
	for _, d := range scenarios {
		all = append(all, d.name)
	}
	return all
}

func choose(all []scenario, list string) (chosen []scenario, _ error) {
	if list == "" {
		return all, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names(all), strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("no scenario is named %q; there are %s", name, strings.Join(names(all), ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// runAll reports on the scenarios that have finished, even if a later one could not.
func runAll(ctx context.Context, scenarios []scenario, path string, out, progress io.Writer) error {
	// Created first, so that a wrong path does not cost a whole run.
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var done []outcome
	var errs []error
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	runs := make([]func() (outcome, error), len(scenarios))
	for i, d := range scenarios {
		runs[i] = sync.OnceValues(func() (outcome, error) { return d.run(ctx, loopback{}) })
	}
	for i, d := range scenarios {
		for next := i + 1; d.lengthy && next < len(scenarios) && scenarios[next].lengthy; next++ {
			running.Go(func() { _, _ = runs[next]() }) // its own turn collects the outcome
		}
		fmt.Fprintf(progress, "[%d/%d] %s ", i+1, len(scenarios), d.Title)
		stop := showProgress(progress)
		o, err := runs[i]()
		stop()
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", d.Title, err))
			break
		}
		done = append(done, o)
		errs = append(errs, printTable(out, o))
		if !o.Met() {
			errs = append(errs, fmt.Errorf("%s: resilgen missed a target", d.Title))
		}
	}
	if err := errors.Join(writeReport(file, done), file.Close()); err != nil {
		return errors.Join(append(errs, err)...)
	}
	fmt.Fprintln(out, "The report is in", path)
	return errors.Join(errs...)
}

// showProgress prints a dot each second.
func showProgress(w io.Writer) (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				fmt.Fprint(w, ".")
			case done <- struct{}{}:
				return
			}
		}
	}()
	return func() {
		<-done
		fmt.Fprintln(w)
	}
}
