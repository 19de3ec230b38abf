package controller

import (
	"cmp"
	"fmt"
	"time"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/rule"
)

const (
	defaultFreshFor = 300 * time.Second

	// maxSpan is the longest duration that a setting may have.
	maxSpan = 365 * 24 * time.Hour
)

// Generation is what one derivation hands to the next. The zero value is the generation before any report.
type Generation struct {
	// Number is the target set's generation.
	Number int64 `json:"number"`

	// BeganAt is when the set took this form.
	BeganAt contract.Millis `json:"beganAt"`

	// Reason is that of an unavailable set. With no Digest either, it means never-observed.
	Reason contract.UnavailableReason `json:"reason,omitempty"`

	// Digest is that of a ready set.
	Digest contract.Digest `json:"digest,omitempty"`
}

// clock returns the time to derive at. It does not go back behind the generation's start by the
// little that two controllers' clocks may differ, which would flip the set around an expiry.
func (g *Generation) clock(now contract.Millis) contract.Millis {
	if now < g.BeganAt && g.BeganAt <= now.Add(contract.MaxFutureSkew) {
		return g.BeganAt
	}
	return now
}

// next returns the generation of a set that has the given reason or digest at t.
func (g Generation) next(reason contract.UnavailableReason, sum contract.Digest, t contract.Millis) Generation {
	was := g.Reason
	if was == "" && g.Digest == "" {
		was = contract.UnavailableReasonNeverObserved
	}
	if reason == was && sum == g.Digest {
		return g
	}
	return Generation{Number: g.Number + 1, BeganAt: t, Reason: reason, Digest: sum}
}

// ClusterState is everything but the time that a target set depends on.
type ClusterState struct {
	// ClusterID is the controller's id for the cluster.
	ClusterID string

	// Nodes holds the state of each node that has reported, by the controller's id for it.
	Nodes map[string]NodeState

	// Generation is the one that the last derivation returned.
	Generation Generation

	// FreshFor is how long a report counts. The default is 5 minutes.
	FreshFor time.Duration
}

// Derive returns the cluster's target set at now, and its generation. A generation that differs from
// cluster.Generation must be stored before anyone sees the set.
//
// It trusts the reports, which must come from [NewReport]. A bad cluster id, FreshFor or time gets
// [ErrInvalid].
func Derive(cluster ClusterState, now time.Time) (contract.TargetSet, Generation, error) {
	d, err := derive(cluster, now)
	if err != nil {
		return contract.TargetSet{}, Generation{}, err
	}
	return d.set, d.generation, nil
}

// derivation is a target set with the working that led to it.
type derivation struct {
	cluster  ClusterState
	freshFor contract.Millis
	t        contract.Millis
	tally    tally

	set        contract.TargetSet
	generation Generation
}

func derive(cluster ClusterState, now time.Time) (*derivation, error) {
	freshFor, err := checkSpan("FreshFor", cluster.FreshFor, defaultFreshFor)
	if err = cmp.Or(err, checkID("cluster", cluster.ClusterID), checkClock(now)); err != nil {
		return nil, err
	}
	d := &derivation{cluster: cluster, freshFor: millis(freshFor), t: cluster.Generation.clock(contract.MillisOf(now))}
	d.tally = newTally(cluster.Nodes, d.freshFor, d.t)

	reason := d.obstacle()
	if reason == "" {
		if d.set = d.readySet(d.tally.agreed()); len(d.set.Targets) == 0 {
			reason = contract.UnavailableReasonNoSchedulableTargets
		}
	}
	if reason != "" {
		d.generation = cluster.Generation.next(reason, "", d.t)
		d.set = contract.NewUnavailableTargetSet(cluster.ClusterID, d.generation.Number, d.generation.BeganAt, reason)
		return d, nil
	}
	if d.set.TargetSetDigest, err = digest.TargetSet(d.set); err != nil {
		return nil, fmt.Errorf("digest the target set: %w", err)
	}
	d.generation = cluster.Generation.next("", d.set.TargetSetDigest, d.t)
	d.set.Generation = d.generation.Number
	return d, nil
}

// obstacle returns what keeps the cluster from having an agreed snapshot, if anything does.
func (d *derivation) obstacle() contract.UnavailableReason {
	switch {
	case len(d.cluster.Nodes) == 0:
		return contract.UnavailableReasonNeverObserved
	case !d.tally.anyFresh:
		return contract.UnavailableReasonStale
	case d.tally.conflicted():
		return contract.UnavailableReasonIdentityConflict
	case d.tally.agreed() == nil:
		return contract.UnavailableReasonNoManagerConsensus
	}
	return ""
}

// readySet returns the set of the agreed snapshot, without generation and digest.
func (d *derivation) readySet(agreed *ballot) contract.TargetSet {
	var acceptedAt contract.Millis
	freshUntil := contract.Millis(contract.MaxInteger)
	restOn := func(m member) {
		acceptedAt, freshUntil = max(acceptedAt, m.acceptedAt), min(freshUntil, m.expiresAt)
	}
	for _, voter := range agreed.voters {
		restOn(voter)
	}
	targets := make([]contract.Target, 0, len(d.tally.members))
	for i := range agreed.snapshot.Nodes {
		node := &agreed.snapshot.Nodes[i]
		m, reports := d.tally.members[node.SwarmNodeID]
		if exclusion(node, reports) != "" {
			continue
		}
		restOn(m)
		targets = append(targets, contract.Target{
			CloudlyNodeID:  m.nodeID,
			SwarmClusterID: agreed.swarmClusterID,
			SwarmNodeID:    node.SwarmNodeID,
			NodeName:       node.NodeName,
			Platform:       node.Platform,
		})
	}
	return contract.NewReadyTargetSet(d.cluster.ClusterID, agreed.swarmClusterID, 0, min(acceptedAt, d.t), freshUntil, targets)
}

// exclusion returns the first thing that keeps a listed node from being a target, if anything does.
func exclusion(node *contract.SnapshotNode, reports bool) ExclusionReason {
	switch {
	case node.Availability != contract.AvailabilityActive:
		return ExclusionReasonNotActive
	case node.State != contract.SwarmNodeStateReady:
		return ExclusionReasonNotReady
	case node.Platform == contract.PlatformUnknown:
		return ExclusionReasonUnknownPlatform
	case !reports:
		return ExclusionReasonNoFreshReport
	}
	return ""
}

func millis(d time.Duration) contract.Millis { return contract.Millis(d.Milliseconds()) }

func checkSpan(name string, d, byDefault time.Duration) (time.Duration, error) {
	if d = cmp.Or(d, byDefault); d < time.Millisecond || d > maxSpan {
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
