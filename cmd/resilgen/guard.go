package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

// guardConnections is resilgen init --all.
func guardConnections(cmd *cobra.Command, config generator.Config, options generator.GuardOptions) error {
	result, err := generator.GuardConnections(cmd.Context(), config, options)
	if err != nil {
		return err
	}
	out := afterDiff(cmd, result.Diff, options.DryRun)
	printDependencies(out, result, options)
	for _, left := range result.Left {
		fmt.Fprintf(out, "%s is left as it is: %s.\n", left.Pos, left.Reason)
	}
	if result.Others != nil {
		fmt.Fprintln(out, "These libraries' connections have no guard. Wrap their clients by name:")
	}
	for _, client := range result.Others {
		fmt.Fprintf(out, "\tresilgen init --wire %s\n", client)
	}
	for _, line := range result.Requirements {
		fmt.Fprintln(out, line)
	}
	printNextSteps(out, result, options)
	return nil
}

func printDependencies(out io.Writer, result generator.Guarding, options generator.GuardOptions) {
	for _, d := range result.Dependencies {
		var places []string
		for _, pos := range d.Places {
			places = append(places, fmt.Sprintf("%s:%d", pos.Filename, pos.Line))
		}
		fmt.Fprintf(out, "%s (%s) has its policy in %s, for %s.\n", d.Name, d.Title, d.Path, strings.Join(places, ", "))
	}
	if result.Metrics != "" && options.Wire {
		fmt.Fprintf(out, "Their metrics join the program's own, in %s.\n", result.Metrics)
	}
}

func printNextSteps(out io.Writer, result generator.Guarding, options generator.GuardOptions) {
	switch {
	case result.Dependencies == nil && result.Guarded > 0:
		fmt.Fprintln(out, "Every connection that init can guard has its guard already.")
	case result.Dependencies == nil:
		fmt.Fprintln(out, "There is no connection that init can guard. resilgen audit ./... says what is left.")
	case options.DryRun:
	case !options.Wire:
		fmt.Fprintln(out, "Nothing uses the policies yet. Review them, and then run init --all --wire to edit those places.")
	default:
		if options.Timeout == 0 && options.Profile == nil {
			fmt.Fprintln(out, "The breakers are on. The timeouts are only observed, until resilgen tune --write enforces them.")
		}
		fmt.Fprintln(out, "Set RESIL_LISTEN=127.0.0.1:9464 for the status page, and RESIL_SETTINGS to a file for live settings.")
		fmt.Fprintln(out, "Next, run resilgen audit ./... to see what is left.")
	}
}
