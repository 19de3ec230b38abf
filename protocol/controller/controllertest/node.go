package controllertest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/protocol/controller"
)

// Node is one member of a [Fleet]. Run a real agent on [Node.Observe], or let the node report for itself
// with [Node.Next] and [Node.Report], but not both: they would retire each other's sessions.
type Node struct {
	controller.Identity

	// Token is the node's token, which [Fleet.Tokens] accepts.
	Token contract.Secret

	// SwarmNodeID is Docker's id for the node.
	SwarmNodeID string

	fleet *Fleet
	name  string
	role  contract.SwarmRole

	drained, lost bool
	session       string // empty until Next starts one
	sequence      int64
	observedAt    contract.Millis
}

// Drain sets the node's availability to drain. It goes on reporting.
func (n *Node) Drain() { n.change(func() { n.drained = true }) }

// Lose cuts the node off: the managers list it as down, and [Fleet.Report] skips it. When half of the
// managers are lost, the others have no quorum and observe the unknown state.
func (n *Node) Lose() { n.change(func() { n.lost = true }) }

// Restore undoes [Node.Drain] and [Node.Lose].
func (n *Node) Restore() { n.change(func() { n.drained, n.lost = false, false }) }

func (n *Node) change(edit func()) {
	n.fleet.mu.Lock()
	defer n.fleet.mu.Unlock()
	edit()
	n.fleet.snapshot = nil
}

// Observe returns what the node sees, without a session, sequence number or time, so that it can be an
// agent's Observe. A lost node cannot reach Docker. Observations share their snapshot, so do not change
// it. The error is always nil.
func (n *Node) Observe(context.Context) (contract.ObservationV2, error) {
	n.fleet.mu.Lock()
	defer n.fleet.mu.Unlock()
	return n.observe(), nil
}

func (n *Node) observe() contract.ObservationV2 {
	if n.lost {
		return contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable)
	}
	if n.role == contract.SwarmRoleWorker {
		return contract.NewObservationV2Worker(n.SwarmNodeID)
	}
	if snapshot := n.fleet.listing(); snapshot != nil {
		return contract.NewObservationV2Manager(swarmClusterID, n.SwarmNodeID, snapshot)
	}
	return contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed)
}

// Next returns what the node sees as the next observation of its session. Its time is the fleet's, or
// 1 ms after the previous observation's if the clock has not moved past that.
func (n *Node) Next() contract.ObservationV2 {
	now := contract.MillisOf(n.fleet.cfg.Now())
	n.fleet.mu.Lock()
	defer n.fleet.mu.Unlock()
	if n.session == "" {
		n.session, n.sequence = rand.Text(), 0
	}
	n.sequence++
	n.observedAt = max(now, n.observedAt+1)
	return n.observe().Stamped(n.session, n.sequence, n.observedAt)
}

// Report submits the node's next observation, without HTTP, and returns an error unless it is accepted.
// Like an agent, it starts a new session if the controller has forgotten the node or missed a report.
func (n *Node) Report(ctx context.Context, c *controller.Controller) error {
	receipt, err := c.SubmitObservationV2(ctx, n.Identity, n.Next())
	switch receipt.Code {
	case contract.RejectionCodeSessionSequenceInvalid, contract.RejectionCodeSequenceGap, contract.RejectionCodeSessionRetired:
		n.fleet.mu.Lock()
		n.session = ""
		n.fleet.mu.Unlock()
		receipt, err = c.SubmitObservationV2(ctx, n.Identity, n.Next())
	}
	if err != nil {
		return fmt.Errorf("report of %s: %w", n.NodeID, err)
	}
	if receipt.State != contract.ReceiptStateAccepted {
		return fmt.Errorf("report of %s: rejected as %s", n.NodeID, receipt.Code)
	}
	return nil
}

// Body returns the request that carries an observation from the node to [contract.ObservationV2Endpoint].
// It does not validate the observation.
func (n *Node) Body(observation contract.ObservationV2) []byte {
	body, err := json.Marshal(contract.ObservationV2Request{NodeID: n.NodeID, NodeToken: n.Token.Wire(), Observation: observation})
	must(err)
	return body
}

// listed returns the node as the managers list it, but never as the leader.
func (n *Node) listed() contract.SnapshotNode {
	listed := contract.SnapshotNode{
		SwarmNodeID: n.SwarmNodeID, NodeName: n.name, Platform: "linux/amd64",
		Role: n.role, Availability: contract.AvailabilityActive, State: contract.SwarmNodeStateReady,
	}
	reachability := contract.ReachabilityReachable
	if n.drained {
		listed.Availability = contract.AvailabilityDrain
	}
	if n.lost {
		listed.State, reachability = contract.SwarmNodeStateDown, contract.ReachabilityUnreachable
	}
	if n.role == contract.SwarmRoleManager {
		listed.ManagerStatus = &contract.ManagerStatus{Reachability: reachability}
	}
	return listed
}
