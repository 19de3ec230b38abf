package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func kindNames() []string { return namesOf(conformance.Kinds()) }

func digestedKindNames() []string {
	return namesOf(slices.DeleteFunc(conformance.Kinds(), func(k conformance.Kind) bool { return !k.HasDigest() }))
}

func namesOf(kinds []conformance.Kind) []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.Name()
	}
	return names
}

// kindArgs accepts a KIND and then up to limit other arguments, or any number when limit is negative.
func kindArgs(kinds []string, limit int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return misuse(cmd, "name a kind. "+listKinds(kinds))
		case limit >= 0 && len(args) > 1+limit:
			return misuse(cmd, fmt.Sprintf("unexpected argument %q", args[1+limit]))
		}
		return nil
	}
}

func listKinds(kinds []string) string { return "The kinds are:\n  " + strings.Join(kinds, "\n  ") }

func completeKinds(kinds []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return kinds, cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
}
