package exchange

import (
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/contract"
)

// derivation has each reason, the order of the reasons, the votes and the choice of targets.
func derivation() []vector.Vector {
	m1, three := target("n1", "m1"), healthy("m1", "m2", "m3")
	return []vector.Vector{
		write("never-observed", "before any report the set is generation 0, begun at 0", func(s *script) {
			s.read(0).unavailable(0, zero, neverObserved)
			s.read(day).unavailable(0, zero, neverObserved)
		}),
		write("stale/before-conflict", "expired reports are in no conflict", func(s *script) {
			s.report(0, "n1", 1, worker("w1")).accepted(1)
			s.report(0, "n2", 1, worker("w1")).accepted(2)
			s.read(300_000).unavailable(3, 300_000, stale)
		}),
		write("stale/not-with-a-fresh-outsider", "a fresh report in any state prevents stale; without members there is no consensus", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(200_000, "n2", 1, unknown()).accepted(1)
			s.read(300_000).unavailable(2, 300_000, noConsensus)
			s.report(300_010, "n2", 2, outsider()).accepted(2)
		}),
		write("conflict/node-id", "two fresh members share a swarm node id, even one that no snapshot lists", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, worker("w9")).accepted(1)
			s.report(20, "n3", 1, worker("w9")).accepted(2)
			s.read(30).unavailable(2, 20, conflict)
			s.report(40, "n3", 2, worker("W9")).accepted(3)
		}),
		write("conflict/swarm-id", "a manager without a snapshot names another swarm", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, managerOf(otherSwarm, "m2")).accepted(2)
			s.read(20).unavailable(2, 10, conflict)
		}),
		write("conflict/before-consensus", "two swarms that each agree with themselves are a conflict, not a split", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, managerOf(otherSwarm, "m2", listed("m2"))).accepted(2)
			s.read(20).unavailable(2, 10, conflict)
		}),
		write("conflict/ends-with-expiry", "only fresh reports conflict", func(s *script) {
			s.report(0, "n2", 1, managerOf(otherSwarm, "m1")).accepted(1)
			s.report(100_000, "n1", 1, alone()).accepted(2)
			s.read(299_999).unavailable(2, 100_000, conflict)
			s.read(300_000).ready(3, 100_000, 400_000, m1)
		}),
		write("conflict/not-among-outsiders", "reports that have no swarm node id do not share one", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, outsider()).accepted(1)
			s.report(20, "n3", 1, unknown()).accepted(1)
			s.read(30).ready(1, 0, 300_000, m1)
		}),
		write("consensus/two-of-three", "one vote of three is too few however often it is cast, and two are enough", func(s *script) {
			s.report(0, "n1", 1, manager("m1", three...)).accepted(1)
			s.report(10, "n1", 2, manager("m1", three...)).accepted(1)
			s.read(20).unavailable(1, 0, noConsensus)
			s.report(30, "n2", 1, manager("m2", three...)).accepted(2)
			s.read(40).ready(2, 30, 300_010, m1, target("n2", "m2"))
			s.read(300_010).unavailable(3, 300_010, noConsensus)
		}),
		write("consensus/half-is-too-few", "one of two is no majority, and a manager without a snapshot casts no vote", func(s *script) {
			s.report(0, "n1", 1, manager("m1", healthy("m1", "m2")...)).accepted(1)
			s.report(10, "n2", 1, manager("m2")).accepted(1)
			s.read(20).unavailable(1, 0, noConsensus)
		}),
		write("consensus/unreachable-managers-count", "the majority is of managerCount, not of the reachable managers", func(s *script) {
			lost := listed("m2")
			lost.ManagerStatus.Reachability = contract.ReachabilityUnreachable
			s.report(0, "n1", 1, manager("m1", listed("m1"), lost)).accepted(1)
			s.read(10).unavailable(1, 0, noConsensus)
		}),
		write("consensus/dissenter", "votes are by digest; an outvoted manager is a target by the agreed snapshot", func(s *script) {
			s.report(0, "n1", 1, manager("m1", three...)).accepted(1)
			s.report(10, "n3", 1, manager("m3", listed("m1"), listed("m2"), drained("m3"))).accepted(1)
			s.report(20, "n2", 1, manager("m2", three...)).accepted(2)
			s.read(30).ready(2, 20, 300_000, m1, target("n2", "m2"), target("n3", "m3"))
		}),
		write("consensus/two-agreed", "two agreed snapshots mean a split swarm", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, manager("m2", listed("m2"))).accepted(2)
			s.read(20).unavailable(2, 10, noConsensus)
		}),
		write("consensus/two-agreed-unequal", "more votes do not settle a split, as after a forced new cluster", func(s *script) {
			s.report(0, "n2", 1, manager("m2", three...)).accepted(1)
			s.report(10, "n3", 1, manager("m3", three...)).accepted(2)
			s.report(20, "n1", 1, alone()).accepted(3)
			s.read(30).unavailable(3, 20, noConsensus)
		}),
		write("consensus/vote-withdrawn", "only a node's last report counts", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n1", 2, manager("m1")).accepted(2)
			s.read(20).unavailable(2, 10, noConsensus)
		}),
		write("targets/none", "the only reporting node is drained, and the other has no agent", func(s *script) {
			s.report(0, "n1", 1, manager("m1", drained("m1"), listed("w1"))).accepted(1)
			s.read(10).unavailable(1, 0, noTargets)
			s.report(20, "n2", 1, worker("w1")).accepted(2)
		}),
		excluded("pause", func(n *contract.SnapshotNode) { n.Availability = contract.AvailabilityPause }),
		excluded("drain", func(n *contract.SnapshotNode) { n.Availability = contract.AvailabilityDrain }),
		excluded("down", func(n *contract.SnapshotNode) { n.State = contract.SwarmNodeStateDown }),
		excluded("disconnected", func(n *contract.SnapshotNode) { n.State = contract.SwarmNodeStateDisconnected }),
		excluded("state-unknown", func(n *contract.SnapshotNode) { n.State = contract.SwarmNodeStateUnknown }),
		excluded("platform-unknown", func(n *contract.SnapshotNode) { n.Platform = contract.PlatformUnknown }),
		write("targets/partly-known-platform", "only unknown/unknown excludes a node; name and platform come from the snapshot", func(s *script) {
			node, want := listed("m1"), m1
			node.NodeName, node.Platform = "<café>", "linux/unknown"
			want.NodeName, want.Platform = node.NodeName, node.Platform
			s.report(0, "n1", 1, manager("m1", node)).accepted(1)
			s.read(0).ready(1, 0, 300_000, want)
		}),
		write("targets/need-a-report", "a listed node is a target while it has a fresh report as a member", func(s *script) {
			s.report(0, "n1", 1, pair()).accepted(1)
			s.read(5).ready(1, 0, 300_000, m1)
			s.report(10, "n2", 1, worker("w1")).accepted(2)
			s.read(15).ready(2, 10, 300_000, m1, target("n2", "w1"))
			s.report(20, "n2", 2, unknown()).accepted(3)
			s.read(25).ready(3, 0, 300_000, m1)
		}),
		write("targets/order", "targets ascend bytewise by swarm node id, not by the controller's id or by arrival", func(s *script) {
			s.report(0, "a", 1, worker("w9")).accepted(1)
			s.report(0, "b", 1, worker("w10")).accepted(1)
			s.report(0, "d", 1, worker("Z")).accepted(1)
			s.report(0, "c", 1, manager("m1", healthy("Z", "m1", "w10", "w9")...)).accepted(2)
			s.read(0).ready(2, 0, 300_000, target("d", "Z"), target("c", "m1"), target("b", "w10"), target("a", "w9"))
		}),
	}
}

func excluded(name string, change func(*contract.SnapshotNode)) vector.Vector {
	return write("targets/excluded/"+name, "this node reports, but its entry in the snapshot excludes it", func(s *script) {
		node := listed("m1")
		change(&node)
		s.report(0, "n1", 1, manager("m1", node)).accepted(1)
		s.read(10).unavailable(1, 0, noTargets)
	})
}
