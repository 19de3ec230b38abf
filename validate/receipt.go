package validate

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// ParseReceipt is [Parse] for a receipt, and also checks that it answers request: the node id, session id,
// sequence number and observation digest must all match. If request itself is invalid, ParseReceipt reports
// one [RuleBinding] problem at the path "$".
func ParseReceipt(data []byte, request contract.ObservationV2Request) (contract.ObservationV2Response, error) {
	receipt, problems := readReceipt(data, &request)
	if len(problems) > 0 {
		return contract.ObservationV2Response{}, problems
	}
	return receipt, nil
}

// ObservationV2Response returns the problems of a receipt as the answer to request; see [ParseReceipt].
// Each may be given in any form that [ObservationV1] takes.
func ObservationV2Response(response, request any) []string {
	_, problems := readReceipt(response, request)
	return problems.Strings()
}

func readReceipt(response, request any) (contract.ObservationV2Response, Problems) {
	p, sending := newPass(), newPass()
	defer p.release()
	defer sending.release()
	receipt, sent := read[contract.ObservationV2Response](p, response), read[contract.ObservationV2Request](sending, request)
	switch {
	case len(crossField(sending, sent)) > 0:
		p.checker.Add(wire.Root, wire.RuleBinding, "cannot be matched to the request, because the request is invalid")
	case p.checker.Clean(wire.Root):
		for _, unbound := range wire.Binding(receipt, sent, sending.writer.ObservationV2Digest(sent.Observation)) {
			p.checker.Add(unbound.Path, unbound.Rule, unbound.Message)
		}
	}
	return *receipt, crossField(p, receipt)
}
