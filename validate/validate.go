package validate

import (
	"encoding/json"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/document"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// Parse decodes a document from JSON and checks every rule, including any digest in the document. Its error is
// always [Problems]. The value shares no memory with data.
//
// On error the value is zero, with one exception. If the only problem of a SnapshotDocument or a ready
// TargetSet is its own digest member, Parse returns the value with the error, so that the caller can compute
// the right digest with package digest.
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

// ParseRequest is [Parse] for a V2 request. It also returns the observation's digest, which the receipt needs.
// This is faster than calling Parse and then digest.ObservationV2.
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

// Check validates a Go value by the same rules as [Parse]. The size limit applies to the JSON that
// [Marshal] writes. A string that is not UTF-8 is a [RuleFormat] problem, and NaN or an infinity a
// [RuleRange] problem. Its error is always [Problems].
func Check[T Document](value T) error {
	p := newPass()
	defer p.release()
	encode(p, &value)
	return crossField(p, &value).err()
}

// Marshal validates a value as [Check] does, and returns its JSON in the canonical form of RFC 8785:
// members sorted by name, no white space, and no needless escapes. Its error is always [Problems].
func Marshal[T Document](value T) ([]byte, error) {
	p := newPass()
	defer p.release()
	data := encode(p, &value)
	if problems := crossField(p, &value); len(problems) > 0 {
		return nil, problems
	}
	return owned(data), nil
}

// MarshalRequest is [Marshal] for a V2 request. It also returns the observation's digest, which the receipt
// must repeat, without encoding the node list again.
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

// ObservationV1 returns the problems of a V1 observation, each as "path: message", and none when it is valid.
// The argument can be the contract type, a pointer to it, JSON in a []byte or a json.RawMessage, or a decoded
// map[string]any. Anything else, including nil, is reported as a problem.
func ObservationV1(observation any) []string { return list[contract.ObservationV1](observation) }

// ObservationV2 returns the problems of a V2 observation, given in any form that [ObservationV1] takes.
func ObservationV2(observation any) []string { return list[contract.ObservationV2](observation) }

// ObservationV2Request returns the problems of a V2 request, given in any form that [ObservationV1] takes.
func ObservationV2Request(request any) []string { return list[contract.ObservationV2Request](request) }

// TargetSet returns the problems of a target set, given in any form that [ObservationV1] takes. It does not
// check whether the set is fresh; use [contract.TargetSet.Fresh] for that.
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
