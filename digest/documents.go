package digest

import "github.com/swarmpact/swarmpact/contract"

func (w *writer) observationV2(o *contract.ObservationV2) {
	w.raw(`{"domain":"` + contract.ObservationV2DigestDomain + `","observation":`)
	w.observation(o, o.State == contract.ObservationStateMember && o.ControlAvailable)
	w.raw(`}`)
}

func (w *writer) observationV1(o *contract.ObservationV1) {
	w.raw(`{"domain":"` + contract.ObservationV1DigestDomain + `","observation":`)
	w.observation((*contract.ObservationV2)(o), o.State == contract.ObservationStateMember)
	w.raw(`}`)
}

// observation writes the members that MarshalJSON does: those of o's variant, and any other that is set.
func (w *writer) observation(o *contract.ObservationV2, namesSwarm bool) {
	member := o.State == contract.ObservationStateMember
	w.raw(`{`)
	if member || o.ControlAvailable {
		w.boolean(`"controlAvailable":`, o.ControlAvailable)
		w.raw(`,`)
	}
	if member || o.LocalSwarmNodeID != "" {
		w.text(`"localSwarmNodeId":`, o.LocalSwarmNodeID)
		w.raw(`,`)
	}
	if o.ManagerSnapshot != nil {
		w.raw(`"managerSnapshot":`)
		w.snapshot(o.ManagerSnapshot, true)
		w.raw(`,`)
	}
	w.integer(`"observationSequence":`, o.ObservationSequence)
	w.integer(`,"observedAt":`, int64(o.ObservedAt))
	if o.State == contract.ObservationStateUnknown || o.Reason != "" {
		w.text(`,"reason":`, string(o.Reason))
	}
	w.text(`,"reporterSessionId":`, o.ReporterSessionID)
	w.integer(`,"schemaVersion":`, int64(o.SchemaVersion))
	w.text(`,"state":`, string(o.State))
	if namesSwarm || o.SwarmClusterID != "" {
		w.text(`,"swarmClusterId":`, o.SwarmClusterID)
	}
	w.raw(`}`)
}

func (w *writer) snapshotDocument(swarmClusterID string, s *contract.ManagerSnapshot) {
	w.raw(`{"domain":"` + contract.ManagerSnapshotDigestDomain + `","snapshot":`)
	w.snapshot(s, false)
	w.text(`,"swarmClusterId":`, swarmClusterID)
	w.raw(`}`)
}

func (w *writer) snapshot(s *contract.ManagerSnapshot, withDigest bool) {
	w.integer(`{"managerCount":`, s.ManagerCount)
	w.integer(`,"nodeCount":`, s.NodeCount)
	w.raw(`,"nodes":[`)
	for i := range s.Nodes {
		w.element(i)
		w.node(&s.Nodes[i])
	}
	w.raw(`]`)
	if withDigest {
		w.text(`,"snapshotDigest":`, string(s.SnapshotDigest))
	}
	w.integer(`,"snapshotVersion":`, int64(s.SnapshotVersion))
	w.raw(`}`)
}

func (w *writer) node(n *contract.SnapshotNode) {
	w.text(`{"availability":`, string(n.Availability))
	if status := n.ManagerStatus; status != nil {
		w.boolean(`,"managerStatus":{"leader":`, status.Leader)
		w.text(`,"reachability":`, string(status.Reachability))
		w.raw(`}`)
	}
	w.text(`,"nodeName":`, n.NodeName)
	w.text(`,"platform":`, string(n.Platform))
	w.text(`,"role":`, string(n.Role))
	w.text(`,"state":`, string(n.State))
	w.text(`,"swarmNodeId":`, n.SwarmNodeID)
	w.raw(`}`)
}

func (w *writer) targetSet(s *contract.TargetSet) {
	if s.State != contract.TargetSetStateReady {
		w.err = ErrNotReady
		return
	}
	w.raw(`{"domain":"` + contract.TargetSetDigestDomain + `","targetSet":`)
	w.text(`{"cloudlyClusterId":`, s.CloudlyClusterID)
	w.integer(`,"schemaVersion":`, int64(s.SchemaVersion))
	w.text(`,"swarmClusterId":`, s.SwarmClusterID)
	w.raw(`,"targets":[`)
	for i := range s.Targets {
		t := &s.Targets[i]
		w.element(i)
		w.text(`{"cloudlyNodeId":`, t.CloudlyNodeID)
		w.text(`,"nodeName":`, t.NodeName)
		w.text(`,"platform":`, string(t.Platform))
		w.text(`,"swarmClusterId":`, t.SwarmClusterID)
		w.text(`,"swarmNodeId":`, t.SwarmNodeID)
		w.raw(`}`)
	}
	w.raw(`]}}`)
}
