package main

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init <package>.<Type>",
		Short: "Write the first annotations for an interface or a client type",
		Long: `Init annotates an interface of your own in place. For a foreign or generated
interface it writes a new file in the current package, with an interface that
embeds it. For a concrete client type it writes an interface of its methods.

What it writes generates at once: a 1s timeout, a breaker, and whatever the
signatures need. It never declares a method idempotent, and overwrites no file.`,
		Example: `  resilgen init ./store.Store
  resilgen init google.golang.org/grpc/health/grpc_health_v1.HealthClient
  resilgen init s3.Client --methods GetObject,PutObject --name Objects`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var options generator.InitOptions
	cmd.Flags().StringSliceVar(&options.Methods, "methods", nil, "write an interface of only these `methods`")
	cmd.Flags().StringVar(&options.Name, "name", "", "the `name` of the new interface")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "print the diff, and change nothing")
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
		if options.Name != "" && !token.IsIdentifier(options.Name) {
			return fmt.Errorf("--name %q is not a Go identifier", options.Name)
		}
		for i, method := range options.Methods {
			options.Methods[i] = strings.TrimSpace(method)
		}
		options.Target, err = generator.ParseTarget(args[0])
		return err
	})
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) error {
		config.Patterns = nil // the argument is a type
		adoption, err := generator.Init(cmd.Context(), config, options)
		switch out := cmd.OutOrStdout(); {
		case err != nil:
			return err
		case adoption.Diff == "":
			fmt.Fprintf(out, "%s is annotated already, in %s.\n", adoption.Interface, adoption.Path)
		case options.DryRun:
			fmt.Fprint(out, adoption.Diff)
			fmt.Fprint(cmd.ErrOrStderr(), adoption.Advice) // apart from the diff, which can then be applied
		default:
			fmt.Fprintf(out, "Annotated %s in %s. Next, run go generate ./... and go mod tidy.\n%s", adoption.Interface, adoption.Path, adoption.Advice)
		}
		return nil
	})
	return cmd
}
