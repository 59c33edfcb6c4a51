package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [packages]",
		Short: "Show each method's effective policy",
		Long: `Explain prints one row for each method: its policies, the longest that a call can
take and the most requests that it can send. Then it lists the pools, with who
shares each. It writes no file.`,
		Example: `  resilgen explain ./...
  resilgen explain --method Inventory.Stock
  resilgen explain --diff origin/main ./...`,
		ValidArgsFunction: completeDirectories,
	}
	format := formatFlag(cmd, generator.Table, generator.Markdown, generator.JSON, generator.Mermaid)
	method := cmd.Flags().String("method", "", "show the line that each value of this `method` came from")
	ref := cmd.Flags().String("diff", "", "print only the policy changes since this git `ref`, as Markdown")
	cmd.MarkFlagsMutuallyExclusive("diff", "method")
	cmd.Args = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("diff") && cmd.Flags().Changed("format") && *format != generator.Markdown {
			return errors.New("--diff prints only Markdown")
		}
		return nil
	}
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) (err error) {
		var text []byte
		if cmd.Flags().Changed("diff") {
			text, err = generator.ExplainChanges(cmd.Context(), config, *ref)
		} else {
			text, err = generator.Explain(cmd.Context(), config, generator.ExplainOptions{Format: *format, Method: *method})
		}
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	})
	return cmd
}
