package validate

import (
	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/wire"
)

// ParseReceipt is [Parse] for a receipt, whose node id, session id, sequence number and observation digest must
// also match request. An invalid request is one [RuleBinding] problem at "$".
func ParseReceipt(data []byte, request contract.ObservationV2Request) (contract.ObservationV2Response, error) {
	receipt, problems := readReceipt(data, &request)
	if len(problems) > 0 {
		return contract.ObservationV2Response{}, problems
	}
	return receipt, nil
}

// ObservationV2Response is like [ObservationV1], for a receipt and its request; see [ParseReceipt].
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
