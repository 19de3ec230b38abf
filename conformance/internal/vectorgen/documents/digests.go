package documents

import (
	"fmt"
	"slices"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

func (s *suite) digest(name, why, kind, document string) {
	var input string
	switch root := decode(document); kind {
	case "observation-v1":
		input = observationInput(1, root)
	case "observation-v2":
		input = observationInput(2, root)
	case "manager-snapshot":
		input = snapshotInput(root["swarmClusterId"], root["snapshot"].(tree))
	case "target-set":
		input = targetSetInput(root)
	}
	s.add(kind+":"+name, why, ask("digest", kind, document), tree{"input": input, "digest": sha(input)})
}

func digests() []vector.Vector {
	var s suite
	refuse := func(name, why, kind string, document *node) {
		s.add(kind+":"+name, why, ask("digest", kind, document.sealed()), refused)
	}
	three := listing(leader(nthID("n", 0)), follower("o"), plain("p"))
	for version := 1; version <= 2; version++ {
		kind := fmt.Sprint("observation-v", version)
		for _, v := range observations(version) {
			s.digest(v.variant, "each variant has its own members", kind, v.sealed())
		}
		s.digest("no-snapshot", "an absent member is left out", kind, manager(version).without("$.managerSnapshot").sealed())
		s.digest("three-nodes", "leader: false is written, a worker's managerStatus is not", kind, manager(version).put("$.managerSnapshot", three).sealed())
		refuse("wrongly-sealed", "an observation's snapshot must be sealed", kind, manager(version).set("$.managerSnapshot.snapshotDigest", quote(someDigest)))
		refuse("unsealed", "an observation's snapshot must be sealed", kind, manager(version).set("$.managerSnapshot.snapshotDigest", `""`))
		refuse("unknown-member", "an invalid document has no digest", kind, manager(version).set("$.extra", "1"))
	}
	s.digest("no-control", "controlAvailable: false is written", "observation-v1",
		manager(1).without("$.managerSnapshot").set("$.controlAvailable", "false").sealed())

	const v2 = "observation-v2"
	reversed := worker()
	slices.Reverse(reversed.kids)
	s.digest("member-order", "members are sorted", v2, reversed.String())
	s.digest("mark-and-space", "only the value counts", v2, "\ufeff \r\n"+worker().String()+"\r\n")
	for _, c := range [][2]string{
		{"point-zero", "1.0"}, {"exponent", "1.7981892e12"}, {"zero", "0"}, {"minus-zero", "-0"}, {"round", "1e15"}, {"highest", largest},
	} {
		s.digest("number-"+c[0], "an integer is written as plain digits", v2, worker().set("$.observedAt", c[1]).String())
	}
	refuse("number-2^53+1", "an integer past 2^53 − 1 has no digest", v2, worker().set("$.observedAt", "9007199254740993"))
	refuse("member-twice", "an invalid document has no digest", v2, worker().twice("$.state"))
	refuse("v1-document", "an invalid document has no digest", v2, observation(1, "not-member"))

	for _, holder := range []struct {
		kind, name, own string
		document        *node
	}{
		{"manager-snapshot", "$.snapshot.nodes[0].nodeName", "$.snapshot.snapshotDigest", snapshotDocument()},
		{"target-set", "$.targets[0].nodeName", "$.targetSetDigest", readySet()},
	} {
		s.digest("sealed", "the document's own digest is left out", holder.kind, holder.document.sealed())
		for _, c := range [][2]string{{"empty", ""}, {"wrong", someDigest}, {"any-text", "to do\n"}} {
			s.digest("own-digest-"+c[0], "the own digest member may hold any string", holder.kind, holder.document.set(holder.own, quote(c[1])).String())
		}
		refuse("own-digest-missing", "the own digest member must be a string", holder.kind, holder.document.without(holder.own))
		refuse("own-digest-null", "the own digest member must be a string", holder.kind, holder.document.set(holder.own, "null"))
		for _, c := range [][2]string{
			{"html", `"a<b>&'c'"`}, {"line-separators", "\"\u2028\u2029\""}, {"emoji", `"🐳"`}, {"escaped-emoji", `"\ud83d\udc33"`},
			{"quote-and-backslash", `"\"\\"`}, {"slash", `"a\/b/c"`}, {"needless-escapes", `"\u0061\u00E9"`},
			{"not-normalized", "\"e\u0301\u212b\""}, {"odd-code-points", "\"\u0080\u00ad\ufeff\ufffd\uffff\U0010ffff\""},
		} {
			s.digest("name-"+c[0], "RFC 8785 escapes only the quote, the backslash and control characters", holder.kind,
				holder.document.set(holder.name, c[1]).sealed())
		}
		refuse("name-byte-ff", "bad UTF-8 is never replaced", holder.kind, holder.document.set(holder.name, "\"\xff\""))
		refuse("name-half-surrogate", "half a surrogate pair is never replaced", holder.kind, holder.document.set(holder.name, `"\ud800"`))
	}

	unsealedSnapshot := func(snapshot *node) *node {
		return snapshotDocument().put("$.snapshot", snapshot.set("$.snapshotDigest", `""`))
	}
	s.digest("three-nodes", "nodes are hashed in order", "manager-snapshot", unsealedSnapshot(three).String())
	refuse("out-of-order", "digest sorts nothing", "manager-snapshot", unsealedSnapshot(listing(leader("b"), plain("a"))))
	refuse("wrong-count", "digest counts nothing", "manager-snapshot", unsealedSnapshot(three.set("$.nodeCount", "1")))

	set := readySet().set("$.targetSetDigest", `""`)
	s.digest("other-generation", "the generation and the times are left out", "target-set",
		set.set("$.generation", "9").set("$.acceptedAt", "1").set("$.freshUntil", "2").String())
	s.digest("two-targets", "targets are hashed in order", "target-set", set.put("$.targets", list(target(0), target(1))).String())
	refuse("out-of-order", "digest sorts nothing", "target-set", set.put("$.targets", list(target(1), target(0))))
	refuse("generation-0", "a member outside the digest must be valid too", "target-set", set.set("$.generation", "0"))
	refuse("unavailable", "an unavailable set has no digest", "target-set", unavailableSet())
	refuse("no-digest", "this kind has no digest", "node-metrics", nodeMetrics())
	return s
}
