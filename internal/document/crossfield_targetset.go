package document

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

const targetSetDigestPath = "$.targetSetDigest"

func targetSet(c *Checker, s contract.TargetSet) {
	if s.State != contract.TargetSetStateReady || !c.Clean(wire.Root, targetSetDigestPath) {
		return
	}
	if s.Generation < 1 {
		c.Add("$.generation", wire.RuleRange, "must be at least 1 in a ready set")
	}
	if len(s.Targets) == 0 {
		c.Add("$.targets", wire.RuleRange, "must not be empty")
	}
	if s.FreshUntil <= s.AcceptedAt {
		c.Add("$.freshUntil", wire.RuleConsistency, "must be after acceptedAt")
	}
	seen := make(map[string]bool, len(s.Targets))
	for i := range s.Targets {
		t := &s.Targets[i]
		if i > 0 && t.SwarmNodeID <= s.Targets[i-1].SwarmNodeID {
			c.Add(wire.Index("$.targets", i)+".swarmNodeId", wire.RuleOrder, notAscending)
		}
		if seen[t.CloudlyNodeID] {
			c.Add(wire.Index("$.targets", i)+".cloudlyNodeId", wire.RuleConsistency, "must not repeat the cloudlyNodeId of an earlier target")
		}
		seen[t.CloudlyNodeID] = true
		if t.SwarmClusterID != s.SwarmClusterID {
			c.Add(wire.Index("$.targets", i)+".swarmClusterId", wire.RuleConsistency, "must equal the set's swarmClusterId")
		}
	}
	if !c.Clean(targetSetDigestPath) {
		return
	}
	if want := c.Digests.TargetSetDigest(s); s.TargetSetDigest != want {
		c.Add(targetSetDigestPath, wire.RuleDigest, wire.OtherDigest("target set", want, s.TargetSetDigest))
	}
}
