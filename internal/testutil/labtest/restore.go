package labtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"
)

// restore undoes whatever a test may have done, also one that was killed.
func (l *Lab) restore() {
	l.tb.Helper()
	// Together, since a manager is slow to start while it has no quorum.
	booted := make(chan error)
	for node := 1; node <= Nodes; node++ {
		go func() { booted <- errors.Join(l.try("start-node", node), l.try("link", node, "up")) }()
	}
	var err error
	for range Nodes {
		err = errors.Join(err, <-booted)
	}
	require.NoError(l.tb, err)

	l.Await("four healthy nodes", l.healthy)
	for node := l.reelected(); node != 0; node = l.reelected() {
		l.StopNode(node)
		l.StartNode(node)
		l.Await("four healthy nodes", l.healthy)
	}
	l.Await("an empty swarm", l.clear)
	for node := 1; node <= Nodes; node++ {
		files, err := os.ReadDir(l.HostDir(node))
		require.NoError(l.tb, err)
		for _, file := range files {
			require.NoError(l.tb, os.RemoveAll(filepath.Join(l.HostDir(node), file.Name())))
		}
	}
}

// reelected returns a manager that has been elected twice since it booted, or 0. With such a leader
// Docker gives each node two tasks of every global job, so that none can be proven.
func (l *Lab) reelected() int {
	l.tb.Helper()
	for node := 1; node <= Managers; node++ {
		log, err := os.ReadFile(filepath.Join(l.nodeDir(node), "log"))
		require.NoError(l.tb, err)
		sinceBoot := log[bytes.LastIndex(log, []byte(`msg="Starting up"`))+1:]
		if bytes.Count(sinceBoot, []byte("became leader at term")) > 1 {
			return node
		}
	}
	return 0
}

// healthy also notes the ids of the swarm and its nodes.
func (l *Lab) healthy(ctx context.Context) error {
	for i, docker := range l.clients {
		answer, err := docker.Info(ctx, client.InfoOptions{})
		if err != nil {
			return err
		}
		info := answer.Info.Swarm
		if info.LocalNodeState != swarm.LocalNodeStateActive || i < Managers && (info.Cluster == nil || info.Cluster.ID == "") {
			return fmt.Errorf("node %d is %s: %s", i+1, info.LocalNodeState, info.Error)
		}
		if l.ids[i] = info.NodeID; i >= Managers {
			continue
		}
		l.clusterID = info.Cluster.ID
		nodes, err := docker.NodeList(ctx, client.NodeListOptions{})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if node.Status.State != swarm.NodeStateReady || node.ManagerStatus != nil && node.ManagerStatus.Reachability != swarm.ReachabilityReachable {
				return fmt.Errorf("%s is %s, with the manager status %v", node.Description.Hostname, node.Status.State, node.ManagerStatus)
			}
		}
	}
	return nil
}

// clear removes what tests create, and fails while anything is left.
func (l *Lab) clear(ctx context.Context) error {
	docker := l.Client(1)
	var failures []error
	note := func(_ any, err error) {
		if !errdefs.IsNotFound(err) { // a node may go on listing a network that the swarm has removed
			failures = append(failures, err)
		}
	}

	services, err := docker.ServiceList(ctx, client.ServiceListOptions{})
	note(services, err)
	for _, service := range services.Items {
		note(docker.ServiceRemove(ctx, service.ID, client.ServiceRemoveOptions{}))
	}
	secrets, err := docker.SecretList(ctx, client.SecretListOptions{})
	note(secrets, err)
	for _, secret := range secrets.Items {
		note(docker.SecretRemove(ctx, secret.ID, client.SecretRemoveOptions{}))
	}
	configs, err := docker.ConfigList(ctx, client.ConfigListOptions{})
	note(configs, err)
	for _, config := range configs.Items {
		note(docker.ConfigRemove(ctx, config.ID, client.ConfigRemoveOptions{}))
	}
	networks, err := docker.NetworkList(ctx, client.NetworkListOptions{Filters: client.Filters{}.Add("scope", "swarm")})
	note(networks, err)
	for _, network := range networks.Items {
		if !network.Ingress {
			note(docker.NetworkRemove(ctx, network.ID, client.NetworkRemoveOptions{}))
		}
	}
	for node := 1; node <= Nodes; node++ {
		note(nil, l.updateNode(ctx, node, func(spec *swarm.NodeSpec) {
			spec.Labels, spec.Availability = nil, swarm.NodeAvailabilityActive
		}))
		// Killing spares the grace period of a container that ignores SIGTERM.
		running, err := l.Client(node).ContainerList(ctx, client.ContainerListOptions{})
		note(running, err)
		for _, container := range running.Items {
			note(l.Client(node).ContainerKill(ctx, container.ID, client.ContainerKillOptions{}))
			note(nil, fmt.Errorf("node %d still ran %v", node, container.Names))
		}
	}
	return errors.Join(failures...)
}
