package validate

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/wire"
)

const targetSetDigestPath = "$.targetSetDigest"

func (r rows) targetSet(s *contract.TargetSet) {
	if s.State != contract.TargetSetStateReady || !r.Clean(wire.Root, targetSetDigestPath) {
		return
	}
	if s.Generation < 1 {
		r.add("$.generation", RuleRange, "must be at least 1 in a ready set")
	}
	if len(s.Targets) == 0 {
		r.add("$.targets", RuleRange, "must not be empty")
	}
	if s.FreshUntil <= s.AcceptedAt {
		r.add("$.freshUntil", RuleConsistency, "must be after acceptedAt")
	}
	seen := make(map[string]bool, len(s.Targets))
	for i := range s.Targets {
		t := &s.Targets[i]
		if i > 0 && t.SwarmNodeID <= s.Targets[i-1].SwarmNodeID {
			r.add(wire.Index("$.targets", i)+".swarmNodeId", RuleOrder, notAscending)
		}
		if seen[t.CloudlyNodeID] {
			r.add(wire.Index("$.targets", i)+".cloudlyNodeId", RuleConsistency, "must not be that of an earlier target")
		}
		seen[t.CloudlyNodeID] = true
		if t.SwarmClusterID != s.SwarmClusterID {
			r.add(wire.Index("$.targets", i)+".swarmClusterId", RuleConsistency, "must be the set's")
		}
	}
	if !r.Clean(targetSetDigestPath) {
		return
	}
	if want, err := digest.TargetSet(*s); err != nil || s.TargetSetDigest != want {
		r.add(targetSetDigestPath, RuleDigest, "must be the digest of the targets, "+string(want))
	}
}
