package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
	"github.com/resilgen/resilgen/generator/diag"
	"github.com/resilgen/resilgen/generator/load"
	"github.com/resilgen/resilgen/generator/output"
	"github.com/resilgen/resilgen/generator/tune"
)

func newTuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune <snapshot file or URL> [packages]",
		Short: "Propose timeouts and pool sizes from measured calls",
		Long: `Tune reads a registry's snapshot, from a file or from the address of its status
page, and proposes numbers for the annotations in the packages:

    timeout    P99 × 1.3, rounded up to 50ms
    pool size  peak calls a second × P99 × 1.3, summed over the pool's users,
               and at least the most calls that were in flight together
    queue      at most 20% of the size

It proposes nothing from too few samples, or where more than 1% of attempts
timed out, since the true P99 is unknown then.`,
		Example: `  resilgen tune http://127.0.0.1:8080/status ./...
  resilgen tune --write snapshot.json ./...
  resilgen tune --format settings snapshot.json ./... > resil.yaml`,
	}
	write := cmd.Flags().Bool("write", false, "edit the annotations, and generate again")
	minSamples := cmd.Flags().Uint64("min-samples", tune.DefaultMinSamples, "the fewest attempts that a proposal may rest on")
	format := formatFlag(cmd, "text", "settings")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return errors.New("tune needs a snapshot: a file, or the address of a status page")
		case *write && *format != "text":
			return errors.New("--write and --format settings are two ways to apply the numbers: choose one")
		}
		return nil
	}
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		snapshot, err := tune.ReadSnapshot(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		config, err := loadConfig(cmd, args[1:])
		if err != nil {
			return err
		}
		// The report alone needs no source, so it works on a machine without any.
		run := new(generator.Run)
		if sources, _ := filepath.Glob("*.go"); len(sources) > 0 || len(args) > 1 || *write || *format != "text" {
			if run, err = generator.Analyze(cmd.Context(), config); err != nil {
				return err
			}
			if err := reportErrors(cmd, run); err != nil {
				return err
			}
		}
		plan := tune.Propose(snapshot, run.Clients, *minSamples)
		report := plan.Text()
		if *format == "settings" {
			if report, err = plan.Settings(); err != nil {
				return err
			}
		}
		if _, err := fmt.Fprint(cmd.OutOrStdout(), report); err != nil || !*write {
			return err
		}
		return writePlan(cmd, plan, config, run)
	})
	return cmd
}

func writePlan(cmd *cobra.Command, plan *tune.Plan, config load.Config, run *generator.Run) error {
	changes, findings, err := plan.Changes(cmd.Context(), config, run)
	if findings.HasErrors() {
		err = errors.Join(errors.New("the edited annotations would have these errors, so no file was changed"),
			diag.Write(cmd.ErrOrStderr(), diag.Text, config.Dir, findings))
	}
	if err != nil {
		return err
	}
	if err := output.Apply(changes); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintln(out)
	if len(changes) == 0 {
		fmt.Fprintln(out, "nothing to write")
	}
	for _, change := range changes {
		verb := "wrote"
		if change.New == nil {
			verb = "removed"
		}
		fmt.Fprintln(out, verb, diag.Relative(config.Dir, change.Path))
	}
	return nil
}
