package validate

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// rows checks the rules across members. Each method judges one document, nested or not, once that
// document's own members are valid, and then reports every row that fails.
type rows struct{ *wire.Report }

func (r rows) add(path string, rule Rule, message string) { r.Add(path, string(rule), message) }

// conclude adds the rules across members to the report of the member rules.
func conclude(report *wire.Report, pointer any) Problems {
	r := rows{report}
	switch v := pointer.(type) {
	case *contract.ObservationV1:
		r.observationV1(wire.Root, v)
	case *contract.ObservationV2:
		r.observationV2(wire.Root, v)
	case *contract.ObservationV1Request:
		r.observationV1("$.observation", &v.Observation)
	case *contract.ObservationV2Request:
		r.observationV2("$.observation", &v.Observation)
	case *contract.ObservationV2Response:
		r.receipt(v)
	case *contract.SnapshotDocument:
		r.snapshot("$.snapshot", &v.Snapshot)
		r.snapshotDigest(wire.Root, "$.snapshot", v.SwarmClusterID, &v.Snapshot)
	case *contract.ManagerSnapshot:
		r.snapshot(wire.Root, v)
	case *contract.TargetSet:
		r.targetSet(v)
	case *contract.HeartbeatRequest:
		if r.Clean(wire.Root) && v.RuntimeInfo.NodeID != v.NodeID {
			r.add("$.runtimeInfo.nodeId", RuleConsistency, "must be the request's nodeId")
		}
	case *contract.NodeAction:
		r.action(wire.Root, v)
	case *contract.MetricsSampleResponse:
		for i := range v.PendingActions {
			r.action(wire.Index("$.pendingActions", i), &v.PendingActions[i])
		}
	}
	return problemsOf(report)
}

func (r rows) action(at string, a *contract.NodeAction) {
	drains := a.Payload != nil && a.Payload.DrainFirst != nil && *a.Payload.DrainFirst
	if drains && a.ActionName != contract.NodeActionNameReboot && r.Clean(at) {
		r.add(at+".payload.drainFirst", RuleConsistency, `must not be true unless actionName is "reboot"`)
	}
}
