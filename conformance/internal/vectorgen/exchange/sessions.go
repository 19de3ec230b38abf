package exchange

import (
	"fmt"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

func sessions() []vector.Vector {
	o := outsider()
	return []vector.Vector{
		write("retired/32", "the 32 most recently retired sessions are kept; one that has dropped out cannot be replayed, since time must advance", func(s *script) {
			start := func(now instant, n int) sending { return s.send(now, "n1", o.at(fmt.Sprint("s", n), 1, now)) }
			for n := 1; n <= 33; n++ {
				start(instant(n), n).accepted(1)
			}
			start(40, 1).rejected(sessionRetired) // the oldest of 32
			start(41, 34).accepted(1)
			s.send(42, "n1", o.at("s1", 1, 1)).rejected(notAdvancing)
			s.send(43, "n1", o.at("s1", 2, 43)).rejected(badStart)
			start(44, 2).rejected(sessionRetired)
			start(45, 33).rejected(sessionRetired)
			start(46, 1).accepted(1)
			start(47, 3).rejected(sessionRetired)
			start(48, 2).accepted(1)
		}),
		write("retired/no-replay", "the last observation of a retired session no longer gets its receipt", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("b", 1, 10)).accepted(1)
			s.send(20, "n1", o.at("a", 1, 0)).rejected(sessionRetired)
		}),
		write("retired/outlasts-the-report", "sessions are remembered after the report has expired", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("b", 1, 10)).accepted(1)
			s.read(day).unavailable(2, day, stale)
			s.report(day, "n1", 1, o).rejected(sessionRetired)
			s.send(day, "n1", o.at("b", 2, day)).accepted(3)
		}),
		write("new/case", "session ids that differ in case are two sessions", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("A", 2, 10)).rejected(badStart)
		}),
		write("forget/sessions", "a forgotten node has no current session, no retired ones and no last time", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("b", 1, 10)).accepted(1)
			s.forget(20, "n1").unavailable(2, 20, neverObserved)
			s.send(30, "n1", o.at("b", 2, 30)).rejected(badStart)
			s.send(40, "n1", o.at("a", 1, 0)).accepted(3)
		}),
		write("forget/unknown-node", "forgetting an unknown node is valid, and derives as a read does", func(s *script) {
			s.forget(0, "n9").unavailable(0, zero, neverObserved)
			s.report(10, "n1", 1, alone()).accepted(1)
			s.forget(20, "n9").ready(1, 10, 300_010, target("n1", "m1"))
			s.forget(400_000, "n9").unavailable(2, 400_000, stale)
		}),
		write("forget/enrolled-anew", "forgetting a node's old id ends its conflict with the new one", func(s *script) {
			s.report(0, "old", 1, alone()).accepted(1)
			s.report(10, "new", 1, alone()).accepted(2)
			s.read(20).unavailable(2, 10, conflict)
			s.forget(30, "old").ready(3, 10, 300_010, target("new", "m1"))
		}),
		write("forget/no-target", "forgetting a node that is not a target keeps the generation, and the others' sessions", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, o).accepted(1)
			s.forget(20, "n2").ready(1, 0, 300_000, target("n1", "m1"))
			s.report(30, "n1", 2, alone()).accepted(1)
		}),
	}
}

func version1() []vector.Vector {
	o := outsider().v1("")
	return []vector.Vector{
		write("accepted", "the response has acceptedSequence and targetGeneration, and a replay gets the same", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.report(10, "n1", 2, unknown().v1("")).accepted(1)
			s.report(20, "n2", 1, alone().v1(swarm)).accepted(2)
			s.send(day, "n1", unknown().v1("").at("a", 2, 10)).acceptedAt(10, 1)
		}),
		write("rejected", "each rejection gives its code as the message", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("b", 1, 10)).accepted(1)
			s.send(20, "n1", o.at("b", 2, 20)).accepted(1)
			s.send(30, "n1", o.at("b", 2, 30)).rejected(sequenceConflict)
			s.send(30, "n1", o.at("b", 1, 30)).rejected(sequenceStale)
			s.send(30, "n1", o.at("b", 4, 30)).rejected(sequenceGap)
			s.send(30, "n1", o.at("a", 2, 30)).rejected(sessionRetired)
			s.send(30, "n1", o.at("c", 2, 30)).rejected(badStart)
			s.send(30, "n1", o.at("b", 3, 30-300_001)).rejected(tooOld)
			s.send(30, "n1", o.at("b", 3, 30+30_001)).rejected(fromFuture)
			s.send(30, "n1", o.at("b", 3, 20)).rejected(notAdvancing)
		}),
		write("shared-state", "V1 and V2 share a node's sessions, and never share a digest", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(5, "n1", outsider().at("a", 1, 0)).rejected(sequenceConflict)
			s.report(10, "n1", 2, outsider()).accepted(1)
			s.send(15, "n1", o.at("a", 2, 10)).rejected(sequenceConflict)
			s.send(20, "n1", o.at("b", 1, 20)).accepted(1)
			s.report(30, "n1", 3, outsider()).rejected(sessionRetired)
		}),
		write("votes", "V1 reports vote and become targets beside V2 ones", func(s *script) {
			nodes := healthy("m1", "m2", "w1")
			s.report(0, "n1", 1, manager("m1", nodes...).v1(swarm)).accepted(1)
			s.report(10, "n2", 1, manager("m2", nodes...)).accepted(2)
			s.report(20, "n3", 1, worker("w1").v1(swarm)).accepted(3)
			s.read(30).ready(3, 20, 300_000, target("n1", "m1"), target("n2", "m2"), target("n3", "w1"))
		}),
		write("worker-names-a-swarm", "a V1 worker names its swarm, so it can be in conflict where a V2 worker is not", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n2", 1, worker("w1")).accepted(1)
			s.report(20, "n2", 2, worker("w1").v1(otherSwarm)).accepted(2)
			s.read(30).unavailable(2, 20, conflict)
		}),
	}
}
