package engine

import (
	"context"
	"maps"
	"net"
	"strings"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
)

// engineInfo is what this package reads of GET /info, apart from observations.
type engineInfo struct {
	SystemTime        string
	ContainersRunning int
	Swarm             struct {
		NodeID  string
		Cluster struct {
			ID   string
			Spec struct{ Dispatcher swarm.DispatcherConfig }
		}
	}
}

// node is what this package reads of a node, apart from observations.
type node struct {
	ID        string
	Version   swarm.Version
	UpdatedAt string
	Spec      swarm.NodeSpec
	Status    struct {
		State swarm.NodeState
		Addr  string
	}
	Description struct {
		Hostname string
		Platform swarm.Platform
		Engine   struct {
			EngineVersion string
			Labels        map[string]string
		}
	}
}

func (e *Engine) info(ctx context.Context) (info engineInfo, err error) {
	_, err = e.get(ctx, "read the engine's info", &info, "/info", nil)
	return info, err
}

// nodes returns the swarm's nodes by id.
func (e *Engine) nodes(ctx context.Context) (map[string]node, error) {
	var list []node
	_, err := e.get(ctx, "list the nodes", &list, "/nodes", nil)
	nodes := make(map[string]node, len(list))
	for _, n := range list {
		nodes[n.ID] = n
	}
	return nodes, err
}

// unreachable says why a node's reports may be out of date, or returns "" for one that is ready.
func (n node) unreachable() string {
	switch {
	case n.ID == "":
		return "is not in the swarm"
	case n.Status.State == swarm.NodeStateReady:
		return ""
	case n.Status.State == swarm.NodeStateDown, n.Status.State == swarm.NodeStateDisconnected:
		return "is " + string(n.Status.State)
	}
	return "has not checked in"
}

// meets evaluates a valid placement constraint as Swarm does.
func (n node) meets(constraint string) bool {
	key, value, equal := strings.Cut(constraint, "==")
	if !equal {
		key, value, _ = strings.Cut(constraint, "!=")
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	d, lower := n.Description, strings.ToLower(key)
	actual := map[string]string{
		"node.id": n.ID, "node.hostname": d.Hostname, "node.role": string(n.Spec.Role),
		"node.platform.os": d.Platform.OS, "node.platform.arch": d.Platform.Architecture,
	}[lower]
	switch {
	case lower == "node.ip":
		ip := net.ParseIP(n.Status.Addr)
		_, subnet, err := net.ParseCIDR(value)
		return equal == (err == nil && subnet.Contains(ip) || ip != nil && ip.Equal(net.ParseIP(value)))
	case strings.HasPrefix(lower, "node.labels."):
		actual = n.Spec.Labels[key[len("node.labels."):]]
	case strings.HasPrefix(lower, "engine.labels."):
		actual = d.Engine.Labels[key[len("engine.labels."):]]
	}
	return equal == strings.EqualFold(actual, value)
}

// setNodeLabels sets some of a node's labels, and removes those with an empty value, if the node still has the
// listed version.
func (e *Engine) setNodeLabels(ctx context.Context, n node, labels map[string]string) error {
	spec := n.Spec
	spec.Labels = map[string]string{}
	maps.Copy(spec.Labels, n.Spec.Labels)
	for name, value := range labels {
		if spec.Labels[name] = value; value == "" {
			delete(spec.Labels, name)
		}
	}
	if _, err := e.docker().NodeUpdate(ctx, n.ID, client.NodeUpdateOptions{Version: n.Version, Spec: spec}); err != nil {
		return wrapError("label the node "+n.ID, err)
	}
	return nil
}

// timeOf parses one of the engine's timestamps, and returns the zero time for any other text.
func timeOf(text string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text)
	return t
}

// NodeStatus returns this node's id in the swarm, which is empty outside one, and the number of containers
// that run on it. It works on any node. Pass the method as Config.Docker of package protocol/agent/host.
func (e *Engine) NodeStatus(ctx context.Context) (swarmNodeID string, runningContainers int, err error) {
	if err := e.negotiate(ctx); err != nil {
		return "", 0, err
	}
	info, err := e.info(ctx)
	return info.Swarm.NodeID, info.ContainersRunning, err
}
