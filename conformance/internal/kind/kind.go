// Package kind maps the names that the tool, the vectors and the schemas use to the documents' Go types.
package kind

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/validate"
)

// Names of the kinds that get a treatment of their own.
const (
	Receipt    = "observation-v2-response"
	Descriptor = "service-descriptor"
)

// Kind is one kind of top-level document.
type Kind struct {
	Name string
	Type reflect.Type

	// Open says that unknown members are ignored.
	Open bool

	// Parse reads a document strictly. Its error is a validate.Problems.
	Parse func(data []byte) (any, error)

	// Check judges a value of Type.
	Check func(value any) error
}

// All returns every kind: the wire's 18, then the service descriptor.
func All() []Kind {
	const closed, open = false, true
	return []Kind{
		of[contract.ObservationV1]("observation-v1", closed),
		of[contract.ObservationV2]("observation-v2", closed),
		of[contract.ObservationV1Request]("observation-v1-request", closed),
		of[contract.ObservationV2Request]("observation-v2-request", closed),
		of[contract.ObservationV2Response](Receipt, closed),
		of[contract.SnapshotDocument]("manager-snapshot", closed),
		of[contract.TargetSet]("target-set", closed),
		of[contract.ObservationV1Response]("observation-v1-response", open),
		of[contract.NodeMetrics]("node-metrics", open),
		of[contract.NodeMetricsSample]("metrics-sample", open),
		of[contract.MetricsSampleRequest]("metrics-sample-request", open),
		of[contract.MetricsSampleResponse]("metrics-sample-response", open),
		of[contract.NodeAction]("node-action", open),
		of[contract.ActionResultRequest]("action-result-request", open),
		of[contract.ActionResultResponse]("action-result-response", open),
		of[contract.ServeZoneServiceRuntimeInfo]("service-runtime-info", open),
		of[contract.NodeRuntimeInfo]("node-runtime-info", open),
		of[contract.ClusterNode]("cluster-node", open),
		of[contract.HeartbeatRequest]("heartbeat-request", open),
		of[contract.HeartbeatResponse]("heartbeat-response", open),
		{
			Name:  Descriptor,
			Type:  reflect.TypeFor[swarmspec.Descriptor](),
			Parse: func(data []byte) (any, error) { return swarmspec.ParseDescriptor(data) },
			Check: func(value any) error { return swarmspec.CheckDescriptor(value.(swarmspec.Descriptor)) },
		},
	}
}

func of[T validate.Document](name string, open bool) Kind {
	return Kind{
		Name:  name,
		Type:  reflect.TypeFor[T](),
		Open:  open,
		Parse: func(data []byte) (any, error) { return validate.Parse[T](data) },
		Check: func(value any) error { return validate.Check(value.(T)) },
	}
}

// Names returns the name of every kind.
func Names() []string {
	var names []string
	for _, k := range All() {
		names = append(names, k.Name)
	}
	return names
}

// Find returns the named kind. Its error lists the kinds.
func Find(name string) (Kind, error) {
	for _, k := range All() {
		if k.Name == name {
			return k, nil
		}
	}
	return Kind{}, fmt.Errorf("unknown kind %.64q; the kinds are:\n  %s", name, strings.Join(Names(), "\n  "))
}

// Problems returns the problems in an error of Parse or Check, as a list that is never nil.
func Problems(err error) validate.Problems {
	found, _ := errors.AsType[validate.Problems](err)
	return append(validate.Problems{}, found...)
}
