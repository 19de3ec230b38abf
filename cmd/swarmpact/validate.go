package main

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/validate"
)

// verdict is one line of validate --json.
type verdict struct {
	File     string            `json:"file"`
	Valid    bool              `json:"valid"`
	Problems validate.Problems `json:"problems"`
}

func validateCommand() *cobra.Command {
	var (
		asJSON      bool
		requestFile string
	)
	cmd := &cobra.Command{
		Use:   "validate KIND [FILE...]",
		Short: "Check documents against every rule of their kind",
		Long: `Check documents against every rule of their kind, and list each problem with its path and rule.

` + listKinds(kindNames()),
		Example: `  swarmpact validate observation-v2 observation.json
  swarmpact validate target-set --json sets/*.json
  swarmpact validate observation-v2-response receipt.json --request request.json`,
		Args:              kindArgs(kindNames(), -1),
		ValidArgsFunction: completeKinds(kindNames()),
		RunE: func(cmd *cobra.Command, args []string) error {
			k, err := conformance.FindKind(args[0])
			if err != nil {
				return err
			}
			files := args[1:]
			if len(files) == 0 {
				files = []string{stdinName}
			}
			if err := oneStdin(append([]string{requestFile}, files...)...); err != nil {
				return err
			}
			parse := k.Parse
			if cmd.Flags().Changed("request") {
				if parse, err = bindTo(cmd, k, requestFile); err != nil {
					return err
				}
			}
			return validateFiles(cmd, parse, files, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"file", "valid", "problems"} on one line for each file`)
	cmd.Flags().StringVar(&requestFile, "request", "", "check that a receipt answers the request in this `FILE`")
	return cmd
}

// parser decodes and validates one document.
type parser = func(data []byte) (any, error)

// bindTo returns a parser of the receipts that answer the request in a file.
func bindTo(cmd *cobra.Command, k conformance.Kind, requestFile string) (parser, error) {
	const receiptKind = "observation-v2-response"
	if k.Name() != receiptKind {
		return nil, misuse(cmd, "--request goes only with the kind "+receiptKind)
	}
	data, err := readDocument(cmd, requestFile)
	if err != nil {
		return nil, err
	}
	request, err := validate.Parse[contract.ObservationV2Request](data)
	if err != nil {
		printProblems(cmd.ErrOrStderr(), requestFile, problemsIn(err))
		return nil, fmt.Errorf("--request needs a valid observation-v2-request, and %s is not one", displayName(requestFile))
	}
	return func(data []byte) (any, error) { return validate.ParseReceipt(data, request) }, nil
}

// validateFiles goes on after a file that cannot be read, and ends with the worst status.
func validateFiles(cmd *cobra.Command, parse parser, files []string, asJSON bool) error {
	status, out := exitOK, bufio.NewWriter(cmd.OutOrStdout()) // which remembers a failed write
	for _, name := range files {
		data, err := readDocument(cmd, name)
		if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "swarmpact:", err)
			status = exitMisuse
			continue
		}
		if _, err = parse(data); err != nil {
			status = max(status, exitInvalid)
		}
		switch {
		case asJSON:
			if err := printJSON(out, verdict{name, err == nil, problemsIn(err)}, ""); err != nil {
				return err
			}
		case err == nil:
			fmt.Fprintf(out, "%s: valid\n", displayName(name))
		default:
			printProblems(out, name, problemsIn(err))
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	if status != exitOK {
		return exitError{status: status}
	}
	return nil
}
