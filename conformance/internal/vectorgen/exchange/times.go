package exchange

import "github.com/swarmpact/swarmpact/conformance/internal/vector"

// freshness has the bounds of a report's life, and the two times of a ready set.
func freshness() []vector.Vector {
	m1, w1 := target("n1", "m1"), target("n2", "w1")
	return []vector.Vector{
		write("expiry/bound", "a report is fresh until just before its time + freshFor", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.read(299_999).ready(1, 0, 300_000, m1)
			s.read(300_000).unavailable(2, 300_000, stale)
		}),
		write("expiry/observed-earlier", "a delayed report counts from observedAt", func(s *script) {
			s.send(100_000, "n1", alone().at("a", 1, 0)).accepted(1)
			s.read(100_000).ready(1, 100_000, 300_000, m1)
		}),
		write("expiry/accepted-earlier", "a report from a clock that is ahead counts from acceptedAt", func(s *script) {
			s.send(0, "n1", alone().at("a", 1, 30_000)).accepted(1)
			s.read(299_999).ready(1, 0, 300_000, m1)
			s.read(300_000).unavailable(2, 300_000, stale)
		}),
		write("start/bound", "a report is fresh from its time − freshFor; the set's acceptedAt is never after t", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.read(-300_000).ready(1, -300_000, 300_000, m1)
			s.read(-300_001).unavailable(2, -300_001, stale)
		}),
		write("fresh-for/short", "freshFor sets both bounds, and an older report is accepted but stale", func(s *script) {
			s.freshFor = 40_000
			s.send(0, "n1", alone().at("a", 1, -40_000)).accepted(1)
			s.read(0).unavailable(1, 0, stale)
			s.report(10, "n1", 2, alone()).accepted(2)
			s.read(40_009).ready(2, 10, 40_010, m1)
			s.read(-39_990).ready(2, -39_990, 40_010, m1)
			s.read(-39_991).unavailable(3, -39_991, stale)
		}),
		write("fresh-for/long", "freshFor may exceed the age limit of an observation", func(s *script) {
			s.freshFor = day
			s.report(0, "n1", 1, alone()).accepted(1)
			s.read(day-1).ready(1, 0, day, m1)
			s.read(day).unavailable(2, day, stale)
		}),
		write("times/targets", "freshUntil is the earliest expiry and acceptedAt the latest acceptance; both move within a generation", func(s *script) {
			s.report(0, "n2", 1, worker("w1")).accepted(1)
			s.report(10, "n1", 1, pair()).accepted(2)
			s.read(15).ready(2, 10, 300_000, m1, w1)
			s.send(30, "n2", worker("w1").at("a", 2, 20)).accepted(2)
			s.read(35).ready(2, 30, 300_010, m1, w1)
		}),
		write("times/voters", "an agreeing vote counts for both times though its node is no target", func(s *script) {
			s.report(100, "n2", 1, worker("w1")).accepted(1)
			s.send(200, "n1", manager("m1", drained("m1"), listed("w1")).at("a", 1, 0)).accepted(2)
			s.read(300).ready(2, 200, 300_000, w1)
		}),
		write("times/bystanders", "an unlisted member, an excluded one and an outvoted manager count for neither time", func(s *script) {
			s.report(100, "n1", 1, manager("m1", listed("m1"), drained("w1"))).accepted(1)
			s.send(200, "n2", worker("w1").at("a", 1, 0)).accepted(1)
			s.send(210, "n3", worker("w2").at("a", 1, 10)).accepted(1)
			s.send(220, "n4", manager("m2", healthy("m2", "m3")...).at("a", 1, 20)).accepted(1)
			s.read(300).ready(1, 100, 300_100, m1)
		}),
		write("unchanged/after-another-expired", "an unchanged report's receipt reflects another node's expiry", func(s *script) {
			s.report(0, "n2", 1, worker("w1")).accepted(1)
			s.report(100_000, "n1", 1, pair()).accepted(2)
			s.report(299_999, "n1", 2, pair()).accepted(2)
			s.report(300_000, "n1", 3, pair()).accepted(3)
			s.report(300_001, "n2", 2, worker("w1")).accepted(4)
		}),
		write("unchanged/after-its-own-expiry", "an expiry that no derivation saw costs no generation", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(day, "n1", 2, alone()).accepted(1)
			s.read(day).ready(1, day, day+300_000, m1)
		}),
		write("unchanged/with-an-earlier-time", "after the clock went back, a later report can expire sooner", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.send(-20_000, "n1", alone().at("a", 2, 1)).accepted(1)
			s.report(280_000, "n2", 1, outsider()).accepted(2)
			s.read(280_000).unavailable(2, 280_000, noConsensus)
		}),
	}
}

// generations has when the set is derived, when its generation rises, and the time that it is derived for.
func generations() []vector.Vector {
	m1 := target("n1", "m1")
	return []vector.Vector{
		write("rises/with-the-reason", "each new reason is a generation, and changedAt stays at its start", func(s *script) {
			s.report(0, "n1", 1, worker("w1")).accepted(1)
			s.report(10, "n1", 2, outsider()).accepted(1)
			s.read(20).unavailable(1, 0, noConsensus)
			s.read(500_000).unavailable(2, 500_000, stale)
			s.read(600_000).unavailable(2, 500_000, stale)
		}),
		write("rises/with-a-name", "a target's new name is a generation, and so is the return to the old one", func(s *script) {
			renamed := listed("m1")
			renamed.NodeName = "renamed"
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n1", 2, manager("m1", renamed)).accepted(2)
			s.report(20, "n1", 3, alone()).accepted(3)
			s.read(30).ready(3, 20, 300_020, m1)
		}),
		write("stays/with-the-same-targets", "another snapshot or session with the same targets is the same generation", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(10, "n1", 2, pair()).accepted(1)
			s.send(20, "n1", alone().at("b", 1, 20)).accepted(1)
		}),
		write("derived/on-a-read", "a generation that a read began is kept", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.read(400_000).unavailable(2, 400_000, stale)
			s.report(400_010, "n1", 2, alone()).accepted(3)
		}),
		write("derived/not-on-a-replay", "a replay after the expiry begins no generation", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.send(400_000, "n1", alone().at("a", 1, 0)).acceptedAt(0, 1)
			s.read(500_000).unavailable(2, 500_000, stale)
		}),
		write("derived/not-on-a-rejection", "a rejection after the expiry begins no generation", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.report(400_000, "n1", 3, outsider()).rejected(sequenceGap)
			s.read(500_000).unavailable(2, 500_000, stale)
		}),
		write("clock-back/bound", "t stays at the generation's start while that is at most 30000 ms ahead", func(s *script) {
			s.report(0, "n1", 1, alone()).accepted(1)
			s.read(300_000).unavailable(2, 300_000, stale)
			s.read(299_999).unavailable(2, 300_000, stale)
			s.read(270_000).unavailable(2, 300_000, stale)
			s.read(269_999).ready(3, 0, 300_000, m1)
		}),
		write("clock-back/begins-at-t", "the receipt is dated now, but the generation begins at t", func(s *script) {
			s.report(20_000, "n1", 1, worker("w1")).accepted(1)
			s.report(0, "n2", 1, worker("w1")).accepted(2)
			s.read(0).unavailable(2, 20_000, conflict)
			s.forget(-5000, "n2").unavailable(3, 20_000, noConsensus)
		}),
		write("clock-back/accepted-at", "the set's acceptedAt is capped at t, which is neither now nor the last time derived for", func(s *script) {
			s.report(10_000, "n1", 1, alone()).accepted(1)
			s.report(20_000, "n1", 2, alone()).accepted(1)
			s.read(25_000).ready(1, 20_000, 320_000, m1)
			s.read(15_000).ready(1, 15_000, 320_000, m1)
			s.read(0).ready(1, 10_000, 320_000, m1)
		}),
		write("clock-back/rows-use-now", "acceptance goes by now, not by t", func(s *script) {
			s.report(20_000, "n1", 1, outsider()).accepted(1)
			s.send(0, "n2", outsider().at("a", 1, 30_001)).rejected(fromFuture)
			s.send(0, "n2", outsider().at("a", 1, -300_000)).accepted(1)
		}),
		write("clock-back/a-day", "reports from a day ahead are not fresh, and the generation still rises", func(s *script) {
			s.report(day, "n1", 1, alone()).accepted(1)
			s.read(0).unavailable(2, 0, stale)
			s.report(10, "n1", 2, alone()).accepted(3)
			s.read(20).ready(3, 10, 300_010, m1)
		}),
	}
}
