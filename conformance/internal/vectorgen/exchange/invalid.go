package exchange

import (
	"fmt"
	"strings"

	"github.com/swarmpact/swarmpact/conformance/internal/vector"
)

func invalidSteps() []vector.Vector {
	// The faults come after the one report has expired, so that a derivation on any of them would show.
	refused := func(name, why string, faults func(s *script)) vector.Vector {
		return write(name, why+"; each is an error, and neither stores nor derives", func(s *script) {
			s.report(0, "n1", 1, outsider()).accepted(1)
			faults(s)
			s.read(500_000).unavailable(2, 500_000, stale)
			s.report(500_000, "n1", 2, outsider()).accepted(3)
		})
	}
	const late = instant(400_000)
	step := func(members string) string { return fmt.Sprintf(`{"now":%d%s}`, late.millis(), members) }
	observed := func(members string) string {
		return fmt.Sprintf(`,"observation":{"reporterSessionId":"a","observationSequence":2,"observedAt":%d,%s}`, late.millis(), members)
	}
	return []vector.Vector{
		refused("observation/members", "observations that break a member's rule", func(s *script) {
			s.report(late, "n1", 0, outsider()).invalid("sequence 0")
			s.send(late, "n1", outsider().at("a b", 1, late)).invalid("a space in the session id")
			s.invalid(step(`,"nodeId":"n1"`+observed(`"schemaVersion":3,"state":"not-member"`)), "schema version 3")
			s.invalid(step(`,"nodeId":"n1"`+observed(`"state":"not-member"`)), "no schema version")
			s.invalid(step(`,"nodeId":"n1"`+observed(`"schemaVersion":2,"state":"not-member","extra":1`)), "an unknown member")
			s.invalid(step(`,"nodeId":"n1","observation":null`), "null")
		}),
		refused("observation/versions", "observations in the other version's shape", func(s *script) {
			s.invalid(step(`,"nodeId":"n1"`+observed(`"schemaVersion":1,"state":"member","localSwarmNodeId":"w1","controlAvailable":false`)), "a V1 worker without its swarm")
			named := worker("w1")
			named.SwarmClusterID = swarm
			s.report(late, "n1", 2, named).invalid("a V2 worker that names a swarm")
		}),
		refused("observation/snapshot", "observations whose snapshot does not fit", func(s *script) {
			moved := alone()
			moved.SwarmClusterID = otherSwarm
			s.report(late, "n1", 2, moved).invalid("sealed for another swarm")
			s.report(late, "n1", 2, manager("m2", listed("m1"))).invalid("the sender is not listed")
		}),
		refused("node-id", "steps whose node id is not an id", func(s *script) {
			s.report(late, "n/1", 1, outsider()).invalid("a slash")
			s.report(late, strings.Repeat("n", 129), 1, outsider()).invalid("129 characters")
			s.invalid(step(observed(`"schemaVersion":2,"state":"not-member"`)), "no node id")
			s.invalid(step(`,"forget":""`), "empty")
			s.invalid(step(`,"forget":1`), "a number")
		}),
		refused("now", "steps whose now is not a time", func(s *script) {
			s.invalid(`{"read":true}`, "missing")
			s.invalid(`{"now":-1,"read":true}`, "negative")
			s.invalid(`{"now":1800000400000.5,"read":true}`, "a fraction")
			s.invalid(`{"now":"1800000400000","read":true}`, "a string")
			s.invalid(`{"now":9007199254740992,"forget":"n1"}`, "2^53")
		}),
		refused("shape", "steps that are not exactly one of the three kinds", func(s *script) {
			s.invalid(step(``), "no kind")
			s.invalid(step(`,"read":false`), "read is not true")
			s.invalid(step(`,"read":true,"forget":"n1"`), "two kinds")
			s.invalid(step(`,"nodeId":"n1"`), "no observation")
			s.invalid(`null`, "not an object")
		}),
		write("node-id/valid", "any id names a node: 128 characters, or the name of a JavaScript object's property", func(s *script) {
			for _, id := range []string{strings.Repeat("n", 128), "__proto__", "constructor"} {
				s.send(0, id, outsider().at("constructor", 1, 0)).accepted(1)
			}
			s.send(10, "__proto__", outsider().at("constructor", 2, 10)).accepted(1)
		}),
	}
}
