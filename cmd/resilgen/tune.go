package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newTuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune <snapshot file or URL> [packages]",
		Short: "Propose timeouts and pool sizes from measured calls",
		Long: `Tune reads a registry's snapshot, from a file or from the address of its status
page, and proposes numbers for the annotations in the packages:

    timeout    P99 × 1.3, rounded up to 50ms
               one with mode=observe is enforced, at twice the longest answer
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
	minSamples := cmd.Flags().Uint64("min-samples", generator.DefaultMinSamples, "the fewest attempts that a proposal may rest on")
	format := formatFlag(cmd, generator.Text, generator.Settings)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return errors.New("tune needs a snapshot: a file, or the address of a status page")
		case *write && *format != generator.Text:
			return errors.New("--write and --format settings are two ways to apply the numbers: choose one")
		}
		return nil
	}
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) error {
		options := generator.TuneOptions{Snapshot: config.Patterns[0], MinSamples: *minSamples, Format: *format, Write: *write}
		config.Patterns = config.Patterns[1:]
		tuning, err := generator.Tune(cmd.Context(), config, options)
		out := cmd.OutOrStdout()
		if _, printErr := fmt.Fprint(out, tuning.Report); err != nil || printErr != nil || !*write {
			return errors.Join(err, printErr)
		}
		fmt.Fprintln(out)
		if tuning.Written == nil && tuning.Removed == nil {
			fmt.Fprintln(out, "nothing to write")
		}
		for _, path := range tuning.Written {
			fmt.Fprintln(out, "wrote", path)
		}
		for _, path := range tuning.Removed {
			fmt.Fprintln(out, "removed", path)
		}
		return nil
	})
	return cmd
}
