// Package document holds the table of the wire's kinds of document, and their cross-field rules. The
// generated code, package validate, the schemas and the swarmpact command all follow from the table.
//
// The generator imports this package, so it must not import generated code.
package document

import (
	"fmt"
	"reflect"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// All is the table. Run "go generate ./internal/codec" after changing it, or any type that it reaches.
var All = []*Kind{
	row[contract.ObservationV1]("observation-v1", closed, observationV1, observationV1Digest),
	row[contract.ObservationV2]("observation-v2", closed, observationV2, observationV2Digest),
	row[contract.ObservationV1Request]("observation-v1-request", closed, observationV1Request, nil),
	row[contract.ObservationV2Request]("observation-v2-request", closed, observationV2Request, nil),
	row[contract.ObservationV2Response]("observation-v2-response", closed, receipt, nil),
	row[contract.SnapshotDocument]("manager-snapshot", closed, snapshotDocument, snapshotDigest),
	row[contract.TargetSet]("target-set", closed, targetSet, targetSetDigest),
	row[contract.ObservationV1Response]("observation-v1-response", open, nil, nil),
	row[contract.NodeMetrics]("node-metrics", open, nil, nil),
	row[contract.NodeMetricsSample]("metrics-sample", open, nil, nil),
	row[contract.MetricsSampleRequest]("metrics-sample-request", open, nil, nil),
	row[contract.MetricsSampleResponse]("metrics-sample-response", open, sampleResponse, nil),
	row[contract.NodeAction]("node-action", open, nodeAction, nil),
	row[contract.ActionResultRequest]("action-result-request", open, nil, nil),
	row[contract.ActionResultResponse]("action-result-response", open, nil, nil),
	row[contract.ServeZoneServiceRuntimeInfo]("service-runtime-info", open, nil, nil),
	row[contract.NodeRuntimeInfo]("node-runtime-info", open, nil, nil),
	row[contract.ClusterNode]("cluster-node", open, nil, nil),
	row[contract.HeartbeatRequest]("heartbeat-request", open, heartbeatRequest, nil),
	row[contract.HeartbeatResponse]("heartbeat-response", open, nil, nil),
}

var (
	observationV1Digest = &Digest{Domain: contract.ObservationV1DigestDomain, Under: "observation"}
	observationV2Digest = &Digest{Domain: contract.ObservationV2DigestDomain, Under: "observation"}
	snapshotDigest      = &Digest{Domain: contract.ManagerSnapshotDigestDomain, Own: "$.snapshot.snapshotDigest"}
	targetSetDigest     = &Digest{
		Domain: contract.TargetSetDigestDomain, Under: "targetSet", Own: targetSetDigestPath,
		Only: []string{"cloudlyClusterId", "schemaVersion", "swarmClusterId", "targets"},
	}
)

// Whether a kind refuses or ignores the members that it does not declare.
const closed, open = false, true

// Kind is one kind of top-level document.
type Kind struct {
	Name   string
	Type   reflect.Type
	Open   bool    // unknown members are ignored, at any depth
	Digest *Digest // nil if it has none

	crossField    any                           // a func(*Checker, T), which may be nil
	crossFieldAny func(c *Checker, pointer any) // the same for a *T
}

// Digest says what a kind's digest input holds beside the member "domain".
type Digest struct {
	Domain string
	Under  string   // the member that holds the document; if empty, its members go beside "domain"
	Own    string   // the path at which the document carries this digest, which the input leaves out
	Only   []string // if set, the only members of the document that the input has
}

func row[T any](name string, open bool, crossField func(*Checker, T), digest *Digest) *Kind {
	k := &Kind{Name: name, Type: reflect.TypeFor[T](), Open: open, Digest: digest, crossField: crossField}
	if crossField != nil {
		k.crossFieldAny = func(c *Checker, pointer any) { crossField(c, *pointer.(*T)) }
	}
	return k
}

// Of returns the kind of T. There is no default: it panics for a type that the table lacks.
func Of[T any]() *Kind {
	for _, k := range All { // faster than a map with types for keys
		if _, ok := k.crossField.(func(*Checker, T)); ok {
			return k
		}
	}
	panic(fmt.Sprintf("document: %v is not in the table", reflect.TypeFor[T]()))
}

// CrossField returns the cross-field rules of T, or nil if it has none.
func CrossField[T any]() func(*Checker, T) { return Of[T]().crossField.(func(*Checker, T)) }

// Objects returns the shape of every struct type that a document can hold, each once, a document's before its parts'.
func Objects(kinds ...*Kind) []*wire.Shape {
	var found []*wire.Shape
	seen := map[reflect.Type]bool{}
	var visit func(s *wire.Shape)
	visit = func(s *wire.Shape) {
		switch {
		case s.Elem != nil:
			visit(s.Elem)
		case s.Kind == wire.Object && !seen[s.Type]:
			seen[s.Type] = true
			found = append(found, wire.ShapeOf(s.Type))
			for _, m := range s.Members {
				visit(m.Shape)
			}
		}
	}
	for _, k := range kinds {
		visit(wire.ShapeOf(k.Type))
	}
	return found
}

// Extra lets validate.Register cover types from packages that import validate, such as swarmspec.Descriptor.
// Such a package adds its check in its init function.
var Extra = map[reflect.Type]func(pointer any) wire.Report{}
