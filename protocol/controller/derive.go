package controller

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/rule"
)

const (
	defaultFreshFor = 300 * time.Second

	// maxDuration is the longest duration that a setting may have.
	maxDuration = 365 * 24 * time.Hour
)

// ClusterState is the input of [Derive]: everything that a target set depends on, except the time.
type ClusterState struct {
	// ClusterID is the controller's id for the cluster.
	ClusterID string

	// Nodes holds the state of each node that has reported, by the controller's id for it.
	Nodes map[string]NodeState

	// Generation is the result of the previous call of [Derive], or zero before the first.
	Generation Generation

	// FreshFor is how long a report stays fresh. Only fresh reports affect the set.
	// The default is 5 minutes.
	FreshFor time.Duration
}

// Derive returns the cluster's target set at now, and its generation. A generation that differs from
// cluster.Generation must be stored before anyone sees the set.
//
// It trusts the reports, which must come from [NewReport]. It returns [ErrInvalid] for a bad cluster id,
// FreshFor or time.
func Derive(cluster ClusterState, now time.Time) (contract.TargetSet, Generation, error) {
	d, err := derive(cluster, now)
	if err != nil {
		return contract.TargetSet{}, Generation{}, err
	}
	return d.set, d.generation, nil
}

func derive(cluster ClusterState, now time.Time) (*derivation, error) {
	freshFor, err := checkDuration("FreshFor", cluster.FreshFor, defaultFreshFor)
	if err = cmp.Or(err, checkID("cluster", cluster.ClusterID), checkClock(now)); err != nil {
		return nil, err
	}
	view := clusterView{clusterID: cluster.ClusterID, freshFor: millis(freshFor), grace: graceFor(freshFor), previous: cluster.Generation}
	view.nodes = make(map[string]*storedNode, len(cluster.Nodes))
	for nodeID, state := range cluster.Nodes {
		n := &storedNode{NodeState: state, vote: state.Report.vote()}
		if n.vote != "" {
			put(&view.snapshots, n.vote, state.Report.Snapshot)
		}
		n.Report.Snapshot, view.nodes[nodeID] = nil, n
	}
	return view.deriveAt(cluster.Generation.derivationTime(contract.MillisOf(now)))
}

// clusterView is a [ClusterState] in its stored form, where reports refer to snapshots by digest.
type clusterView struct {
	clusterID string
	freshFor  contract.Millis
	grace     contract.Millis
	previous  Generation
	nodes     map[string]*storedNode
	snapshots map[contract.Digest]*contract.ManagerSnapshot

	damagedNodeIDs   []string                  // left out of nodes
	damagedSnapshots map[contract.Digest]error // left out of snapshots
}

// derivation is a target set with the intermediate results that led to it.
type derivation struct {
	clusterView
	tally
	t contract.Millis

	state         GraceState
	lastReporters map[string]string // made when a node is first found missing
	excluded      []exclusion

	// These bound what the result depends on, so that the head can say when it still holds.
	unchanged interval        // the time around t in which every decision would be the same
	pivot     contract.Millis // see head

	set        contract.TargetSet
	generation Generation
}

func (v *clusterView) deriveAt(t contract.Millis) (d *derivation, err error) {
	d = &derivation{clusterView: *v, tally: newTally(v, t), t: t, state: v.previous.Grace, unchanged: always()}
	for _, n := range d.nodes {
		fresh := n.freshness(d.freshFor)
		d.passed(fresh.from)
		d.passed(fresh.until)
	}
	reason := d.unavailableReason()
	if reason != "" {
		d.noteElection(nil)
	} else {
		d.noteElection(d.agreed())
		if d.set = d.readySet(d.agreed()); !d.waiting() && len(d.set.Targets) > 0 {
			if d.set.TargetSetDigest, err = digest.TargetSet(d.set); err != nil {
				return nil, fmt.Errorf("digest the target set: %w", err)
			}
		}
		if d.awaitAfterRestart(); d.waiting() {
			reason = contract.UnavailableReasonStale
		} else if d.noteSettled(); len(d.set.Targets) == 0 {
			reason = contract.UnavailableReasonNoSchedulableTargets
		}
	}
	if reason != "" {
		d.generation = v.previous.next(reason, "", d.t, d.state)
		d.set = contract.NewUnavailableTargetSet(v.clusterID, d.generation.Number, d.generation.BeganAt, reason)
		return d, nil
	}
	d.generation = v.previous.next("", d.set.TargetSetDigest, d.t, d.state)
	d.set.Generation = d.generation.Number
	return d, nil
}

// passed reports whether an instant has come, and notes that the derivation depends on that.
func (d *derivation) passed(instant contract.Millis) bool {
	if instant <= d.t {
		d.unchanged.from = max(d.unchanged.from, instant)
		return true
	}
	d.unchanged.until = min(d.unchanged.until, instant)
	return false
}

// unavailableReason returns why the cluster has no agreed snapshot, or "" if it has one.
func (d *derivation) unavailableReason() contract.UnavailableReason {
	switch {
	case len(d.nodes) == 0:
		return contract.UnavailableReasonNeverObserved
	case !d.anyFresh:
		return contract.UnavailableReasonStale
	case d.conflicted():
		return contract.UnavailableReasonIdentityConflict
	case d.agreed() == nil:
		return contract.UnavailableReasonNoManagerConsensus
	}
	return ""
}

// readySet returns the set of the agreed snapshot, without generation and digest.
func (d *derivation) readySet(agreed *ballot) contract.TargetSet {
	var acceptedAt contract.Millis
	freshUntil := contract.Millis(contract.MaxInteger)
	dependOn := func(m member) {
		acceptedAt, freshUntil = max(acceptedAt, m.acceptedAt), min(freshUntil, m.expiresAt)
	}
	for _, voter := range agreed.voters {
		dependOn(voter)
	}
	targets := make([]contract.Target, 0, len(d.members))
	for i := range agreed.snapshot.Nodes {
		node := &agreed.snapshot.Nodes[i]
		m, reports := d.members[node.SwarmNodeID]
		fate, reason := targeted, d.exclusion(node, reports)
		if reason == ExclusionReasonNoFreshReport {
			fate, m = d.missing(node)
		} else if reason != "" {
			fate = leftOut
		}
		if fate != targeted {
			d.excluded = append(d.excluded, exclusion{i, reason, fate})
			continue
		}
		dependOn(m)
		targets = append(targets, contract.Target{
			CloudlyNodeID:  m.nodeID,
			SwarmClusterID: agreed.swarmClusterID,
			SwarmNodeID:    node.SwarmNodeID,
			NodeName:       node.NodeName,
			Platform:       node.Platform,
		})
	}
	return contract.NewReadyTargetSet(d.clusterID, agreed.swarmClusterID, 0, min(acceptedAt, d.t), freshUntil, targets)
}

// exclusion is a node of the agreed snapshot that is not a target.
type exclusion struct {
	index  int
	reason ExclusionReason
	fate   standing
}

func (d *derivation) waiting() bool {
	return slices.ContainsFunc(d.excluded, func(x exclusion) bool { return x.fate == awaited })
}

// exclusion returns why a listed node may not be a target, or "" if it is one.
func (d *derivation) exclusion(node *contract.SnapshotNode, reports bool) ExclusionReason {
	switch {
	case node.Availability != contract.AvailabilityActive:
		return ExclusionReasonNotActive
	case node.State != contract.SwarmNodeStateReady && (!unconfirmed(node) || !d.recent(d.state.ElectedAt)):
		return ExclusionReasonNotReady
	case node.Platform == contract.PlatformUnknown:
		return ExclusionReasonUnknownPlatform
	case !reports:
		return ExclusionReasonNoFreshReport
	}
	return ""
}

func millis(d time.Duration) contract.Millis { return contract.Millis(d.Milliseconds()) }

func checkDuration(name string, d, byDefault time.Duration) (time.Duration, error) {
	if d = cmp.Or(d, byDefault); d < time.Millisecond || d > maxDuration {
		return 0, invalid("%s must be from 1 ms to 365 days, not %v", name, d)
	}
	return d, nil
}

func checkClock(now time.Time) error {
	if !rule.Time(contract.MillisOf(now)) {
		return invalid("the time must be from 0 to 2^53 − 1 Unix milliseconds, not %v", now)
	}
	return nil
}
