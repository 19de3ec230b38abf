package main

import (
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/conformance"
)

func conformCommand() *cobra.Command {
	var (
		filter, knownFile string
		config            conformance.Config
	)
	cmd := &cobra.Command{
		Use:   "conform [flags] -- COMMAND...",
		Short: "Run the golden vectors against a port's adapter",
		Long: `Run the golden vectors against an adapter: a program that reads one JSON request a line and writes,
and flushes, one JSON reply a line. A vector's id is SUITE/NAME.

The exit status is 0 only when something passed and nothing failed. Unsupported vectors and known
failures are counted apart, and never as passed.`,
		Example: `  swarmpact conform -- node adapter.js
  swarmpact conform --filter '^(digest|fresh)/' -- python3 adapter.py
  swarmpact conform --known-failures known.txt -- ./adapter`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return misuse(cmd, "name the adapter's command after --")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if config.Timeout <= 0 {
				return misuse(cmd, "--timeout must be above 0")
			}
			vectors, err := conformance.Vectors()
			if err != nil {
				return err
			}
			if knownFile != "" {
				text, err := readText(cmd, knownFile)
				if err != nil {
					return err
				}
				if config.KnownFailures, err = parseKnown(string(text), vectors); err != nil {
					return fmt.Errorf("%s: %w", displayName(knownFile), err)
				}
			}
			if vectors, err = filterVectors(vectors, filter); err != nil {
				return err
			}

			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			config.Output = cmd.OutOrStdout()
			passed, err := conformance.RunVectors(ctx, args, vectors, config)
			if err == nil && !passed {
				return invalid(nil)
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&filter, "filter", "", "run only the vectors whose id matches this `REGEXP`")
	cmd.Flags().StringVar(&knownFile, "known-failures", "", "`FILE` of vector ids that may fail, one a line; # starts a comment")
	cmd.Flags().DurationVar(&config.Timeout, "timeout", 30*time.Second, "how long to wait for each reply")
	return cmd
}

func filterVectors(vectors []conformance.Vector, filter string) ([]conformance.Vector, error) {
	pattern, err := regexp.Compile(filter)
	if err != nil {
		return nil, fmt.Errorf("--filter: %w", err)
	}
	vectors = slices.DeleteFunc(vectors, func(v conformance.Vector) bool { return !pattern.MatchString(v.ID) })
	if len(vectors) == 0 {
		return nil, fmt.Errorf("--filter %q matches no vector; ids look like examples/worker", filter)
	}
	return vectors, nil
}

// parseKnown reads a list of known failures: one vector id a line, with comments from #.
func parseKnown(text string, vectors []conformance.Vector) ([]string, error) {
	exists := map[string]bool{}
	for _, v := range vectors {
		exists[v.ID] = true
	}
	var known []string
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if !exists[line] {
			return nil, fmt.Errorf("line %d: there is no vector %.200q", i+1, line)
		}
		known = append(known, line)
	}
	return known, nil
}
