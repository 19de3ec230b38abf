package exchange

import (
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/contract"
)

// withGrace is write for a request that asks for the grace.
func withGrace(name, why string, body func(s *script)) vector.Vector {
	return write(name, why, func(s *script) {
		s.grace = true
		body(s)
	})
}

// keepReporting has a node report every 50 s, which leaves no silence. It returns the node's next sequence number.
func (s *script) keepReporting(from, until instant, nodeID string, sequence int64, o observation, generation int64) int64 {
	for now := from; now <= until; now, sequence = now+50_000, sequence+1 {
		s.report(now, nodeID, sequence, o).accepted(generation)
	}
	return sequence
}

// startPair makes m1 and w1 the targets of generation 2, at time 0.
func (s *script) startPair() {
	s.report(0, "n1", 1, pair()).accepted(1)
	s.report(0, "n2", 1, worker("w1")).accepted(2)
}

// startThree makes three managers and a worker the targets of generation 3, at time 0.
func (s *script) startThree(nodes []contract.SnapshotNode) {
	s.report(0, "n1", 1, manager("m1", nodes...)).accepted(1)
	s.report(0, "n2", 1, manager("m2", nodes...)).accepted(2)
	s.report(0, "n3", 1, manager("m3", nodes...)).accepted(2)
	s.report(0, "n4", 1, worker("w1")).accepted(3)
}

func inState(id string, state contract.SwarmNodeState) contract.SnapshotNode {
	node := listed(id)
	node.State = state
	return node
}

func failing() observation {
	return observation(contract.NewObservationV2Unknown(contract.UnknownReasonQueryFailed))
}

// silences has the rules of the grace for a controller that starts, or is not reached.
func silences() []vector.Vector {
	m1, w1, four := target("n1", "m1"), target("n2", "w1"), healthy("m1", "m2", "m3", "w1")
	return []vector.Vector{
		withGrace("start/ready-at-once", "a node that has not reported yet is awaited, and no longer than until it has", func(s *script) {
			s.report(0, "n1", 1, pair()).accepted(1)
			s.read(5).unavailable(1, 0, stale)
			s.report(10, "n2", 1, worker("w1")).accepted(2)
			s.read(10).ready(2, 10, 300_000, m1, w1)
		}),
		withGrace("start/bound", "a node without an agent is awaited for 60000 ms from the manager's first report", func(s *script) {
			s.keepReporting(0, 50_000, "n1", 1, pair(), 1)
			s.read(59_999).unavailable(1, 0, stale)
			s.read(60_000).ready(2, 50_000, 350_000, m1)
		}),
		withGrace("start/short-fresh-for", "the grace is at most half of freshFor, rounded down", func(s *script) {
			s.freshFor = 20_001
			s.report(0, "n1", 1, pair()).accepted(1)
			s.read(9999).unavailable(1, 0, stale)
			s.read(10_000).ready(2, 0, 20_001, m1)
		}),
		withGrace("start/accounted-for", "nodes that are drained or down, or say that they have left, are not awaited", func(s *script) {
			s.report(0, "n2", 1, worker("w3")).accepted(1)
			s.report(10, "n2", 2, outsider()).accepted(1)
			s.report(20, "n1", 1, manager("m1", listed("m1"), drained("w1"), inState("w2", "down"), listed("w3"))).accepted(2)
			s.read(30).ready(2, 20, 300_020, m1)
		}),
		withGrace("start/before-no-targets", "a set that awaits its only possible target is stale", func(s *script) {
			s.report(0, "n1", 1, manager("m1", drained("m1"), listed("w1"))).accepted(1)
			s.read(0).unavailable(1, 0, stale)
			s.read(60_000).unavailable(2, 60_000, noTargets)
		}),
		withGrace("settled/slow-clock", "a node that is heard but never fresh is accounted for, once its own silence is not recent", func(s *script) {
			s.report(0, "n1", 1, pair()).accepted(1)
			s.send(0, "n2", worker("w1").at("a", 1, -300_000)).accepted(1)
			s.report(50_000, "n1", 2, pair()).accepted(1)
			s.send(50_000, "n2", worker("w1").at("a", 2, -250_000)).accepted(1)
			s.read(60_000).ready(2, 50_000, 350_000, m1)
		}),
		withGrace("settled/join", "once nobody was awaited, a node that joins delays nothing, even within the first grace", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n1", 2, pair()).accepted(1)
			s.read(20).ready(1, 10, 300_010, m1)
		}),
		withGrace("settled/manager-joins", "a new manager's first report is no doubt", func(s *script) {
			nodes := healthy("m1", "m2", "w1")
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n1", 2, manager("m1", nodes...)).accepted(2)
			s.report(20, "n2", 1, manager("m2", nodes...)).accepted(3)
			s.read(30).ready(3, 20, 300_010, m1, target("n2", "m2"))
		}),
		withGrace("settled/dead-agent", "the manager was heard 60000 ms after the node, which leaves when its report expires", func(s *script) {
			s.startPair()
			s.keepReporting(10_000, 60_000, "n1", 2, pair(), 2)
			s.read(300_000).ready(3, 60_000, 360_000, m1)
		}),
		withGrace("outage/begins", "the manager fell silent within 60000 ms of the node, so the node's expiry proves nothing", func(s *script) {
			s.startPair()
			s.report(59_999, "n1", 2, pair()).accepted(2)
			s.read(300_000).unavailable(3, 300_000, stale)
			s.read(359_999).unavailable(3, 300_000, stale)
		}),
		withGrace("outage/short", "for a grace after its silence, the manager counts as last heard before it", func(s *script) {
			s.startPair()
			s.report(290_000, "n1", 2, pair()).accepted(2)
			s.read(300_000).unavailable(3, 300_000, stale)
			s.report(340_000, "n1", 3, pair()).accepted(3)
			s.read(349_999).unavailable(3, 300_000, stale)
			s.read(350_000).ready(4, 340_000, 640_000, m1)
		}),
		withGrace("outage/retried-observation", "an observation from early in the outage expires soon after it arrives, and its node is awaited", func(s *script) {
			s.startPair()
			s.send(299_000, "n2", worker("w1").at("a", 2, 5000)).accepted(2)
			s.report(299_000, "n1", 2, pair()).accepted(2)
			s.read(305_000).unavailable(3, 305_000, stale)
			s.report(314_000, "n2", 3, worker("w1")).accepted(4)
		}),
		withGrace("outage/of-one-node", "the same after a silence that the manager did not share delays nothing", func(s *script) {
			s.startPair()
			s.keepReporting(50_000, 250_000, "n1", 2, pair(), 2)
			s.send(299_000, "n2", worker("w1").at("a", 2, 5000)).accepted(2)
			s.read(305_000).ready(3, 250_000, 550_000, m1)
		}),
		withGrace("outage/short-awaits-only-the-expired", "a silence of less than freshFor is no reason to wait for a node that never reported", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(299_999, "n1", 2, pair()).accepted(1)
			s.read(299_999).ready(1, 299_999, 599_999, m1)
		}),
		withGrace("outage/long", "after a silence of freshFor every listed node is awaited, as after a start", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(300_000, "n1", 2, pair()).accepted(2)
			s.read(359_999).unavailable(2, 300_000, stale)
			s.read(360_000).ready(3, 300_000, 600_000, m1)
		}),
		withGrace("outage/clock-went-back", "a clock that goes back a day makes a long silence too", func(s *script) {
			s.report(day, "n1", 1, pair()).accepted(1)
			s.report(day, "n2", 1, worker("w1")).accepted(2)
			s.report(0, "n1", 2, pair()).accepted(3)
			s.read(0).unavailable(3, 0, stale)
			s.report(10, "n2", 2, worker("w1")).accepted(4)
			s.read(10).ready(4, 10, 300_000, m1, w1)
		}),
		withGrace("outage/one-manager-is-heard", "one witness does not outnumber one doubter", func(s *script) {
			s.startThree(four)
			next := s.keepReporting(50_000, 250_000, "n1", 2, manager("m1", four...), 3)
			s.keepReporting(300_000, 350_000, "n1", next, manager("m1", four...), 4)
			s.report(360_000, "n2", 2, manager("m2", four...)).accepted(5)
			s.read(360_000).unavailable(5, 360_000, stale)
		}),
	}
}

// elections has the rules of the grace for a swarm that changes its leader.
func elections() []vector.Vector {
	m1, w1, four := target("n1", "m1"), target("n2", "w1"), healthy("m1", "m2", "m3", "w1")
	all := []contract.Target{m1, target("n2", "m2"), target("n3", "m3"), target("n4", "w1")}
	elected := manager("m1", inState("m1", "disconnected"), inState("w1", "unknown"))
	return []vector.Vector{
		withGrace("new-leader/bound", "unconfirmed nodes stay targets for 60000 ms, however often they are listed", func(s *script) {
			s.startPair()
			s.keepReporting(1000, 51_000, "n1", 2, elected, 2)
			s.read(60_999).ready(2, 51_000, 300_000, m1, w1)
			s.read(61_000).unavailable(3, 61_000, noTargets)
		}),
		withGrace("new-leader/fewer-unconfirmed", "a node that registers does not prolong the grace, and one more that is unconfirmed does", func(s *script) {
			s.startPair()
			s.report(1000, "n1", 2, elected).accepted(2)
			s.report(50_000, "n1", 3, manager("m1", listed("m1"), inState("w1", "unknown"))).accepted(2)
			s.read(61_000).ready(3, 50_000, 350_000, m1)
			s.report(62_000, "n1", 4, elected).accepted(4)
			s.read(62_000).ready(4, 62_000, 300_000, m1, w1)
		}),
		withGrace("new-leader/down", "a node that the new leader lists as down leaves at once", func(s *script) {
			s.startPair()
			s.report(1000, "n1", 2, manager("m1", inState("m1", "unknown"), inState("w1", "down"))).accepted(3)
			s.read(1000).ready(3, 1000, 301_000, m1)
		}),
		withGrace("failing-manager/bound", "a manager whose queries fail stays a target for 60000 ms from the first failure", func(s *script) {
			s.startThree(four)
			s.keepReporting(1000, 51_000, "n3", 2, failing(), 3)
			s.read(60_999).ready(3, 51_000, 300_000, all...)
			s.read(61_000).ready(4, 0, 300_000, all[0], all[1], all[3])
		}),
		withGrace("failing-manager/no-other", "a worker that fails leaves at once, and so does a manager with another reason, for good", func(s *script) {
			s.startThree(four)
			s.report(10, "n4", 2, failing()).accepted(4)
			s.report(20, "n3", 2, unknown()).accepted(5)
			s.report(30, "n3", 3, failing()).accepted(5)
			s.read(40).ready(5, 0, 300_000, all[:2]...)
		}),
		withGrace("late-manager", "after a lost quorum, a manager that last failed before it came back is awaited until it reports", func(s *script) {
			s.startThree(four)
			s.report(10, "n3", 2, failing()).accepted(3)
			s.report(20, "n2", 2, failing()).accepted(4)
			s.report(50_000, "n1", 2, manager("m1", four...)).accepted(4)
			s.report(70_000, "n2", 3, manager("m2", four...)).accepted(5)
			s.read(70_000).unavailable(5, 70_000, stale)
			s.report(70_010, "n3", 3, failing()).accepted(6)
			s.read(70_010).ready(6, 70_000, 300_000, all[0], all[1], all[3])
		}),
	}
}

// clockGenerations has the numbers of generations, where the other vectors only count them.
func clockGenerations() []vector.Vector {
	m1 := target("n1", "m1")
	write := func(name, why string, body func(s *script)) vector.Vector {
		return write(name, why, func(s *script) {
			s.clockGenerations = true
			body(s)
		})
	}
	return []vector.Vector{
		write("unknown-cluster", "a cluster without reports has generation 0 at any time", func(s *script) {
			s.read(0).unavailable(0, zero, neverObserved)
			s.forget(day, "n1").unavailable(0, zero, neverObserved)
		}),
		write("from-the-clock", "a new generation's number is the time, and an unchanged set keeps its number", func(s *script) {
			s.report(10, "n1", 1, alone()).accepted(epoch + 10)
			s.report(20, "n1", 2, alone()).accepted(epoch + 10)
			s.read(30).ready(epoch+10, 20, 300_020, m1)
			s.forget(40, "n1").unavailable(epoch+40, 40, neverObserved)
		}),
		write("one-higher", "it is one higher if the clock has not moved, or has gone back", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(epoch)
			s.report(0, "n2", 1, worker("m1")).accepted(epoch + 1)
			s.read(-day).unavailable(epoch+2, -day, stale)
		}),
		write("end-of-time", "the clock counts for at most 2^52", func(s *script) {
			const late = instant(1<<52-epoch) + 1
			s.report(late, "n1", 1, alone()).accepted(1 << 52)
			s.forget(late+day, "n1").unavailable(1<<52+1, late+day, neverObserved)
		}),
		write("with-grace", "the end of a wait is a new generation", func(s *script) {
			s.grace = true
			s.report(0, "n1", 1, pair()).accepted(epoch)
			s.read(70_000).ready(epoch+70_000, 0, 300_000, m1)
		}),
	}
}
