package validate

import (
	"encoding/json"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Parse decodes a document from JSON and checks every rule, including its digests. The value shares no memory
// with data.
//
// On error the value is zero, unless the only problem of a SnapshotDocument or a ready TargetSet is its own
// digest member: package digest can then compute the right one.
func Parse[T Document](data []byte) (T, error) {
	var value T
	p := newPass()
	defer p.release()
	decode(p, data, &value)
	problems := crossField(p, &value)
	if len(problems) > 0 && !onlyUnsealed(document.Of[T](), problems) {
		var zero T
		return zero, problems
	}
	return value, problems.err()
}

// ParseRequest is [Parse] for a V2 request. It also returns the observation's digest, faster than package digest.
func ParseRequest(data []byte) (contract.ObservationV2Request, contract.Digest, error) {
	var request contract.ObservationV2Request
	p := newPass()
	defer p.release()
	decode(p, data, &request)
	if problems := crossField(p, &request); len(problems) > 0 {
		return contract.ObservationV2Request{}, "", problems
	}
	return request, p.writer.ObservationV2Digest(request.Observation), nil
}

// Check validates a Go value as [Parse] would its JSON. Invalid UTF-8 is a [RuleFormat] problem, and NaN or an
// infinity a [RuleRange] problem.
func Check[T Document](value T) error {
	p := newPass()
	defer p.release()
	encode(p, &value)
	return crossField(p, &value).err()
}

// Marshal validates a value as [Check] does, and returns its canonical JSON (RFC 8785).
func Marshal[T Document](value T) ([]byte, error) {
	p := newPass()
	defer p.release()
	data := encode(p, &value)
	if problems := crossField(p, &value); len(problems) > 0 {
		return nil, problems
	}
	return owned(data), nil
}

// MarshalRequest is [Marshal] for a V2 request. It also returns the observation's digest, faster than package digest.
func MarshalRequest(request contract.ObservationV2Request) ([]byte, contract.Digest, error) {
	p := newPass()
	defer p.release()
	data := encode(p, &request)
	if problems := crossField(p, &request); len(problems) > 0 {
		return nil, "", problems
	}
	return owned(data), p.writer.ObservationV2Digest(request.Observation), nil
}

// owned copies data out of a pass's buffer.
func owned(data []byte) []byte {
	out := make([]byte, len(data))
	copy(out, data)
	return out
}

// ObservationV1 returns the problems of a V1 observation, each as "path: message". It takes the contract type, a
// pointer to it, JSON in a []byte or json.RawMessage, or a decoded map[string]any; anything else is a problem.
func ObservationV1(observation any) []string { return list[contract.ObservationV1](observation) }

// ObservationV2 is like [ObservationV1], for a V2 observation.
func ObservationV2(observation any) []string { return list[contract.ObservationV2](observation) }

// ObservationV2Request is like [ObservationV1], for a V2 request.
func ObservationV2Request(request any) []string { return list[contract.ObservationV2Request](request) }

// TargetSet is like [ObservationV1], for a target set. For freshness see [contract.TargetSet.Fresh].
func TargetSet(set any) []string { return list[contract.TargetSet](set) }

func list[T Document](input any) []string {
	p := newPass()
	defer p.release()
	return crossField(p, read[T](p, input)).Strings()
}

// read applies the member rules to an input of any form.
func read[T Document](p *pass, input any) *T {
	value := new(T)
	if pointer, ok := input.(*T); ok && pointer != nil {
		input = *pointer
	}
	switch v := input.(type) {
	case []byte:
		decode(p, v, value)
	case json.RawMessage:
		decode(p, v, value)
	case T:
		*value = v
		encode(p, value)
	default:
		p.checker.Report = wire.Read(input, value, wire.Options{Open: document.Of[T]().Open})
	}
	return value
}

// onlyUnsealed reports whether the only problem is the value of the document's own digest.
func onlyUnsealed(k *document.Kind, problems Problems) bool {
	for _, p := range problems {
		if k.Digest == nil || p.Path != k.Digest.Own || p.Rule == RuleDuplicateMember || p.Rule == RuleUnknownMember {
			return false
		}
	}
	return true
}
