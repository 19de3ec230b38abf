package validate

import (
	"encoding/json"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/digest"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Document is any type that stands at the top of a JSON text.
type Document interface {
	contract.ObservationV1 | contract.ObservationV1Request | contract.ObservationV1Response |
		contract.ObservationV2 | contract.ObservationV2Request | contract.ObservationV2Response |
		contract.SnapshotDocument | contract.TargetSet |
		contract.NodeMetrics | contract.NodeMetricsSample |
		contract.MetricsSampleRequest | contract.MetricsSampleResponse |
		contract.NodeAction | contract.ActionResultRequest | contract.ActionResultResponse |
		contract.ServeZoneServiceRuntimeInfo | contract.NodeRuntimeInfo | contract.ClusterNode |
		contract.HeartbeatRequest | contract.HeartbeatResponse
}

// Parse reads a document from JSON and checks every rule, the digests that it carries included. Its
// error is always [Problems]. The value shares no memory with data.
//
// With an error the value is zero, but for one case: when a SnapshotDocument or a ready TargetSet has no
// problem except at its own digest member, Parse returns the value as well, so that it can be sealed.
func Parse[T Document](data []byte) (T, error) {
	var value T
	report := wire.Decode(data, &value, optionsFor(&value))
	problems := conclude(&report, &value)
	if len(problems) > 0 && !onlyUnsealed(&value, problems) {
		var zero T
		return zero, problems
	}
	return value, problems.err()
}

// ParseRequest is [Parse] for a V2 request. It also returns the observation's digest, which the receipt needs.
func ParseRequest(data []byte) (contract.ObservationV2Request, contract.Digest, error) {
	request, err := Parse[contract.ObservationV2Request](data)
	if err != nil {
		return request, "", err
	}
	sum, err := digest.ObservationV2(request.Observation)
	return request, sum, err
}

// Marshal validates a value as [Check] does, and returns its JSON.
func Marshal[T Document](value T) ([]byte, error) {
	if err := Check(value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// Check gives a value the verdict that [Parse] gives its JSON. Where there is no such JSON, a string that
// is not UTF-8 is a [RuleFormat] problem, and NaN or an infinity a [RuleRange] problem. Its error is
// always [Problems].
func Check[T Document](value T) error { return check(&value).err() }

// ObservationV1 returns the problems of a V1 observation, each as "path: message", and none when it is
// valid. Like its siblings it takes the contract type, a pointer to it, JSON in a []byte or a
// json.RawMessage, or a decoded map[string]any. Anything else, nil included, is a problem.
func ObservationV1(observation any) []string { return list[contract.ObservationV1](observation) }

// ObservationV2 returns the problems of a V2 observation, given in any form that [ObservationV1] takes.
func ObservationV2(observation any) []string { return list[contract.ObservationV2](observation) }

// ObservationV2Request returns the problems of a V2 request, given in any form that [ObservationV1] takes.
func ObservationV2Request(request any) []string { return list[contract.ObservationV2Request](request) }

// TargetSet returns the problems of a target set, given in any form that [ObservationV1] takes. It does
// not ask whether the set is fresh.
func TargetSet(set any) []string { return list[contract.TargetSet](set) }

func list[T Document](input any) []string {
	_, problems := read[T](input)
	return problems.Strings()
}

func read[T Document](input any) (*T, Problems) {
	value := new(T)
	report := wire.Read(input, value, optionsFor(value))
	return value, conclude(&report, value)
}

func check(pointer any) Problems {
	report := wire.Check(pointer, optionsFor(pointer))
	return conclude(&report, pointer)
}

// optionsFor says which types are closed, and which have a direct check.
func optionsFor(pointer any) wire.Options {
	switch pointer.(type) {
	case *contract.ObservationV1, *contract.ObservationV1Request, *contract.ObservationV2,
		*contract.ObservationV2Request, *contract.ObservationV2Response, *contract.SnapshotDocument, *contract.TargetSet:
		return wire.Options{Direct: direct}
	}
	return wire.Options{Open: true}
}

func onlyUnsealed(pointer any, problems Problems) bool {
	var own string
	switch pointer.(type) {
	case *contract.SnapshotDocument:
		own = "$.snapshot.snapshotDigest"
	case *contract.TargetSet:
		own = targetSetDigestPath
	}
	for _, p := range problems {
		if p.Path != own || p.Rule == RuleDuplicateMember || p.Rule == RuleUnknownMember {
			return false
		}
	}
	return true
}
