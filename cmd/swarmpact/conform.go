package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

const exitStatusHelp = `The exit status is 0 only when something passed and nothing failed. Unsupported checks and known
failures are counted separately, and never as passed.`

func conformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conform [flags] -- COMMAND...",
		Short: "Run the golden vectors against a port's adapter",
		Long: `Run the golden vectors against an adapter: a program that reads one JSON request a line and writes,
and flushes, one JSON reply a line. A vector's id is SUITE/NAME.

` + exitStatusHelp,
		Example: `  swarmpact conform -- node adapter.js
  swarmpact conform --filter '^(digest|fresh)/' -- python3 adapter.py
  swarmpact conform --known-failures known.txt -- ./adapter`,
		Args: commandArgs("adapter"),
	}
	return withSuite(cmd, 30*time.Second, "reply", conformance.RunVectors)
}

// readSetting is readText for a file that configures a run. Every fault in such a file is a usage error,
// because exit status 1 would mean that the implementation under test had failed.
func readSetting(cmd *cobra.Command, name string) (string, error) {
	text, err := readText(cmd, name)
	if exit, ok := errors.AsType[exitError](err); ok {
		err = exit.cause
	}
	return string(text), err
}

func commandArgs(program string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return misuse(cmd, "name the "+program+"'s command after --")
		}
		return nil
	}
}

// withSuite makes cmd run a suite, with the flags and the exit statuses that all three share.
func withSuite(cmd *cobra.Command, timeout time.Duration, awaited string,
	run func(ctx context.Context, args []string, config conformance.Config) (conformance.Result, error),
) *cobra.Command {
	var (
		filter, knownFile string
		strict            bool
	)
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&filter, "filter", "", "run only the checks whose id matches this `REGEXP`")
	cmd.Flags().StringVar(&knownFile, "known-failures", "", "`FILE` of ids that may fail, one a line; # starts a comment")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail every unsupported check")
	cmd.Flags().DurationVar(&timeout, "timeout", timeout, "how long to wait for each "+awaited)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if timeout <= 0 {
			return misuse(cmd, "--timeout must be above 0")
		}
		config := conformance.Config{Strict: strict, Timeout: timeout, Output: cmd.OutOrStdout()}
		if config.Filter, err = regexp.Compile(filter); err != nil {
			return fmt.Errorf("--filter: %w", err)
		}
		if knownFile != "" {
			text, err := readSetting(cmd, knownFile)
			if err != nil {
				return err
			}
			config.KnownFailures = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		result, err := run(ctx, args, config)
		if err == nil && !result.OK {
			return invalid(nil)
		}
		return err
	}
	return cmd
}
