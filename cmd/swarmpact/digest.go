package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func digestCommand() *cobra.Command {
	var showInput bool
	cmd := &cobra.Command{
		Use:   "digest KIND [FILE]",
		Short: "Print a document's canonical digest",
		Long: `Print a document's canonical digest. The document must be valid, except that a snapshot's or a
target set's own digest member may hold any string, so that you can compute the value for it.

` + listKinds(digestedKindNames()),
		Example: `  swarmpact digest observation-v2 observation.json
  swarmpact digest target-set --input set.json | sha256sum`,
		Args:              kindArgs(digestedKindNames(), 1),
		ValidArgsFunction: completeKinds(digestedKindNames()),
		RunE: func(cmd *cobra.Command, args []string) error {
			k, err := conformance.FindKind(args[0])
			if err != nil || !k.HasDigest() {
				return fmt.Errorf("%.64q is not a kind with a digest. %s", args[0], listKinds(digestedKindNames()))
			}
			name := append(args, stdinName)[1]
			data, err := readDocument(cmd, name)
			if err != nil {
				return err
			}
			input, sum, err := k.Digest(data)
			switch problems := problemsIn(err); {
			case len(problems) > 0:
				printProblems(cmd.ErrOrStderr(), name, problems)
				return invalid(nil)
			case err != nil:
				return invalid(fmt.Errorf("%s: %w", displayName(name), err))
			case showInput:
				_, err = cmd.OutOrStdout().Write(input)
			default:
				_, err = fmt.Fprintln(cmd.OutOrStdout(), sum)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&showInput, "input", false, "print the exact bytes that are hashed instead, with no line break after them")
	return cmd
}
