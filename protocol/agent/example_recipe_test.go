package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
)

// An agent that upgrades and reboots its machine. It acts on the real machine, so it has no checked output.
func Example_rebootAndUpgrade() {
	bootID, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		log.Fatal(err)
	}
	m := machine{marker: "/var/lib/node-agent/reboot", bootID: string(bootID)}
	node, err := agent.New(agent.Config{
		Client:  agent.ClientConfig{URL: "https://controller.example", NodeID: "node-1", Token: contract.NewSecret(os.Getenv("NODE_TOKEN"))},
		Sample:  host.New(host.Config{}).Sample,
		Actions: m.actions(),
		Logger:  slog.Default(),
	})
	if err != nil {
		log.Fatal(err)
	}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	if err := m.serve(terminated, node); err != nil {
		log.Print(err)
	}
}

type machine struct {
	marker string // a file that survives a reboot
	bootID string // from /proc/sys/kernel/random/boot_id
}

func (m machine) actions() map[contract.NodeActionName]agent.ActionFunc {
	return map[contract.NodeActionName]agent.ActionFunc{
		contract.NodeActionNameSystemUpgrade: upgrade,
		contract.NodeActionNameReboot:        m.reboot,
	}
}

// serve runs the agent until terminated ends, as on SIGTERM, and then until its action has finished.
func (m machine) serve(terminated context.Context, node *agent.Agent) error {
	if err := m.finishReboot(terminated, node); err != nil {
		return err
	}
	context.AfterFunc(terminated, func() { _ = node.Shutdown(context.Background()) })
	return node.Run(context.Background())
}

func upgrade(ctx context.Context, _ contract.NodeAction) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", "apt-get update && apt-get -y -o Dpkg::Options::=--force-confold upgrade")
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (m machine) reboot(ctx context.Context, action contract.NodeAction) (string, error) {
	if p := action.Payload; p != nil && p.DrainFirst != nil && *p.DrainFirst {
		if err := waitForTasksToEnd(ctx); err != nil {
			return "", fmt.Errorf("waiting for the node to be drained: %w", err)
		}
	}
	if err := os.WriteFile(m.marker, []byte(action.ID+" "+m.bootID), 0o600); err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, "systemctl", "reboot").CombinedOutput(); err != nil {
		return string(output), errors.Join(err, os.Remove(m.marker))
	}
	return "", agent.ErrStillRunning
}

func waitForTasksToEnd(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		tasks, err := exec.CommandContext(ctx, "docker", "ps", "-q", "--filter", "label=com.docker.swarm.task.id").Output()
		if err != nil || len(tasks) == 0 {
			return err
		}
		time.Sleep(time.Second)
	}
}

// finishReboot posts the result of the reboot that the previous process started, if there was one.
func (m machine) finishReboot(ctx context.Context, node *agent.Agent) error {
	saved, err := os.ReadFile(m.marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	id, bootID, _ := strings.Cut(string(saved), " ")
	output, failure := "rebooted", error(nil)
	if bootID == m.bootID {
		output, failure = "", errors.New("the agent restarted, but the machine did not")
	}
	if err := node.FinishAction(ctx, id, output, failure); err != nil && ctx.Err() != nil {
		return err // the next process tries again
	}
	return os.Remove(m.marker) // posted, or of no use: the id is unknown or malformed
}
