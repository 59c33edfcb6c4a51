package main

import (
	"errors"
	"fmt"
	"go/token"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/generator"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init <package>.<Type>... | init --all [packages]",
		Short: "Guard a program's connections, or write the first annotations for a type",
		Long: `With --all, init finds where the packages open databases and make HTTP, gRPC,
connect and Redis clients. It writes a policy for each dependency in
internal/resilience: a breaker, and a timeout that is only observed unless
--timeout is given. With --wire it also edits those places. Every value keeps its
type, and nothing is changed unless the result compiles.

Given a type, init annotates an interface of your own in place. For a foreign or
generated interface it writes a new file in the current package, with an interface
that embeds it. For a concrete client type it writes an interface of its methods.

What it writes generates at once: a timeout, a breaker, and whatever the
signatures need. It retries only the methods whose own source says that they are
safe to repeat. With --wire it also wraps each client where the program makes it,
generates the wrappers, and lists what it cannot wire.

Either way it adds the runtime to go.mod if that lacks it.`,
		Example: `  resilgen init --all --wire
  resilgen init --all --wire --timeout 2s
  resilgen init ./store.Store
  resilgen init google.golang.org/grpc/health/grpc_health_v1.HealthClient
  resilgen init s3.Client --methods GetObject,PutObject --name Objects
  resilgen init pb.CartServiceClient pb.PaymentServiceClient
  resilgen init --all --profile policy.Internal`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var options generator.InitOptions
	cmd.Flags().StringSliceVar(&options.Methods, "methods", nil, "write an interface of only these `methods`")
	cmd.Flags().StringVar(&options.Name, "name", "", "the `name` of the new interface")
	cmd.Flags().BoolVar(&options.Wire, "wire", false, "also edit the places where the program makes its clients, and generate")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "print the diff, and change nothing")
	cmd.Flags().StringVar(&options.In, "in", "", "the `directory` of the package that gets the new interfaces")
	cmd.Flags().Func("profile", "embed this `profile` in place of a timeout and a breaker", func(text string) error {
		target, err := generator.ParseTarget(text)
		options.Profile = &target
		return err
	})
	all := cmd.Flags().Bool("all", false, "guard the connections that the packages make, which default to ./...")
	timeout := cmd.Flags().Duration("timeout", 0, "with --all, enforce this `timeout` in place of observing one")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case options.Name != "" && !token.IsIdentifier(options.Name):
			return fmt.Errorf("--name %q is not a Go identifier", options.Name)
		case (*all || len(args) > 1) && (options.Name != "" || options.Methods != nil):
			return errors.New("--name and --methods are about one type: give that a run of its own")
		case cmd.Flags().Changed("timeout") && !*all:
			return errors.New("--timeout goes with --all: for a type, edit the annotation that init writes")
		case cmd.Flags().Changed("timeout") && *timeout <= 0:
			return errors.New("--timeout must be above zero")
		case *all:
			return nil
		case len(args) == 0:
			return errors.New("init needs a type, like ./store.Store, or --all")
		}
		for i, method := range options.Methods {
			options.Methods[i] = strings.TrimSpace(method)
		}
		for _, arg := range args {
			target, err := generator.ParseTarget(arg)
			if err != nil {
				return err
			}
			options.Targets = append(options.Targets, target)
		}
		return nil
	}
	cmd.RunE = action(func(cmd *cobra.Command, config generator.Config) error {
		if !*all || len(config.Patterns) == 0 {
			config.Patterns = []string{"./..."}
		}
		if *all {
			return guardConnections(cmd, config, generator.GuardOptions{
				In: options.In, Profile: options.Profile, Timeout: *timeout, Wire: options.Wire, DryRun: options.DryRun,
			})
		}
		adoption, err := generator.Init(cmd.Context(), config, options)
		if err != nil {
			return err
		}
		printAdoption(afterDiff(cmd, adoption.Diff, options.DryRun), adoption, options.DryRun)
		return nil
	})
	return cmd
}

// afterDiff prints a dry run's diff, and returns where the rest goes: apart from the diff, which can then be applied.
func afterDiff(cmd *cobra.Command, diff string, dryRun bool) io.Writer {
	if !dryRun || diff == "" {
		return cmd.OutOrStdout()
	}
	fmt.Fprint(cmd.OutOrStdout(), diff)
	return cmd.ErrOrStderr()
}

func printAdoption(out io.Writer, adoption generator.Adoption, dryRun bool) {
	for _, adopted := range adoption.Interfaces {
		switch {
		case adopted.Already:
			fmt.Fprintf(out, "%s is annotated already, in %s.\n", adopted.Name, adopted.Path)
		case dryRun:
			fmt.Fprintln(out, adopted.Advice)
		default:
			fmt.Fprintf(out, "Annotated %s in %s.\n%s\n", adopted.Name, adopted.Path, adopted.Advice)
		}
	}
	for _, wrapper := range adoption.Wrappers {
		printWrapper(out, wrapper, dryRun)
	}
	for _, line := range adoption.Requirements {
		fmt.Fprintln(out, line)
	}
	switch {
	case adoption.Diff == "" || dryRun:
	case adoption.Wrappers != nil:
		fmt.Fprintln(out, edgeAdvice+"\nNext, run resilgen audit ./... to see what is left.")
	case adoption.Generated:
		fmt.Fprintln(out, edgeAdvice+"\nThe program needs one reg := resil.NewRegistry().")
	default:
		fmt.Fprintln(out, edgeAdvice+"\nNext, run go generate ./... and go mod tidy. The program needs one reg := resil.NewRegistry().")
	}
}

const edgeAdvice = "To answer a refusal with 503 and a timeout with 504, use resilhttp.StatusOf in your handlers, or resilgrpc.CodeOf."

func printWrapper(out io.Writer, wrapper generator.Wrapper, dryRun bool) {
	if wrapper.Wired != nil && !dryRun {
		fmt.Fprintf(out, "Wired %s in %s.\n", wrapper.Name, strings.Join(wrapper.Wired, ", "))
	}
	for _, manual := range wrapper.Manual {
		fmt.Fprintf(out, "%s: %s is not wired here: %s.\n", manual.Pos, wrapper.Name, manual.Reason)
		if manual.Lines != nil {
			fmt.Fprintf(out, "In place of %s, write:\n\n\t%s\n\n", manual.Replace, strings.Join(manual.Lines, "\n\t"))
		}
		if len(manual.Imports) > 0 {
			fmt.Fprintf(out, "That needs the imports %s.\n", strings.Join(manual.Imports, ", "))
		}
	}
}
