package controller

import (
	"cmp"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/controllerhook"
)

// This file keeps a ready set from leaving out a node that nobody has had time to hear from. The section
// "Grace" of docs/protocol.md has the rules, under the names used here, and the argument for them.

const maxGrace = time.Minute

func graceFor(freshFor time.Duration) contract.Millis {
	return millis(min(maxGrace, cmp.Or(freshFor, defaultFreshFor)/2))
}

func init() { controllerhook.DisableGrace = func(c any) { c.(*Controller).grace = 0 } }

// Silence is a long gap between two of a node's accepted reports. The zero value is none.
type Silence struct {
	// From is when the report before it was accepted, or −1 if there was none.
	From contract.Millis `json:"from"`

	// Until is when the report after it was accepted.
	Until contract.Millis `json:"until"`
}

const never contract.Millis = -1

func (s Silence) length() contract.Millis {
	if s.From == never {
		return contract.MaxInteger
	}
	return max(s.Until-s.From, s.From-s.Until) // the clock may have gone back
}

// silenceAfter returns the node's silence once its next report is accepted.
func (n *NodeState) silenceAfter(at, grace contract.Millis) Silence {
	switch gap := (Silence{n.AcceptedAt, at}); {
	case n.Report.SessionID == "":
		return Silence{never, at}
	case gap.length() >= grace:
		return gap
	case at < n.Silence.Until+grace:
		return n.Silence
	}
	return Silence{}
}

// GraceState is what one derivation passes to the next, to tell when the set must wait for a node.
type GraceState struct {
	// ElectedAt is when the swarm was last seen to have a new leader, or 0.
	ElectedAt contract.Millis `json:"electedAt,omitempty"`

	// Unconfirmed is how many nodes of the last agreed snapshot had yet to register with the leader.
	Unconfirmed int64 `json:"unconfirmed,omitempty"`

	// QuorumLost is true if, since that snapshot, too few managers have voted for any to be agreed.
	QuorumLost bool `json:"quorumLost,omitempty"`

	// SettledAt is the end of the managers' last long silence after which no node was awaited, or 0.
	SettledAt contract.Millis `json:"settledAt,omitempty"`

	// RestartedAt is when a controller last began on a cluster that nobody was listening to, or 0. With your
	// own server, set it at the start if no report was accepted in the last 30 seconds.
	RestartedAt contract.Millis `json:"restartedAt,omitempty"`
}

// unconfirmed reports whether only its leader's doubt keeps a node from being a target.
func unconfirmed(node *contract.SnapshotNode) bool {
	return (node.State == contract.SwarmNodeStateUnknown || node.State == contract.SwarmNodeStateDisconnected) &&
		node.Availability == contract.AvailabilityActive && node.Platform != contract.PlatformUnknown
}

// noteElection updates d.state. agreed is nil if there is no agreed snapshot.
func (d *derivation) noteElection(agreed *ballot) {
	e := &d.state
	if agreed == nil {
		e.QuorumLost = e.QuorumLost || len(d.nodes) > 0 && !d.hasQuorum()
		return
	}
	var count int64
	for i := range agreed.snapshot.Nodes {
		if unconfirmed(&agreed.snapshot.Nodes[i]) {
			count++
		}
	}
	if e.QuorumLost || count > e.Unconfirmed {
		e.ElectedAt = d.t
	}
	e.Unconfirmed, e.QuorumLost = count, false
}

// noteSettled is for a derivation that awaits no node. Whichever goes missing later was not lost in the silence.
func (d *derivation) noteSettled() {
	var latest contract.Millis
	for _, vote := range d.votes {
		if vote.Silence.length() >= d.freshFor {
			latest = max(latest, vote.Silence.Until)
		}
	}
	// SettledAt is ahead of t if the clock has gone back.
	if latest > d.state.SettledAt || latest != 0 && !d.passed(d.state.SettledAt.Add(-contract.MaxFutureSkew)) {
		d.state.SettledAt = latest
	}
}

// restarted reports whether the controller's start has yet to be noted as a restart. Given only some of the nodes,
// it reports whether that may be so.
func (c *Controller) restarted(s *clusterRecords) bool {
	for _, n := range s.nodes {
		if n.AcceptedAt+c.grace/2 > c.startedAt {
			return false
		}
	}
	return len(s.nodes) > 0 && s.generation().Grace.RestartedAt < c.startedAt
}

// awaitAfterRestart awaits the witnessed nodes, unless the set is the same as before. The controller's last run
// may have been just long enough to hear the witnesses.
func (d *derivation) awaitAfterRestart() {
	if sum := d.set.TargetSetDigest; sum != "" && sum == d.previous.Digest || !d.recent(d.state.RestartedAt) {
		return
	}
	for i := range d.excluded {
		if x := &d.excluded[i]; x.fate == witnessed {
			x.fate = awaited
		}
	}
}

// recent reports whether the grace that began at since is running. 0 stands for none.
func (d *derivation) recent(since contract.Millis) bool {
	return since > 0 && d.grace != 0 && !d.passed(since+d.grace) && d.passed(since.Add(-contract.MaxFutureSkew))
}

// heard returns when a node counts as last heard. Reports just after a silence do not count: a manager's show that
// the controller has only begun to listen, and any node's may have been retried for so long that it is about to expire.
func (d *derivation) heard(n *storedNode) contract.Millis {
	if d.recent(n.Silence.Until) {
		return n.Silence.From
	}
	return n.AcceptedAt
}

// standing is what becomes of a listed node.
type standing int

const (
	leftOut   standing = iota
	witnessed          // left out, since the controller was listening
	targeted
	awaited
)

// missing decides on a listed node that could be a target, but has no fresh member report. For a target it also
// returns its report.
func (d *derivation) missing(node *contract.SnapshotNode) (standing, member) {
	if d.grace == 0 {
		return leftOut, member{}
	}
	if d.lastReporters == nil {
		d.lastReporters, d.pivot = d.findLastReporters()
		d.pivot = max(d.pivot, d.state.ElectedAt, 1)
	}
	nodeID := d.lastReporters[node.SwarmNodeID]
	last := d.nodes[nodeID]
	switch {
	case last == nil:
	case last.freshness(d.freshFor).contains(d.t):
		switch {
		case node.ManagerStatus == nil || last.Report.Reason != contract.UnknownReasonQueryFailed:
		case d.recent(last.FailingSince):
			return targeted, member{nodeID, last.AcceptedAt, last.freshness(d.freshFor).until}
		case d.recent(d.state.ElectedAt) && last.AcceptedAt < d.state.ElectedAt: // a late manager
			return awaited, member{}
		}
		return leftOut, member{}
	case d.recent(d.heard(last)): // its clock is too slow
		return leftOut, member{}
	}
	if d.hasWitnesses(last) {
		return witnessed, member{}
	}
	return awaited, member{}
}

// hasWitnesses reports whether the managers' votes show that the controller was listening while a node was silent.
// last is the node's report, which is not fresh, or nil.
func (d *derivation) hasWitnesses(last *storedNode) bool {
	var due contract.Millis // a vote that was heard before this shares the node's silence
	expired := last != nil && last.Report.State == contract.ObservationStateMember && last.freshness(d.freshFor).until <= d.t
	if expired {
		due = d.heard(last) + d.grace
		d.pivot = max(d.pivot, due)
	}
	lead := 0
	for _, vote := range d.votes {
		heard, silence := d.heard(vote), vote.Silence
		long := silence.length() >= d.freshFor && d.recent(silence.Until) && (silence.Until > d.state.SettledAt || !d.recent(d.state.SettledAt))
		switch doubts := long || expired && heard < due; {
		case !doubts:
			lead++
		case heard != never: // a manager that joins says nothing of the time before
			lead--
		}
	}
	return lead > 0
}

// findLastReporters returns, for each swarm node id that no fresh member claims, the node that has or had it and
// reported last. It also returns a time after every report that it had to compare with another.
func (d *derivation) findLastReporters() (reporters map[string]string, pivot contract.Millis) {
	reporters = map[string]string{}
	for nodeID, n := range d.nodes {
		id := cmp.Or(n.Report.SwarmNodeID, n.FormerSwarmNodeID)
		if _, claimed := d.members[id]; claimed || id == "" {
			continue
		}
		if other, taken := reporters[id]; taken {
			pivot = max(pivot, n.AcceptedAt+1, d.nodes[other].AcceptedAt+1)
			if cmp.Or(cmp.Compare(n.AcceptedAt, d.nodes[other].AcceptedAt), cmp.Compare(other, nodeID)) < 0 {
				continue
			}
		}
		reporters[id] = nodeID
	}
	return reporters, pivot
}
