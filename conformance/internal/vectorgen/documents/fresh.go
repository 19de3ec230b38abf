package documents

import "github.com/swarmpact/swarmpact/conformance/internal/vector"

func freshness() []vector.Vector {
	var s suite
	const acceptedAt, freshUntil = 1798189200000, 1798189500000
	try := func(name, why string, set *node, now int64, fresh bool) {
		r := ask("fresh", "", set.sealed())
		r.Now = &now
		s.add(name, why, r, tree{"fresh": fresh})
	}
	const window = "fresh when acceptedAt − 30000 ≤ now < freshUntil"
	try("before-skew", window, readySet(), acceptedAt-30001, false)
	try("at-skew", window, readySet(), acceptedAt-30000, true)
	try("at-acceptance", window, readySet(), acceptedAt, true)
	try("last-moment", window, readySet(), freshUntil-1, true)
	try("at-expiry", window, readySet(), freshUntil, false)
	try("zero-clock", window, readySet(), 0, false)
	try("seconds", window, readySet(), acceptedAt/1000, false)
	try("early-set", window, readySet().set("$.acceptedAt", "0"), 0, true)
	try("latest-set", window, readySet().set("$.freshUntil", largest), maxInteger-1, true)
	try("unavailable", "only a ready set is fresh", unavailableSet(), acceptedAt, false)

	const invalid = "an invalid set is not fresh"
	try("wrong-digest", invalid, readySet().set("$.targetSetDigest", quote(someDigest)), acceptedAt, false)
	try("unknown-member", invalid, readySet().set("$.extra", "1"), acceptedAt, false)
	try("no-targets", invalid, readySet().set("$.targets", "[]"), acceptedAt, false)
	try("not-json", invalid, &node{text: "{"}, acceptedAt, false)
	return s
}
