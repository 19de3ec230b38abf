package main

import (
	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema KIND",
		Short: "Print a kind's JSON Schema (2020-12)",
		Long: `Print a kind's JSON Schema (2020-12). A schema cannot express every rule: order, counts and digests
need a validator.

` + listKinds(kindNames()),
		Example:           "  swarmpact schema target-set > target-set.schema.json",
		Args:              kindArgs(kindNames(), 0),
		ValidArgsFunction: completeKinds(kindNames()),
		RunE: func(cmd *cobra.Command, args []string) error {
			k, err := conformance.FindKind(args[0])
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(k.Schema())
			return err
		},
	}
}
