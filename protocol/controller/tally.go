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

func newTally(nodes map[string]NodeState, freshFor, t contract.Millis) tally {
	y := tally{
		members: make(map[string]member, len(nodes)),
		swarms:  map[string]bool{},
		ballots: map[contract.Digest]*ballot{},
	}
	for nodeID, state := range nodes {
		fresh := state.freshness(freshFor)
		if !fresh.holds(t) {
			continue
		}
		y.anyFresh = true
		if state.Report.State == contract.ObservationStateMember {
			y.add(member{nodeID, state.AcceptedAt, fresh.until}, &state.Report)
		}
	}
	return y
}

func (y *tally) add(m member, r *Report) {
	before := len(y.members)
	y.members[r.SwarmNodeID] = m
	y.sharedID = y.sharedID || len(y.members) == before
	if r.SwarmClusterID != "" {
		y.swarms[r.SwarmClusterID] = true
	}
	if r.Snapshot == nil {
		return
	}
	b := y.ballots[r.vote()]
	if b == nil {
		b = &ballot{swarmClusterID: r.SwarmClusterID, snapshot: r.Snapshot}
		y.ballots[r.vote()] = b
	}
	b.voters = append(b.voters, m)
}

func (y *tally) conflicted() bool { return y.sharedID || len(y.swarms) > 1 }

// agreed returns the one ballot with a majority. It is nil if there is none, or several.
func (y *tally) agreed() *ballot {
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
