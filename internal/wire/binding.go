package wire

import "github.com/swarmpact/swarmpact/contract"

// Binding returns a problem for each member of a valid receipt that does not match the request. sum is
// the digest of the request's observation. It validates and hashes nothing.
func Binding(receipt *contract.ObservationV2Response, request *contract.ObservationV2Request, sum contract.Digest) []Problem {
	const differs = "must match the request"
	var found []Problem
	if receipt.NodeID != request.NodeID {
		found = append(found, Problem{"$.nodeId", RuleBinding, differs})
	}
	if receipt.ReporterSessionID != request.Observation.ReporterSessionID {
		found = append(found, Problem{"$.reporterSessionId", RuleBinding, differs})
	}
	if receipt.ObservationSequence != request.Observation.ObservationSequence {
		found = append(found, Problem{"$.observationSequence", RuleBinding, differs})
	}
	if receipt.ObservationDigest != sum {
		found = append(found, Problem{"$.observationDigest", RuleBinding, OtherDigest("request's observation", sum, receipt.ObservationDigest)})
	}
	return found
}

// OtherDigest is the message for a well-formed digest that is not the one computed here.
func OtherDigest(of string, computed, given contract.Digest) string {
	return "must equal the digest of the " + of + ", which is " + string(computed) + ", not " + string(given) +
		"; if the content is unchanged, its sender hashes another layout: docs/porting.md shows how to compare them"
}
