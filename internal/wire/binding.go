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
		found = append(found, Problem{"$.observationDigest", RuleBinding, "must equal the digest of the request's observation, which is " +
			string(sum) + "; if the other members match, the controller follows another digest definition"})
	}
	return found
}
