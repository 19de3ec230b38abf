package controller

import "github.com/swarmpact/swarmpact/contract"

// tally sums up the fresh reports of a cluster.
type tally struct {
	anyFresh bool

	// members holds the fresh reports in state member, by swarm node id. Where several claim one id, it
	// has one of them and sharedID is set.
	members  map[string]member
	sharedID bool

	swarms  map[string]bool
	ballots map[contract.Digest]*ballot
	votes   []*storedNode // those of all ballots

	// snapshotErr is set when a report votes for a damaged snapshot. That might be the agreed one, or the
	// other half of a split swarm, so nothing is agreed.
	snapshotErr error
}

type member struct {
	nodeID                string
	acceptedAt, expiresAt contract.Millis
}

// ballot is one snapshot and the reports that carry it.
type ballot struct {
	swarmClusterID string
	snapshot       *contract.ManagerSnapshot
	voters         []member
}

func newTally(v *clusterView, t contract.Millis) tally {
	y := tally{
		members: make(map[string]member, len(v.nodes)),
		swarms:  map[string]bool{},
		ballots: map[contract.Digest]*ballot{},
	}
	for nodeID, n := range v.nodes {
		fresh := n.freshness(v.freshFor)
		if !fresh.contains(t) {
			continue
		}
		y.anyFresh = true
		if n.Report.State == contract.ObservationStateMember {
			y.add(v, member{nodeID, n.AcceptedAt, fresh.until}, n)
		}
	}
	return y
}

func (y *tally) add(v *clusterView, m member, n *storedNode) {
	r, before := &n.Report, len(y.members)
	y.members[r.SwarmNodeID] = m
	y.sharedID = y.sharedID || len(y.members) == before
	if r.SwarmClusterID != "" {
		y.swarms[r.SwarmClusterID] = true
	}
	if n.vote == "" {
		return
	}
	if err := v.damagedSnapshots[n.vote]; err != nil {
		y.snapshotErr = err
		return
	}
	b := y.ballots[n.vote]
	if b == nil {
		b = &ballot{swarmClusterID: r.SwarmClusterID, snapshot: v.snapshots[n.vote]}
		y.ballots[n.vote] = b
	}
	b.voters, y.votes = append(b.voters, m), append(y.votes, n)
}

func (y *tally) conflicted() bool { return y.sharedID || len(y.swarms) > 1 }

// hasQuorum reports whether some snapshot would be agreed if it had all votes.
func (y *tally) hasQuorum() bool {
	for _, b := range y.ballots {
		if 2*int64(len(y.votes)) > b.snapshot.ManagerCount {
			return true
		}
	}
	return false
}

// agreed returns the one ballot with a majority. It is nil if there is none, or several.
func (y *tally) agreed() *ballot {
	if y.snapshotErr != nil {
		return nil
	}
	var found *ballot
	for _, b := range y.ballots {
		if !b.hasMajority() {
			continue
		}
		if found != nil {
			return nil
		}
		found = b
	}
	return found
}

func (b *ballot) hasMajority() bool { return 2*int64(len(b.voters)) > b.snapshot.ManagerCount }
