package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/resilgen/resilgen/runtime/directive"
)

// choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   T
	allowed []string
}

// formatFlag adds --format to cmd. The first value is the default.
func formatFlag[T ~string](cmd *cobra.Command, values ...T) *T {
	flag := &choice[T]{value: values[0]}
	for _, value := range values {
		flag.allowed = append(flag.allowed, string(value))
	}
	cmd.Flags().Var(flag, "format", directive.OneOf(flag.allowed))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
	return &flag.value
}

func (c *choice[T]) String() string { return string(c.value) }
func (c *choice[T]) Type() string   { return "string" }

func (c *choice[T]) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use %s", directive.OneOf(c.allowed))
	}
	c.value = T(value)
	return nil
}
