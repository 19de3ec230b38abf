package exchange

import (
	"github.com/swarmpact/swarmpact/conformance/internal/vector"
	"github.com/swarmpact/swarmpact/contract"
)

// acceptance has the rules of acceptance, their order and their bounds. A node outside any swarm takes the
// set to generation 1, no-manager-consensus, and keeps it there while its report is fresh.
func acceptance() []vector.Vector {
	o := outsider()
	return []vector.Vector{
		write("row-1/replay", "the last accepted observation gets its stored receipt, though its time does not advance", func(s *script) {
			s.send(40, "n1", o.at("a", 1, 0)).accepted(1)
			s.send(900, "n1", o.at("a", 1, 0)).acceptedAt(40, 1)
			s.send(1000, "n1", o.at("a", 2, 1000)).accepted(1)
			s.send(2000, "n1", o.at("a", 2, 1000)).acceptedAt(1000, 1)
		}),
		write("row-1/before-row-7", "a replay is answered however late", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(day, "n1", o.at("a", 1, 0)).acceptedAt(0, 1)
		}),
		write("row-1/before-row-8", "a replay is answered after the clock went back", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(-day, "n1", o.at("a", 1, 0)).acceptedAt(0, 1)
		}),
		write("row-1/keeps-its-generation", "a replay has the generation of its acceptance, not the current one", func(s *script) {
			s.report(0, "n2", 1, worker("w1")).accepted(1)
			s.report(10, "n1", 1, alone()).accepted(2)
			s.send(20, "n2", worker("w1").at("a", 1, 0)).acceptedAt(0, 1)
		}),
		write("row-1/refreshes-nothing", "a replay changes neither acceptedAt nor the expiry", func(s *script) {
			s.send(0, "n1", alone().at("a", 1, 20_000)).accepted(1)
			s.send(10_000, "n1", alone().at("a", 1, 20_000)).acceptedAt(0, 1)
			s.read(10_000).ready(1, 0, 300_000, target("n1", "m1"))
		}),
		write("row-2/other-content", "the same sequence and time with other content is a conflict, and the first still stands", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", unknown().at("a", 1, 0)).rejected(sequenceConflict)
			s.send(20, "n1", o.at("a", 1, 0)).acceptedAt(0, 1)
		}),
		write("row-3/not-a-replay", "only the last observation can be replayed, not the one before it", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.report(10, "n1", 2, o).accepted(1)
			s.send(20, "n1", o.at("a", 1, 0)).rejected(sequenceStale)
		}),
		write("row-4/largest-sequence", "2^53 − 1 is a valid sequence, and a gap", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.report(10, "n1", contract.MaxInteger, o).rejected(sequenceGap)
		}),
		beforeTimeRules("row-2", "b", 2, sequenceConflict),
		beforeTimeRules("row-3", "b", 1, sequenceStale),
		beforeTimeRules("row-4", "b", 4, sequenceGap),
		beforeTimeRules("row-5", "a", 1, sessionRetired),
		beforeTimeRules("row-6", "c", 3, badStart),
		write("row-5/before-row-6", "a retired session is retired at any sequence", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("b", 1, 10)).accepted(1)
			s.report(20, "n1", 2, o).rejected(sessionRetired)
		}),
		write("row-6/no-state", "a node's first observation must have sequence 1, and a rejected one leaves no state", func(s *script) {
			s.report(0, "n1", 2, o).rejected(badStart)
			s.read(10).unavailable(0, zero, neverObserved)
			s.report(20, "n1", 3, o).rejected(badStart)
			s.report(30, "n1", 1, o).accepted(1)
		}),
		write("row-7/bound", "300000 ms old is accepted, though it has expired by then; 300001 is not", func(s *script) {
			s.send(0, "n1", o.at("a", 1, -300_001)).rejected(tooOld)
			s.send(0, "n1", o.at("a", 1, -300_000)).accepted(1)
			s.read(0).unavailable(1, 0, stale)
		}),
		write("row-7/before-row-9", "too old and not advancing", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("a", 2, -400_000)).rejected(tooOld)
		}),
		write("row-7/not-fresh-for", "the age limit is 300000 whatever freshFor is", func(s *script) {
			s.freshFor = 600_000
			s.send(0, "n1", o.at("a", 1, -300_001)).rejected(tooOld)
		}),
		write("row-8/bound", "30000 ms ahead is accepted; 30001 is not", func(s *script) {
			s.send(0, "n1", o.at("a", 1, 30_001)).rejected(fromFuture)
			s.send(0, "n1", o.at("a", 1, 30_000)).accepted(1)
		}),
		write("row-8/before-row-9", "from the future and not advancing, after the clock went back", func(s *script) {
			s.report(100_000, "n1", 1, o).accepted(1)
			s.send(0, "n1", o.at("a", 2, 50_000)).rejected(fromFuture)
		}),
		write("row-9/bound", "observedAt must be after the last one; 1 ms is enough", func(s *script) {
			s.send(500, "n1", o.at("a", 1, 0)).accepted(1)
			s.send(510, "n1", o.at("a", 2, -1)).rejected(notAdvancing)
			s.send(520, "n1", o.at("a", 2, 0)).rejected(notAdvancing)
			s.send(530, "n1", o.at("a", 2, 1)).accepted(1)
		}),
		write("row-9/last-was-ahead", "the comparison is with the last observedAt, not with its acceptance", func(s *script) {
			s.send(0, "n1", o.at("a", 1, 20_000)).accepted(1)
			s.report(10_000, "n1", 2, o).rejected(notAdvancing)
		}),
		write("row-9/across-sessions", "a new session must advance too, and until it does the old one goes on", func(s *script) {
			s.report(0, "n1", 1, o).accepted(1)
			s.send(10, "n1", o.at("b", 1, 0)).rejected(notAdvancing)
			s.report(20, "n1", 2, o).accepted(1)
			s.send(30, "n1", o.at("b", 1, 21)).accepted(1)
		}),
		write("row-9/exception-bound", "time must advance while the last observedAt is at most 300000 ms ahead of now", func(s *script) {
			s.report(300_000, "n1", 1, o).accepted(1)
			s.report(0, "n1", 2, o).rejected(notAdvancing)
			s.report(-1, "n1", 2, o).accepted(1)
		}),
		write("row-9/clock-was-a-day-ahead", "the node is not locked out, and its next observations are ordered again", func(s *script) {
			s.report(day, "n1", 1, o).accepted(1)
			s.report(0, "n1", 2, o).accepted(1)
			s.send(10, "n1", o.at("a", 3, 0)).rejected(notAdvancing)
			s.report(20, "n1", 3, o).accepted(1)
		}),
		write("row-11/time-zero", "a node without state has no last time to pass, so time 0 is accepted", func(s *script) {
			s.report(zero, "n1", 1, alone()).accepted(1)
			s.read(zero).ready(1, zero, zero+300_000, target("n1", "m1"))
		}),
		write("row-11/nodes-apart", "sessions, sequences and times are each node's own", func(s *script) {
			s.report(100, "n1", 1, o).accepted(1)
			s.send(110, "n1", o.at("b", 1, 110)).accepted(1)
			s.send(120, "n2", o.at("a", 1, 50)).accepted(1)
			s.send(130, "N1", o.at("b", 2, 130)).rejected(badStart)
		}),
	}
}

// beforeTimeRules has a session or sequence fault alone, and then with each fault of time.
func beforeTimeRules(row, session string, sequence int64, code contract.RejectionCode) vector.Vector {
	why := string(code) + " alone, then also too old, from the future and not advancing; none changes anything"
	return write(row+"/before-rows-7-to-9", why, func(s *script) {
		o := outsider()
		s.send(0, "n1", o.at("a", 1, 0)).accepted(1)
		s.send(10, "n1", o.at("b", 1, 10)).accepted(1)
		s.send(20, "n1", o.at("b", 2, 20)).accepted(1)
		s.send(100, "n1", o.at(session, sequence, 100)).rejected(code)
		s.send(400_000, "n1", o.at(session, sequence, 50)).rejected(code)
		s.send(100, "n1", o.at(session, sequence, 50_000)).rejected(code)
		s.send(100, "n1", o.at(session, sequence, 15)).rejected(code)
		s.send(100, "n1", o.at("b", 3, 21)).accepted(1)
	})
}
