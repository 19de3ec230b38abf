package document

import (
	"reflect"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Checker adds the problems of the cross-field rules to the report of the member rules.
//
// The rules of a document, nested or not, run once that document's own members are valid, and then each
// one that fails is reported. They take the document by value, so that it can stay on the caller's stack.
type Checker struct {
	wire.Report
	Digests Digester
}

// Digester computes the digests that documents carry, of documents whose members are valid.
type Digester interface {
	SnapshotDocumentDigest(contract.SnapshotDocument) contract.Digest
	TargetSetDigest(contract.TargetSet) contract.Digest
}

// Any runs the cross-field rules of whatever pointer points to: a document or a part of one.
func (c *Checker) Any(pointer any) {
	if snapshot, ok := pointer.(*contract.ManagerSnapshot); ok { // the one part with rules of its own
		c.snapshot(wire.Root, wire.Root+".snapshotDigest", snapshot)
	}
	for _, k := range All {
		if k.Type == reflect.TypeOf(pointer).Elem() && k.crossFieldAny != nil {
			k.crossFieldAny(c, pointer)
		}
	}
}

func receipt(c *Checker, r contract.ObservationV2Response) {
	if r.State == contract.ReceiptStateRejected && r.Retryable != r.Code.Retryable() && c.Clean(wire.Root) {
		c.Add("$.retryable", wire.RuleConsistency, `must be true for the code "acceptance-race" and false for every other`)
	}
}

func heartbeatRequest(c *Checker, r contract.HeartbeatRequest) {
	if r.RuntimeInfo.NodeID != r.NodeID && c.Clean(wire.Root) {
		c.Add("$.runtimeInfo.nodeId", wire.RuleConsistency, "must equal the request's nodeId")
	}
}

func nodeAction(c *Checker, a contract.NodeAction) { c.action(wire.Root, &a) }

func sampleResponse(c *Checker, r contract.MetricsSampleResponse) {
	for i := range r.PendingActions {
		c.action(wire.Index("$.pendingActions", i), &r.PendingActions[i])
	}
}

func (c *Checker) action(at string, a *contract.NodeAction) {
	drains := a.Payload != nil && a.Payload.DrainFirst != nil && *a.Payload.DrainFirst
	if drains && a.ActionName != contract.NodeActionNameReboot && c.Clean(at) {
		c.Add(at+".payload.drainFirst", wire.RuleConsistency, `must not be true unless actionName is "reboot"`)
	}
}
