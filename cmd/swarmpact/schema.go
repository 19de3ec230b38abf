package main

import (
	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/internal/kind"
	"github.com/swarmpact/swarmpact/internal/schema"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema KIND",
		Short: "Print a kind's JSON Schema (2020-12)",
		Long: `Print a kind's JSON Schema (2020-12). A schema cannot express every rule: order, counts and digests
need a validator.

` + listKinds(kind.Names()),
		Example:           "  swarmpact schema target-set > target-set.schema.json",
		Args:              kindArgs(kind.Names(), 0),
		ValidArgsFunction: completeKinds(kind.Names()),
		RunE: func(cmd *cobra.Command, args []string) error {
			k, err := kind.Find(args[0])
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(schema.For(k))
			return err
		},
	}
}
