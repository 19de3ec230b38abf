package host

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
)

// drainTimeout is how long a reboot waits for the node's tasks to end.
const drainTimeout = 10 * time.Minute

//go:embed upgrade.sh
var upgradeScript string

// AptUpgrade is a handler for systemUpgrade. It updates apt's lists and upgrades every package, adding new
// dependencies but removing nothing, and keeps edited configuration files. It fails if any list cannot be
// fetched, and waits up to 10 minutes for each lock. It suspends needrestart, so services that use an
// upgraded library keep the old one until they restart.
//
// It needs root, apt 2.1.16 or later, and [agent.Config.StateDir]. The upgrade goes on while the agent
// restarts; see [agent.Detach].
func AptUpgrade(ctx context.Context, _ contract.NodeAction) (string, error) {
	return "", agent.Detach(ctx, "sh", "-c", upgradeScript)
}

// Reboot is a handler for reboot. It runs "systemctl reboot", and needs [agent.Config.StateDir], from which
// the agent reports the result at its next start.
//
// With DrainFirst it waits until "docker ps" lists no Swarm task, and fails if that takes 10 minutes. It does
// not drain the node, which only a manager can do.
func Reboot(ctx context.Context, action contract.NodeAction) (string, error) {
	if p := action.Payload; p != nil && p.DrainFirst != nil && *p.DrainFirst {
		if err := waitForDrain(ctx); err != nil {
			return "", fmt.Errorf("waiting for the node to be drained: %w", err)
		}
	}
	return "", agent.Detach(ctx, "systemctl", "reboot")
}

func waitForDrain(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, drainTimeout, fmt.Errorf("it still has tasks after %v", drainTimeout))
	defer cancel()
	for {
		tasks, err := exec.CommandContext(ctx, "docker", "ps", "--quiet", "--filter", "label=com.docker.swarm.task.id").Output()
		switch exit, exited := errors.AsType[*exec.ExitError](err); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case exited:
			return fmt.Errorf("%sdocker ps: %w", exit.Stderr, err)
		case err != nil || len(tasks) == 0:
			return err
		}
		time.Sleep(time.Second)
	}
}
