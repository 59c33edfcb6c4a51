package main

import (
	"fmt"
	"go/token"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator/adopt"
	"github.com/resilgen/resilgen/generator/diag"
	"github.com/resilgen/resilgen/generator/output"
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
	var request adopt.Request
	cmd.Flags().StringSliceVar(&request.Methods, "methods", nil, "write an interface of only these `methods`")
	cmd.Flags().StringVar(&request.Name, "name", "", "the `name` of the new interface")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the diff, and change nothing")
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
		if request.Name != "" && !token.IsIdentifier(request.Name) {
			return fmt.Errorf("--name %q is not a Go identifier", request.Name)
		}
		for i, method := range request.Methods {
			request.Methods[i] = strings.TrimSpace(method)
		}
		request.Target, err = adopt.ParseTarget(args[0])
		return err
	})
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		config, err := loadConfig(cmd, nil)
		if err != nil {
			return err
		}
		plan, err := adopt.New(cmd.Context(), config, request)
		if err != nil {
			return err
		}
		out, path := cmd.OutOrStdout(), diag.Relative(config.Dir, plan.Change.Path)
		switch {
		case plan.Findings != nil:
			if err := diag.Write(cmd.ErrOrStderr(), diag.Text, config.Dir, plan.Findings); err != nil {
				return err
			}
			return fmt.Errorf("with %s annotated the package would not generate, so nothing was changed", plan.Interface)
		case plan.Change.New == nil:
			fmt.Fprintf(out, "%s is annotated already, in %s.\n", plan.Interface, path)
		case *dryRun:
			before := "a/" + path
			if plan.Change.Old == nil {
				before = "/dev/null"
			}
			fmt.Fprint(out, udiff.Unified(before, "b/"+path, string(plan.Change.Old), string(plan.Change.New)))
			advise(cmd.ErrOrStderr(), plan) // apart from the diff, which can then be applied
		default:
			if err := output.Apply([]output.Change{plan.Change}); err != nil {
				return err
			}
			fmt.Fprintf(out, "Annotated %s in %s. Next, run go generate ./... and go mod tidy.\n", plan.Interface, path)
			advise(out, plan)
		}
		return nil
	})
	return cmd
}

func advise(out io.Writer, plan adopt.Plan) {
	for _, reason := range plan.LeftOut {
		fmt.Fprintf(out, "Left out %s.\n", reason)
	}
	if plan.LikelyIdempotent != nil {
		fmt.Fprintf(out, "\nNothing is retried yet. By their names, these methods may be idempotent.\n"+
			"Keep those that are safe to repeat, and add above the interface:\n\n\t//resil:retry\n\t//resil:method %s idempotent\n",
			strings.Join(plan.LikelyIdempotent, ","))
	}
}
