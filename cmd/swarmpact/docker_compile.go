package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

func compileCommand() *cobra.Command {
	var (
		resolvedFile, host string
		pull               bool
	)
	cmd := &cobra.Command{
		Use:   "compile [FILE] (--resolved FILE | --docker HOST [--pull])",
		Short: "Compile a service descriptor to the spec that the Engine API takes",
		Long: `Compile a service descriptor to the body of POST /services/create, or list all its problems.
No service is created. The descriptor's names are looked up on an engine, or in a file such as:

  {"image": {"repoTags": ["app:1"], "repoDigests": ["app@sha256:…"], "pulledReference": "app:1"},
   "networks": {"NAME": "ID"}, "secrets": {"NAME": "ID"}, "configs": {"NAME": "ID"}}

To check a descriptor without its names, use "swarmpact validate service-descriptor".`,
		Example: `  swarmpact compile web.json --resolved names.json
  swarmpact compile web.json --docker unix:///var/run/docker.sock --pull`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, stdinName)[0]
			if (host == "") == (resolvedFile == "") || pull && host == "" {
				return misuse(cmd, "the descriptor's names must be looked up: give either --resolved, or --docker with or without --pull")
			}
			if err := oneStdin(name, resolvedFile); err != nil {
				return err
			}
			descriptor, err := readDocument(cmd, name)
			if err != nil {
				return err
			}
			var resolved swarmspec.Resolved
			if host == "" {
				resolved, err = readResolved(cmd, resolvedFile)
			} else {
				err = withEngine(cmd, host, func(e *engine.Engine) error {
					resolved, err = resolve(cmd.Context(), e, descriptor, pull)
					return err
				})
			}
			if err != nil {
				return reportProblems(cmd, name, err)
			}
			spec, err := swarmspec.CompileJSON(descriptor, resolved)
			if err != nil {
				return reportProblems(cmd, name, err)
			}
			return printJSON(cmd.OutOrStdout(), spec, "  ")
		},
	}
	cmd.Flags().StringVar(&resolvedFile, "resolved", "", "look the names up in this `FILE`")
	addDockerFlag(cmd, &host)
	cmd.Flags().BoolVar(&pull, "pull", false, "have the engine pull the image first, without a login; a mutableImageReference needs this")
	return cmd
}

func readResolved(cmd *cobra.Command, name string) (resolved swarmspec.Resolved, err error) {
	data, err := readText(cmd, name)
	if err != nil {
		return resolved, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&resolved)
	switch syntax, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case isSyntax:
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	case errors.Is(err, io.EOF):
		err = errors.New("it is empty")
	case err == nil && !json.Valid(data):
		err = errors.New("more follows the object")
	}
	if err != nil {
		return resolved, invalid(fmt.Errorf("%s is not an object of image, networks, secrets and configs: %w", displayName(name), err))
	}
	return resolved, nil
}

// resolve also looks up the names in an invalid descriptor, so that all its problems come at once. It
// pulls only for a valid one.
func resolve(ctx context.Context, e *engine.Engine, descriptor []byte, pull bool) (swarmspec.Resolved, error) {
	d, err := swarmspec.ParseDescriptor(descriptor)
	var image *engine.Image
	switch {
	case err != nil:
		if pull || json.Unmarshal(bytes.TrimPrefix(descriptor, []byte("\ufeff")), &d) != nil {
			return swarmspec.Resolved{}, err
		}
	case pull:
		pulled, err := e.Pull(ctx, cmp.Or(d.ImmutableImageReference, d.MutableImageReference, d.Image))
		if err != nil {
			return swarmspec.Resolved{}, err
		}
		image = &pulled
	}
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	return e.Resolve(ctx, d, image)
}
