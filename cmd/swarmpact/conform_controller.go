package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
	"github.com/swarmpact/swarmpact/contract"
)

func conformControllerCommand() *cobra.Command {
	var (
		controller conformance.Controller
		tokenFile  string
	)
	cmd := &cobra.Command{
		Use:   "conform-controller --url URL --node-id ID --token-file FILE [flags] [-- COMMAND...]",
		Short: "Test a running controller over HTTP",
		Long: `Test a running controller over HTTP, as one enrolled node.

Use a test node on which no agent runs: the checks change that node's state. They replace its report
with one that says it is in no swarm, and send a few requests with wrong tokens. They can be run again
at once. The V1 path and the heartbeat are optional, and count as unsupported when they answer 404.

COMMAND queues one action for the node each time it is run. Without it, the checks of queued actions are
unsupported.

` + exitStatusHelp,
		Example: `  swarmpact conform-controller --url https://controller.example --node-id test-1 --token-file token.txt
  swarmpact conform-controller --url http://localhost:8080 --node-id test-1 --token-file - --filter '^v2/'
  swarmpact conform-controller --url http://localhost:8080 --node-id test-1 --token-file token.txt --strict -- ./enqueue test-1`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 || controller.URL == "" || controller.NodeID == "" || tokenFile == "" {
				return misuse(cmd, "give --url, --node-id and --token-file, and any command after --")
			}
			return oneStdin(tokenFile, cmd.Flag("known-failures").Value.String())
		},
	}
	cmd.Flags().StringVar(&controller.URL, "url", "", "the controller's `URL`, without /spark")
	cmd.Flags().StringVar(&controller.NodeID, "node-id", "", "the `ID` of an enrolled test node")
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "`FILE` that holds the node's token, or - for standard input")
	cmd.Flags().BoolVar(&controller.AllowPlainHTTP, "allow-plain-http", false, "send the token over http:// beyond loopback")
	return withSuite(cmd, 20*time.Second, "reply", func(ctx context.Context, command []string, config conformance.Config) (_ conformance.Result, err error) {
		if controller.Token, err = readToken(cmd, tokenFile); err != nil {
			return conformance.Result{}, err
		}
		if len(command) > 0 {
			if _, err := exec.LookPath(command[0]); err != nil {
				return conformance.Result{}, fmt.Errorf("cannot run the command that queues an action: %w", err)
			}
			controller.Enqueue = func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, config.Timeout)
				defer cancel()
				enqueue := exec.CommandContext(ctx, command[0], command[1:]...)
				enqueue.WaitDelay = time.Second
				if output, err := enqueue.CombinedOutput(); err != nil {
					return fmt.Errorf("%w\n%.2000s", err, output)
				}
				return nil
			}
		}
		return conformance.RunController(ctx, controller, config)
	})
}

// readToken trims white space, which a token never contains.
func readToken(cmd *cobra.Command, name string) (contract.Secret, error) {
	text, err := readSetting(cmd, name)
	if path, ok := errors.AsType[*fs.PathError](err); ok { // the name is left out: it could be the token itself
		return contract.Secret{}, fmt.Errorf("cannot read --token-file: %w", path.Err)
	}
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = errors.New("--token-file is empty")
	}
	return contract.NewSecret(text), err
}
