// Agent is a node agent to deploy. It reports the node's swarm and readings to a controller over TLS, and
// with -actions it upgrades and reboots the machine when told to. docs/agent.md has a systemd unit for it.
//
//	agent -controller https://controller.example:8443 -node node-1 -token-file token -actions
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/moby/moby/client"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/agent"
	"github.com/swarmpact/swarmpact/protocol/agent/host"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
)

var (
	url       = flag.String("controller", "", "the controller's `URL`")
	nodeID    = flag.String("node", "", "the `id` that this node was enrolled under")
	tokenFile = flag.String("token-file", "/etc/swarmpact-agent/token", "the `file` with the token from its enrolment")
	caFile    = flag.String("ca", "", "a PEM `file` of authorities to trust instead of the system's")
	stateDir  = flag.String("state", "/var/lib/swarmpact-agent", "the `directory` for the journal")
	actions   = flag.Bool("actions", false, "let the controller upgrade and reboot this machine")
)

func main() {
	if flag.Parse(); flag.NArg() > 0 { // "-actions false" would turn them on
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(terminated, stop) // a second signal ends the process at once
	if err := run(terminated); err != nil {
		log.Fatal(err)
	}
}

func run(terminated context.Context) error {
	token, err := os.ReadFile(*tokenFile)
	if err != nil {
		return err
	}
	docker, err := engine.New(engine.Config{Logger: slog.Default()}, client.FromEnv)
	if err != nil {
		return err
	}
	defer docker.Close()
	machine := host.New(host.Config{Docker: docker.NodeStatus})
	cfg := agent.Config{
		Client:  agent.ClientConfig{URL: *url, NodeID: *nodeID, Token: contract.NewSecret(strings.TrimSpace(string(token)))},
		Observe: docker.Observe, Sample: machine.Sample, Heartbeat: machine.Heartbeat,
		StateDir: *stateDir, Logger: slog.Default(),
	}
	if *caFile != "" {
		pem, err := os.ReadFile(*caFile)
		if err != nil {
			return err
		}
		cfg.Client.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !cfg.Client.TLSConfig.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s has no PEM certificate", *caFile)
		}
	}
	if *actions {
		cfg.Actions = map[contract.NodeActionName]agent.ActionFunc{
			contract.NodeActionNameSystemUpgrade: host.AptUpgrade,
			contract.NodeActionNameReboot:        host.Reboot,
		}
	}
	node, err := agent.New(cfg)
	if err != nil {
		return err
	}
	go func() { _ = docker.WatchNodes(terminated, node.Trigger) }() // Observe reports what would end it early
	context.AfterFunc(terminated, func() { _ = node.Shutdown(context.Background()) })
	return node.Run(context.Background())
}
