// Swarmpact validates and digests the documents of the swarmpact wire contract, turns Docker's output
// into observations and proofs, and tests agents, controllers and validators written in any language.
//
// Run "swarmpact help" for the commands. The exit status is 0 for success, 1 for an invalid input or a
// failed check, and 2 for a usage error or a file that cannot be read.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const (
	exitOK      = 0
	exitInvalid = 1
	exitMisuse  = 2
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// exitError ends the tool with a status of its own. Any other error is a usage error.
type exitError struct {
	status int
	cause  error // nil when the command has already printed the reason
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }
func (e exitError) Unwrap() error { return e.cause }

// invalid returns the error for an invalid input or a failed check. The cause may be nil.
func invalid(cause error) error { return exitError{exitInvalid, cause} }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args for nil
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitMisuse, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(stderr, "swarmpact:", err)
	}
	return exit.status
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "swarmpact",
		Short: "Check the messages between Docker Swarm node agents and their controller",
		Long: `Check the messages between Docker Swarm node agents and their controller.

No FILE, or -, is standard input. Files may be UTF-8, or UTF-16 with a byte order mark, with any line ends.
Exit status: 0 success, 1 an invalid input or a failed check, 2 a usage error or an unreadable file.`,
		Example: `  docker info --format json > info.json
  docker node inspect $(docker node ls -q) > nodes.json
  swarmpact observe --info info.json --nodes nodes.json > observation.json
  swarmpact validate observation-v2 observation.json
  swarmpact digest observation-v2 observation.json`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return misuse(cmd, err.Error()) })
	root.AddCommand(validateCommand(), digestCommand(), schemaCommand(), openAPICommand(),
		adapterCommand(), conformCommand(), conformControllerCommand(), conformAgentCommand(), vectorsCommand(), versionCommand())
	root.AddCommand(dockerCommands()...)
	return root
}

// misuse returns a usage error, which includes the command's usage line.
func misuse(cmd *cobra.Command, what string) error {
	return fmt.Errorf("%s\nusage: %s\nRun '%s --help' for examples", what, cmd.UseLine(), cmd.CommandPath())
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the tool's version",
		Example: "  swarmpact version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "swarmpact version", version()) },
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
