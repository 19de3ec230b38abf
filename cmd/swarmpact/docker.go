package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/moby/moby/client"
	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

func dockerCommands() []*cobra.Command {
	return []*cobra.Command{observeCommand(), compileCommand(), proveCommand()}
}

// engineTimeout bounds a command that only asks an engine. Docker itself gives up on its leader after 20 s.
const engineTimeout = 30 * time.Second

func addDockerFlag(cmd *cobra.Command, host *string) {
	cmd.Flags().StringVar(host, "docker", "", "ask the engine at this `HOST`, such as unix:///var/run/docker.sock")
}

// withEngine calls use with the engine at host. DOCKER_HOST plays no part, so that no engine is reached unasked.
func withEngine(cmd *cobra.Command, host string, use func(*engine.Engine) error) error {
	options := []client.Opt{client.WithHost(host)}
	switch scheme, _, _ := strings.Cut(host, "://"); scheme {
	case "tcp":
		options = []client.Opt{client.WithTLSClientConfigFromEnv(), client.WithHost(host)}
	case "unix", "npipe":
	default:
		return misuse(cmd, "--docker needs a host that starts with unix://, npipe:// or tcp://")
	}
	e, err := engine.New(engine.Config{Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}, options...)
	if err != nil {
		return fmt.Errorf("--docker: %w", err)
	}
	defer e.Close()
	return use(e)
}

// reportProblems prints the problems in err as those of the named file. Any other error stays as it is.
func reportProblems(cmd *cobra.Command, name string, err error) error {
	problems, ok := errors.AsType[validate.Problems](err)
	if !ok {
		return err
	}
	printProblems(cmd.ErrOrStderr(), name, problems)
	return invalid(nil)
}
