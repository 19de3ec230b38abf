package main

import (
	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func openAPICommand() *cobra.Command {
	return &cobra.Command{
		Use:     "openapi",
		Short:   "Print the OpenAPI 3.1 document of the controller's endpoints",
		Example: "  swarmpact openapi > openapi.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(conformance.OpenAPI())
			return err
		},
	}
}
