package main

import (
	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func adapterCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adapter",
		Short: "Answer conformance requests with this library",
		Long: `Read one JSON request a line on standard input, and write one JSON reply a line. The ops are
validate, digest, fresh, observe, exchange, compile, prove-job and stopped.`,
		Example: `  echo '{"op":"validate","kind":"action-result-response","document":"{}"}' | swarmpact adapter
  swarmpact conform -- swarmpact adapter`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return conformance.ServeAdapter(cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
